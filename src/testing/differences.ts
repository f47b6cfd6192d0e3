import { joinPath } from '../arguments/readers/reading.js';
import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { isToolContent } from '../tools/content.js';
import { isFailure } from '../tools/failure.js';
import type { JsonValue } from '../values/json-value.js';
import { toPlainJson } from '../values/plain-json.js';
import { reviveValue, saveValue } from '../values/saved-value.js';
import { shorten } from '../values/shorten.js';
import { couldHide, hiddenKey } from './redacted.js';

/** A difference between a replay and the record. */
export interface ReplayDifference {
  /** The difference as a sentence, for a test's failure message. */
  readonly message: string;
  /** The agent or sub-agent whose run differs. */
  readonly agentName: string;
  /** The tool whose call differs. Null if the difference is not in a call. */
  readonly toolName: string | null;
  /** The sequence of the call or completion in the record. Null if the record has none there. */
  readonly sequence: number | null;
  /**
   * What differs, such as `result.lines[0].qty`. For a call, it starts with `arguments`, `check`, `approval`, `outcome`,
   * `error` or `result`. For a run, it starts with `input`, `request`, `answer` or `status`. It is `call` or `run` if a
   * nested call or a sub-agent's run exists on one side only.
   */
  readonly path: string;
  /** The recorded value as plain JSON, with a bigint or Decimal as a string. Undefined if the record has none. */
  readonly recorded: JsonValue | undefined;
  /** The replay's value, in the same form. */
  readonly replayed: JsonValue | undefined;
}

/** A difference, without its place in the run. */
export interface Mismatch extends Pick<ReplayDifference, 'path' | 'recorded' | 'replayed'> {
  /** A sentence that helps to see why. */
  readonly note?: string | null | undefined;
}

/** Gives what to compare in place of a value, or of a part of one. */
export type Tidy = (value: JsonValue, path: string) => JsonValue;

/** What is known of a call before its function runs. */
type Admitted = Pick<ToolCallDiagnostics, 'arguments' | 'check' | 'approval'>;

type Parts = Readonly<Record<string, JsonValue>>;

const SHOWN_LENGTH = 200;

const isContainer = (value: unknown): value is Parts => typeof value === 'object' && value !== null;

function* compareJson(
  path: string,
  recorded: JsonValue | undefined,
  replayed: JsonValue | undefined,
): Generator<Mismatch> {
  if (!isContainer(recorded) || !isContainer(replayed) || Array.isArray(recorded) !== Array.isArray(replayed)) {
    if (recorded !== replayed && !couldHide(recorded, replayed)) yield { path, recorded, replayed };
    return;
  }
  const [was, is] = [recorded as Parts, replayed as Parts];
  const below = (key: string): string => joinPath(path, Array.isArray(recorded) ? Number(key) : key);
  const added = new Set(Object.keys(is).filter((key) => !Object.hasOwn(was, key)));
  for (const key of Object.keys(was)) {
    const now = Object.hasOwn(is, key) ? key : hiddenKey(key, added);
    if (now !== undefined) added.delete(now);
    yield* compareJson(below(key), was[key], now === undefined ? undefined : is[now]);
  }
  for (const key of added) yield* compareJson(below(key), undefined, is[key]);
}

/** Applies `tidy` to a value, and then to each part of what it gave. */
function tidied(path: string, value: JsonValue, tidy: Tidy): JsonValue {
  const whole = tidy(value, path);
  if (Array.isArray(whole)) return whole.map((item, index) => tidied(joinPath(path, index), item, tidy));
  if (!isContainer(whole)) return whole;
  return Object.fromEntries(Object.entries(whole).map(([key, item]) => [key, tidied(joinPath(path, key), item, tidy)]));
}

/** A value as it would be after being stored, so that a live one and a revived one compare alike. */
function comparable(path: string, value: unknown, tidy: Tidy | undefined): JsonValue | undefined {
  if (value === undefined) return undefined;
  const json = toPlainJson(reviveValue(saveValue(value)));
  return tidy ? tidied(path, json, tidy) : json;
}

/** Yields every place where two values differ. Key order is ignored, and a redacted value matches anything. */
export function* compareValues(path: string, recorded: unknown, replayed: unknown, tidy?: Tidy): Generator<Mismatch> {
  yield* compareJson(path, comparable(path, recorded, tidy), comparable(path, replayed, tidy));
}

// A check that accepts or only notes changes nothing, so it is not compared. Sources are not compared either.
const verdictOf = ({ check }: Admitted): unknown =>
  check && check.verdict !== 'accepted' ? { verdict: check.verdict, reason: check.reason } : undefined;

/** A call's outcome, with the kind of a refusal. */
export const outcomeOf = ({ outcome, refusal }: ToolCallDiagnostics): string =>
  refusal ? `${outcome} (${refusal})` : outcome;

/** A decision on a call, as a word. */
export const decisionOf = ({ approval }: Admitted): string =>
  approval ? (approval.approved ? 'approved' : 'denied') : 'not needed';

/** Compares a call's arguments, checks and approval. Arguments are never tidied, because the function runs with them. */
export function* compareAdmission(recorded: Admitted, replayed: Admitted, tidy?: Tidy): Generator<Mismatch> {
  if (recorded.arguments && replayed.arguments)
    yield* compareValues('arguments', recorded.arguments, replayed.arguments);
  yield* compareValues('check', verdictOf(recorded), verdictOf(replayed), tidy);
  // An ask on one side only shows in `approval`. A call that was denied after a pause has none on record.
  if (recorded.check?.asks && replayed.check?.asks)
    yield* compareValues('check.asks', recorded.check.asks, replayed.check.asks, tidy);
  yield* compareValues('approval', decisionOf(recorded), decisionOf(replayed));
}

function resultOf({ result }: ToolCallDiagnostics): unknown {
  return isFailure(result) ? { message: result.message, data: result.data } : result;
}

/** How two ended calls differ. The wording of a refusal by the decoder is left out: it changes between releases. */
export function* compareCalls(
  recorded: ToolCallDiagnostics,
  replayed: ToolCallDiagnostics,
  tidy?: Tidy,
): Generator<Mismatch> {
  const [was, is] = [outcomeOf(recorded), outcomeOf(replayed)];
  if (was !== is) {
    yield { path: 'outcome', recorded: was, replayed: is, note: replayed.errorMessage ?? recorded.errorMessage };
    return;
  }
  // A failure by `failsWhen` has its result as its message, cut short. Only the result itself can be tidied by path.
  const hasData = ({ result }: ToolCallDiagnostics): boolean => isFailure(result) || (!!tidy && result !== undefined);
  if (recorded.outcome === 'refused') {
    yield* compareAdmission(recorded, replayed, tidy);
  } else if (recorded.outcome !== 'succeeded' && !(hasData(recorded) && hasData(replayed))) {
    yield* compareValues('error', recorded.errorMessage, replayed.errorMessage, tidy);
  } else if (recorded.resultText !== replayed.resultText || isToolContent(recorded.result)) {
    // `resultText` is compared first, since `result` is a live reference that its tool may have changed since.
    yield* compareValues('result', resultOf(recorded), resultOf(replayed), tidy);
  }
}

function show(value: JsonValue | undefined, other: JsonValue | undefined): string {
  if (value === undefined) return 'absent';
  const [text, otherText = ''] = [JSON.stringify(value), JSON.stringify(other)];
  let same = 0;
  while (same < text.length && text[same] === otherText[same]) same++;
  return shorten(same > SHOWN_LENGTH / 2 ? `…${text.slice(same - 40)}` : text, SHOWN_LENGTH);
}

/** Completes a mismatch with its place and its message. */
export function differenceAt(
  place: Pick<ReplayDifference, 'agentName' | 'toolName' | 'sequence'>,
  { path, recorded, replayed, note }: Mismatch,
): ReplayDifference {
  const where = `${place.agentName}${place.toolName ? ` > ${place.toolName}` : ''}${place.sequence === null ? '' : ` #${place.sequence}`}`;
  const what = `${path} was ${show(recorded, replayed)} and is now ${show(replayed, recorded)}.`;
  return { message: `${where}: ${what}${note ? ` ${shorten(note, 500)}` : ''}`, ...place, path, recorded, replayed };
}
