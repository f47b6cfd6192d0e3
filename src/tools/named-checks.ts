// The `checks` option of an agent or a host, which attaches checks to tools by the tool's name.
import type { Arguments } from '../diagnostics/record/types.js';
import { nearest } from '../values/nearest.js';
import type { ToolSpec } from './spec.js';
import type { Check } from './tool.js';

/** The key in `checks` whose checks apply to every tool. */
export const EVERY_TOOL = '*';

/**
 * Marks a check that does not read the results of other calls in the same reply. Its call can run in parallel with
 * them.
 */
export const IGNORES_THE_TURN: unique symbol = Symbol.for('onrecord.v1.ignores-the-turn');

/**
 * Marks an `IGNORES_THE_TURN` check that can return `{ ask }`. Its call must run alone after all, because if the call
 * pauses, the later calls must not have started.
 */
export const MAY_ASK: unique symbol = Symbol.for('onrecord.v1.may-ask');

/** Marks an answer check that also gets the text that a model writes beside tool calls. It can't be used on a call. */
export const READS_ALL_TEXT: unique symbol = Symbol.for('onrecord.v1.reads-all-text');

/** Marks a ready-made check that only works on calls. The value is the code that made it, for the error message. */
export const NEEDS_A_CALL: unique symbol = Symbol.for('onrecord.v1.needs-a-call');

/**
 * @throws TypeError if a ready-made answer check is used on calls, or a call check on answers. It would never object.
 */
export function requireInPlace(check: object, place: 'call' | 'answer'): void {
  if (place === 'call' && READS_ALL_TEXT in check)
    throw new TypeError(
      "requireEvidence() judges text, so it can't check a tool call. Pass it as checkAnswer: requireEvidence().",
    );
  if (place === 'answer' && NEEDS_A_CALL in check) {
    const made = check[NEEDS_A_CALL];
    throw new TypeError(
      `${made} judges calls, so as checkAnswer it would accept every answer. Pass it as checks: { '*': ${made} }.`,
    );
  }
}

// TypeScript compares a method's parameters loosely. Taking the type from a method lets users annotate `args`.
type UntypedCheck<Context> = {
  check(...given: Parameters<Check<Arguments, Context>>): ReturnType<Check<Arguments, Context>>;
}['check'];

/**
 * Maps a tool's name to a check or a list of checks. Checks under `'*'` apply to every tool, and run last. The
 * arguments are untyped unless you annotate `args`.
 */
export type ChecksByName<Context = unknown> = Readonly<
  Record<string, UntypedCheck<Context> | readonly UntypedCheck<Context>[] | undefined>
>;

/** @throws TypeError unless `checks` is an object whose values are checks or lists of checks. */
export function requireChecks(checks: ChecksByName<never>): void {
  if (typeof checks !== 'object' || Array.isArray(checks))
    throw new TypeError(
      "checks must be an object whose keys are tool names, such as { refund: check }. To check every tool, write checks: { '*': check }.",
    );
  for (const [name, given] of Object.entries(checks)) {
    if ([given ?? []].flat().some((check) => typeof check !== 'function')) {
      throw new TypeError(
        `checks.${name} must be a function, (args, diagnostics) => verdict, or an array of such functions.`,
      );
    }
    for (const check of [given ?? []].flat()) requireInPlace(check, 'call');
  }
}

/**
 * Catches a misspelled tool name in an option, which would silently turn a check or a setting off.
 * @param more True if tools can be added later. Then a key only throws if it is close to a known name.
 * @throws TypeError if a key of `byName` is not the name of a tool.
 */
export function requireToolNames(option: string, byName: object, names: readonly string[], more: boolean): void {
  for (const name of Object.keys(byName)) {
    if (name === EVERY_TOOL || names.includes(name)) continue;
    const close = nearest(name, names);
    if (more && close === undefined) continue;
    const listed =
      names.length > 0 ? `Use one of: ${names.join(', ')}.` : 'There are none, so add the tool or remove the key.';
    const advice = close === undefined ? listed : `Did you mean "${close}"?`;
    throw new TypeError(`${option}.${name} names none of the tools that run in this process. ${advice}`);
  }
}

/** Returns the checks for one tool. The `'*'` checks come last, so that they see any corrected arguments. */
export function checksFor(name: string, checks: ChecksByName): Check<Arguments>[] {
  return [...new Set([name, EVERY_TOOL])].flatMap((key) => (Object.hasOwn(checks, key) && checks[key]) || []);
}

/** Returns a copy of `spec` with this name, and with the matching `checks` added after its own. */
export function withChecks(spec: ToolSpec, name: string, checks: ChecksByName): ToolSpec {
  const sharedChecks = checksFor(EVERY_TOOL, checks).length;
  return { ...spec, name, checks: [...spec.checks, ...checksFor(name, checks)], sharedChecks };
}

/** Whether an `Agent` runs this tool's calls alone: after every earlier call, and before every later call. */
export function runsByItself(spec: ToolSpec): boolean {
  return Boolean(spec.needsApproval) || readsTheTurn(spec) || spec.checks.some((check) => MAY_ASK in check);
}

/** Whether a tool has a check that needs the earlier calls of the same reply to have ended. */
export function readsTheTurn(spec: Pick<ToolSpec, 'checks'> | undefined): boolean {
  return spec?.checks.some((check) => !(IGNORES_THE_TURN in check)) ?? false;
}
