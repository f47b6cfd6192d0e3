import { editDistance, foldName, nearest } from './nearest.js';

function check(name: string, value: number | undefined, holds: boolean, expected: string): void {
  if (value !== undefined && (typeof value !== 'number' || !holds)) {
    const kind = typeof value === 'string' ? 'the string ' : '';
    throw new RangeError(`${name} must be ${expected}, and is ${kind}${JSON.stringify(String(value))}.`);
  }
}

/** Throws unless an option is absent or above zero. */
export function requirePositive(name: string, value: number | undefined): void {
  check(name, value, (value as number) > 0, 'a number above 0');
}

/** Throws unless an option is absent, a whole number from `least` up, or Infinity. */
export function requireCount(name: string, value: number | undefined, least: number): void {
  const holds = Math.floor(value as number) === value && (value as number) >= least;
  check(name, value, holds, `a whole number from ${least} up, or Infinity`);
}

/** Every key of an options type. The compiler refuses a list that lacks one, or has one too many. */
export type Keys<Options> = Readonly<Record<Options extends object ? keyof Options : never, 1>>;

/** What each kind of place does with a near miss of one of its keys, and with any other unknown key. */
const REACTIONS = {
  usual: { near: 'throw', other: 'warn' },
  strict: { near: 'throw', other: 'throw' },
  /** As `strict`, but with the RangeError that every mistake in a budget gives. */
  budget: { near: 'throw', other: 'throw' },
  /** Where a throw would lose the failure that is being reported. */
  'never-throw': { near: 'warn', other: 'warn' },
  /** Where the other keys are a host's options. */
  'pass-on': { near: 'throw', other: 'ignore' },
} as const;

/** Words in their own right, which lie one letter from a key of ours. */
const ORDINARY_WORDS = /^(?:case|content|context|mode|pause|react|score|story)$/;
const UNIT = /(?<=.) (?:ms|millis|milliseconds|s|secs?|seconds|mins?|minutes|hours|days)$/;

const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[_.-]/g, ' ').toLowerCase();
const singular = (name: string): string => foldName(name).replace(/ies$/, 'y').replace(/s$/, '');

/** Whether `key` is `real` in another case or number, or with a slip of the fingers. */
function misspells(key: string, real: string): boolean {
  if (singular(key) === singular(real)) return true;
  const [typed, meant] = [foldName(key), foldName(real)];
  if (ORDINARY_WORDS.test(typed) || Math.abs(typed.length - meant.length) > 2) return false;
  // A new letter turns a short word into another, as `port` into `sort`. So one may only be swapped, doubled or dropped.
  if (
    meant.length < 5 &&
    (typed.length < Math.min(3, meant.length) || [...typed].some((letter) => !meant.includes(letter)))
  )
    return false;
  return editDistance(typed, meant) <= (meant.length < 10 ? 1 : 2);
}

/** Whether `key` is the first words of `real`, with no unit or another: `timeout` or `timeoutSeconds` for `timeoutMs`. */
function abridges(key: string, real: string): boolean {
  return wordsOf(real).startsWith(`${wordsOf(key).replace(UNIT, '')} `);
}

/** What has been worked out about each place and unknown key, so that a hot path pays for it once. */
const strays = new Map<string, { readonly misspelled?: string; readonly abridged?: string; warned?: true }>();

/**
 * Looks for keys that a place does not take, since a misspelled guard would otherwise be silently off.
 * It warns once for each place and key.
 * @throws TypeError as `REACTIONS` says, naming the key that was meant.
 */
export function checkKeys<Options>(
  place: string,
  options: Options,
  keys: NoInfer<Keys<Options>>,
  kind: keyof typeof REACTIONS = 'usual',
): void {
  for (const key in options) {
    if ((keys as Record<string, 1>)[key] !== 1) react(place, key, Object(options), keys, kind);
  }
}

function react(
  place: string,
  key: string,
  given: Record<string, unknown>,
  keys: object,
  kind: keyof typeof REACTIONS,
): void {
  const id = `${place} has no option "${key}".`;
  // Keys can come from outside data, so there may be no end of them.
  if (strays.size > 10_000) strays.clear();
  const stray = strays.get(id) ?? {
    misspelled: Object.keys(keys)
      .filter((real) => misspells(key, real))
      .sort((a, b) => editDistance(key, a) - editDistance(key, b))[0],
    abridged: Object.keys(keys).find((real) => abridges(key, real)),
  };
  strays.set(id, stray);
  const { misspelled, abridged } = stray;
  // Nothing is lost in `{ ...usage, inputTokens: usage.input_tokens }`, nor in a `timeout` beside a `timeoutMs`.
  const isNear = misspelled
    ? given[misspelled] === undefined || given[misspelled] !== given[key]
    : abridged && given[abridged] === undefined;
  const reaction = REACTIONS[kind][isNear ? 'near' : 'other'];
  if (reaction === 'ignore' || (reaction === 'warn' && stray.warned)) return;
  const meant = misspelled ?? abridged ?? (reaction === 'throw' && nearest(key, Object.keys(keys)));
  const message = `${id} ${meant ? `Did you mean "${meant}"?` : `It takes ${Object.keys(keys).join(', ')}.`}`;
  if (reaction === 'throw') throw new (kind === 'budget' ? RangeError : TypeError)(message);
  stray.warned = true;
  // A Temporal workflow has no `process`, and workerd may have none.
  if (typeof globalThis.process?.emitWarning === 'function') process.emitWarning(message, 'OnrecordOptionWarning');
  else console.warn(`OnrecordOptionWarning: ${message}`);
}
