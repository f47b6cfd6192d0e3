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

/** Every key of an options type. The compiler reports a missing or an extra key. */
export type Keys<Options> = Readonly<Record<Options extends object ? keyof Options : never, 1>>;

/** What each kind of caller does with a near miss (a likely typo of a known key), and with any other unknown key. */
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

/** Real words that are one letter away from one of our keys. They are not treated as typos. */
const ORDINARY_WORDS = /^(?:case|content|context|mode|pause|react|score|story)$/;
const UNIT = /(?<=.) (?:ms|millis|milliseconds|s|secs?|seconds|mins?|minutes|hours|days)$/;

const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[_.-]/g, ' ').toLowerCase();
const singular = (name: string): string => foldName(name).replace(/ies$/, 'y').replace(/s$/, '');

/** Whether `key` differs from `real` only by case, by a plural ending, or by a typo. */
function misspells(key: string, real: string): boolean {
  if (singular(key) === singular(real)) return true;
  const [typed, meant] = [foldName(key), foldName(real)];
  if (ORDINARY_WORDS.test(typed) || Math.abs(typed.length - meant.length) > 2) return false;
  // A new letter turns a short word into another word, such as `sort` into `port`. So in a short key, only a swapped,
  // doubled or dropped letter counts as a typo.
  if (
    meant.length < 5 &&
    (typed.length < Math.min(3, meant.length) || [...typed].some((letter) => !meant.includes(letter)))
  )
    return false;
  return editDistance(typed, meant) <= (meant.length < 10 ? 1 : 2);
}

/**
 * Whether `key` is the start of `real`, with no unit or another unit: `timeout` or `timeoutSeconds` for `timeoutMs`.
 */
function abridges(key: string, real: string): boolean {
  return wordsOf(real).startsWith(`${wordsOf(key).replace(UNIT, '')} `);
}

/** Caches the result for each place and unknown key, so that a hot path computes it once. */
const strays = new Map<string, { readonly misspelled?: string; readonly abridged?: string; warned?: true }>();

/**
 * Reports unknown keys in an options object, since a misspelled option would silently turn a guard off. `kind` chooses
 * between throwing and warning (see `REACTIONS`). A warning is given once for each place and key.
 * @param place The name of the function or option, for the message.
 * @throws TypeError that suggests the intended key. For `budget`, it is a RangeError.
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

/** Other libraries' names for options of ours. */
const FOREIGN_NAMES = new Map([
  ['inputSchema', 'parameters'],
  ['schema', 'parameters'],
  ['system', 'instructions'],
  ['systemPrompt', 'instructions'],
  ['abortSignal', 'signal'],
  ['maxTurns', 'maxSteps'],
]);

function ourNameFor(key: string, keys: object): string | undefined {
  const ours = FOREIGN_NAMES.get(key);
  return ours && ours in keys ? ours : undefined;
}

function react(
  place: string,
  key: string,
  given: Record<string, unknown>,
  keys: object,
  kind: keyof typeof REACTIONS,
): void {
  const id = `${place} has no option "${key}".`;
  // Keys can come from outside data, so the cache must be bounded.
  if (strays.size > 10_000) strays.clear();
  const stray = strays.get(id) ?? {
    misspelled: Object.keys(keys)
      .filter((real) => misspells(key, real))
      .sort((a, b) => editDistance(key, a) - editDistance(key, b))[0],
    abridged: Object.keys(keys).find((real) => abridges(key, real)),
  };
  strays.set(id, stray);
  const { misspelled, abridged } = stray;
  // No setting is lost if the real key has the same value, as in `{ ...usage, inputTokens: usage.input_tokens }`, or if
  // a `timeout` has a `timeoutMs` beside it. So those don't count as near misses.
  const isNear = misspelled
    ? given[misspelled] === undefined || given[misspelled] !== given[key]
    : abridged && given[abridged] === undefined;
  const reaction = REACTIONS[kind][isNear ? 'near' : 'other'];
  if (reaction === 'ignore' || (reaction === 'warn' && stray.warned)) return;
  const meant =
    misspelled ?? abridged ?? (reaction === 'throw' && (ourNameFor(key, keys) ?? nearest(key, Object.keys(keys))));
  const message = `${id} ${meant ? `Did you mean "${meant}"?` : `It takes ${Object.keys(keys).join(', ')}.`}`;
  if (reaction === 'throw') throw new (kind === 'budget' ? RangeError : TypeError)(message);
  stray.warned = true;
  // A Temporal workflow has no `process`, and workerd may have none.
  if (typeof globalThis.process?.emitWarning === 'function') process.emitWarning(message, 'OnrecordOptionWarning');
  else console.warn(`OnrecordOptionWarning: ${message}`);
}
