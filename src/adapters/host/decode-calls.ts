import { withoutMarkers } from '../../agent/dialects/names.js';
import { type Arrival, arrival, rejectedArrival } from '../../agent/model/arrived-calls.js';
import { callWrittenIn, markupProblem } from '../../agent/model/call-markup.js';
import type { Ending } from '../../agent/model/finish-reasons.js';
import { endOfDoubtful } from '../../agent/run/call-steps.js';
import type { TurnCall } from '../../agent/run/turn.js';
import type { Decoded, Decoder } from '../../arguments/decoder.js';
import { sameValue } from '../../arguments/json/exact-values.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { badArguments } from '../../tools/call/endings.js';
import type { ToolSpec } from '../../tools/spec.js';
import type { JsonValue } from '../../values/json-value.js';
import { toPlainJson } from '../../values/plain-json.js';

/** A call as the model wrote it. */
export type AskedCall = Pick<TurnCall, 'id' | 'toolName' | 'raw' | 'delivery' | 'doubtful' | 'problem'>;

/** The tool that a call names. */
export interface Target {
  /** Absent for a tool whose arguments we can't read. */
  readonly spec?: ToolSpec | undefined;
  /** The call does not come back to us: a client runs it, or the host itself, as with a handoff. */
  readonly elsewhere?: boolean;
}

/** A call that has been decoded from the model's own text, before the host could parse it. */
export interface Admitted extends AskedCall {
  /** Undefined for a tool that was not offered. */
  readonly target: Target | undefined;
  /** The arguments to give the host, as JSON that any parser can read without losing digits. */
  readonly input: JsonValue;
  readonly decoded?: Decoded<Arguments>;
  /** Set if the call must never run, nor be put to an approver. */
  readonly refusal?: CallEnd;
}

/** The decoded values as JSON, so that the host sees defaults too, if they decode to themselves again. */
async function filledIn(decoder: Decoder<Arguments>, value: Arguments, canonical: JsonValue): Promise<JsonValue> {
  const plain = toPlainJson(value);
  if (sameValue(plain, canonical)) return canonical;
  try {
    return sameValue((await decoder.decodeAsync(JSON.stringify(plain))).value, value) ? plain : canonical;
  } catch {
    return canonical;
  }
}

/** Decodes a call. It never rejects. */
export async function admit(call: AskedCall, target: Target | undefined): Promise<Admitted> {
  const { raw, delivery } = call;
  const decoder = target?.spec?.decoder;
  const unread = (refusal?: CallEnd): Admitted => ({ ...call, target, input: replayableInput(raw), refusal });
  if (target && call.doubtful) return unread(endOfDoubtful(call));
  if (!decoder) return unread();
  try {
    const decoded = await decoder.decodeAsync(raw, delivery);
    const input = await filledIn(decoder, decoded.value, decoder.canonical(raw, delivery).value);
    return { ...call, target, input, decoded };
  } catch (error) {
    return unread(badArguments(error));
  }
}

/** Gives each call of a reply an id of its own. Hosts key on ids, and providers send empty and repeated ones. */
export function distinctIds(): (providerId: string) => string {
  const taken = new Set<string>();
  return (providerId) => {
    // Nine letters and digits is a form that every provider accepts.
    const id = providerId && !taken.has(providerId) ? providerId : crypto.randomUUID().replace('-', '').slice(0, 9);
    taken.add(id);
    return id;
  };
}

/** A reply's calls, for a host that hands over the text of each and the reason why the reply ended. */
export function askedCalls(
  calls: readonly (Pick<AskedCall, 'id' | 'toolName' | 'raw'> & { readonly reprinted: boolean })[],
  ending: Ending,
  offered: ReadonlySet<string>,
): AskedCall[] {
  const distinct = distinctIds();
  return calls.map(({ id, toolName, raw, reprinted }, index) => ({
    id: distinct(id),
    toolName: withoutMarkers(toolName, (name) => offered.has(name)),
    ...arrival(raw, reprinted, index === calls.length - 1 ? ending.last : 'whole'),
  }));
}

/**
 * Finds a call of an offered tool that the model wrote as plain text. A host would treat that text as the answer, so it
 * is turned into a refused call, and the model can try again.
 */
export function callInText(text: string, offered: ReadonlySet<string>): (AskedCall & Arrival) | undefined {
  const toolName = callWrittenIn(text, (name) => (offered.has(name) ? name : undefined));
  if (toolName === undefined || !offered.has(toolName)) return undefined;
  return { id: distinctIds()(''), toolName, ...rejectedArrival('', markupProblem(toolName)) };
}
