import type { LanguageModelV4ToolCall } from '@ai-sdk/provider';
import type { Delivery } from '../../arguments/decoder.js';
import { Source } from '../../arguments/json/exact-json.js';
import { parseJson } from '../../arguments/json/parse-json.js';
import { messageOf } from '../../values/errors.js';
import { toPlainText } from '../../values/plain-json.js';
import { canBeOwnText, SCRIPTED_PROVIDER } from '../dialects/delivery.js';
import type { ModelIdentity } from '../dialects/model-family.js';
import type { Ending } from './finish-reasons.js';
import type { Received } from './read-stream.js';
import { fieldsOf, tryJson, type WireCall } from './wire.js';

/** A call's arguments, with what is known of how they got here. */
export interface Arrival {
  readonly raw: string;
  readonly delivery: Delivery;
  /** The call never runs: its arguments may only look complete, or it has a `problem`. */
  readonly doubtful: boolean;
  /** A fault that was found before decoding. The model is sent this text. */
  readonly problem?: string;
}

type Call = LanguageModelV4ToolCall;

/** Describes a call's text, given whether it may have been reprinted and whether the reply may be cut off there. */
export function arrival(raw: string, reprinted: boolean, state: Ending['last']): Arrival {
  // Provider packages turn missing arguments into `{}`. Those that reprint arguments also close any open brackets.
  const doubtful = state === 'doubtful' || (state === 'cut' && (reprinted || raw.trim() === '{}'));
  return { raw, delivery: { reprinted, cutOff: state !== 'whole' }, doubtful };
}

/** Describes a call that is already known to be invalid. */
export function rejectedArrival(raw: string, problem: string): Arrival {
  return { raw, delivery: { reprinted: false, cutOff: false }, doubtful: true, problem };
}

/** A call's arguments as text. Some models give an object, whose numbers have been through a double. */
export function argumentsText(input: unknown): string {
  return typeof input === 'string' ? input : input == null ? '' : toPlainText(input);
}

/** Finds each call on the wire: by its id, or by its name and order where the package has given it another id. */
export function pairWithWire(calls: readonly Call[], onWire: readonly WireCall[]): Map<Call, WireCall> {
  const pairs = new Map<Call, WireCall>();
  const left = new Set(onWire);
  for (const byId of [true, false]) {
    for (const call of calls) {
      if (pairs.has(call)) continue;
      for (const written of left) {
        if (written.name !== call.toolName || (byId && written.id !== call.toolCallId)) continue;
        pairs.set(call, written);
        left.delete(written);
        break;
      }
    }
  }
  return pairs;
}

/**
 * Recovers the model's invalid JSON if a package replaced it with `{}`, or kept only its valid start. Any other
 * difference is taken to be a deliberate change by middleware, and is kept.
 */
function beforeSubstitution(input: string, written: string | undefined): string | undefined {
  if (written === undefined || written === input || !written.trim() || tryJson(written) !== undefined) return undefined;
  return input === '{}' || written.startsWith(input) ? written : undefined;
}

/** OpenAI's package expands a call of `parallel` into the calls that it lists. The first keeps the wrapper's text. */
class Wrappers {
  #uses: unknown;
  #problem: string | undefined;

  /** The part of its wrapper's text that a call was printed from, or why the wrapper can't be read exactly. */
  read({ providerMetadata }: Call, input: string): { text?: string | undefined; problem?: string | undefined } {
    const wrapper = providerMetadata && Object.values(providerMetadata).find((own) => own?.parallelToolCall);
    if (!wrapper) return {};
    const { index, input: whole } = fieldsOf(wrapper.parallelToolCall);
    if (typeof whole === 'string') this.#open(whole);
    const text = Source.of(fieldsOf(fieldsOf(fieldsOf(this.#uses)[String(index)]).parameters));
    return { text: text && JSON.stringify(tryJson(text)) === input ? text : undefined, problem: this.#problem };
  }

  #open(text: string): void {
    this.#uses = this.#problem = undefined;
    try {
      this.#uses = fieldsOf(parseJson(text)).tool_uses;
    } catch (error) {
      this.#problem = messageOf(error);
    }
  }
}

/**
 * Describes how each call of a reply arrived. A call's text counts as the model's own only if the provider's response
 * contains exactly that text. Deltas don't prove it, because packages also make deltas from parsed arguments.
 */
export function arrivalsOf(
  calls: readonly Call[],
  received: Received,
  ending: Ending,
  model: ModelIdentity,
): Arrival[] {
  const { wire, spelled, unfinished, rejection } = received;
  const credible = (): boolean =>
    canBeOwnText(model, wire?.format) &&
    canBeOwnText({ provider: '', modelId: received.response?.modelId ?? '' }, wire?.format);
  const pairs = wire?.calls.length ? pairWithWire(calls, wire.calls) : undefined;
  const last = ending.last === 'whole' ? undefined : received.content.findLast(({ type }) => type === 'tool-call');
  const wrappers = new Wrappers();
  return calls.map((call) => {
    const written = pairs?.get(call);
    // A client that concatenates streamed pieces turns an object into `[object Object]`.
    const input = argumentsText(call.input === '[object Object]' ? (written?.object ?? call.input) : call.input);
    const wrapped = wrappers.read(call, input);
    const problem = rejection ?? wrapped.problem;
    if (problem !== undefined) return rejectedArrival(input, problem);
    const raw =
      wrapped.text ??
      beforeSubstitution(input, written?.text) ??
      beforeSubstitution(input, spelled?.get(call)) ??
      input;
    const exact = model.provider === SCRIPTED_PROVIDER || (raw === (wrapped.text ?? written?.text) && credible());
    const state = call === last ? ending.last : unfinished?.has(call) || written?.incomplete ? 'cut' : 'whole';
    return arrival(raw, !exact, received.withheld?.has(call) ? 'doubtful' : state);
  });
}
