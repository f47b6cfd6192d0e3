// Checks that an agent or a host gives its tools by name.
import type { Arguments } from '../diagnostics/record/types.js';
import { nearest } from '../values/nearest.js';
import type { ToolSpec } from './spec.js';
import type { Check } from './tool.js';

/** The name that stands for every tool. */
export const EVERY_TOOL = '*';

/** Marks a check that has no use for the outcome of its turn's other calls, so that its call need not wait for them. */
export const IGNORES_THE_TURN: unique symbol = Symbol.for('onrecord.v1.ignores-the-turn');

/** Marks such a check as one that can ask. The calls after one that waits must wait too, so none may run beside it. */
export const MAY_ASK: unique symbol = Symbol.for('onrecord.v1.may-ask');

/** Marks an answer check that is also given the text beside tool calls. It is no check for a call. */
export const READS_ALL_TEXT: unique symbol = Symbol.for('onrecord.v1.reads-all-text');

/** Marks a ready-made check that reads a call, and so would pass any answer. Its value is the code that made the check. */
export const NEEDS_A_CALL: unique symbol = Symbol.for('onrecord.v1.needs-a-call');

/** @throws TypeError for a ready-made check in a place where it would find nothing. */
export function requireInPlace(check: object, place: 'call' | 'answer'): void {
  if (place === 'call' && READS_ALL_TEXT in check)
    throw new TypeError('requireEvidence() judges text. Give it as checkAnswer.');
  if (place === 'answer' && NEEDS_A_CALL in check) {
    const made = check[NEEDS_A_CALL];
    throw new TypeError(`${made} judges calls, and would pass any answer. Give it as checks: { '*': ${made} }.`);
  }
}

// Read from a method, a function type also takes a check whose parameter is annotated more narrowly.
type UntypedCheck<Context> = {
  check(...given: Parameters<Check<Arguments, Context>>): ReturnType<Check<Arguments, Context>>;
}['check'];

/** Checks by tool name, and under `'*'` for every tool. Annotate `args` to type them. */
export type ChecksByName<Context = unknown> = Readonly<
  Record<string, UntypedCheck<Context> | readonly UntypedCheck<Context>[] | undefined>
>;

/** @throws TypeError for what is no check. */
export function requireChecks(checks: ChecksByName<never>): void {
  if (typeof checks !== 'object' || Array.isArray(checks))
    throw new TypeError("checks takes checks by tool name. For every tool, write checks: { '*': check }.");
  for (const [name, given] of Object.entries(checks)) {
    if ([given ?? []].flat().some((check) => typeof check !== 'function')) {
      throw new TypeError(`checks.${name} must be a function, (args, diagnostics) => verdict, or a list of them.`);
    }
    for (const check of [given ?? []].flat()) requireInPlace(check, 'call');
  }
}

/**
 * @param more Tools can be added later, so only what looks like a misspelling is a mistake.
 * @throws TypeError for a key of `byName` that names no tool, since its author believes that it does.
 */
export function requireToolNames(option: string, byName: object, names: readonly string[], more: boolean): void {
  for (const name of Object.keys(byName)) {
    if (name === EVERY_TOOL || names.includes(name)) continue;
    const close = nearest(name, names);
    if (more && close === undefined) continue;
    const advice = close === undefined ? `Those are: ${names.join(', ') || 'none'}.` : `Did you mean "${close}"?`;
    throw new TypeError(`${option}.${name} names none of the tools that run in this process. ${advice}`);
  }
}

/** The checks for one tool. Those for every tool come last, so that they see the arguments as any other corrects them. */
export function checksFor(name: string, checks: ChecksByName): Check<Arguments>[] {
  return [...new Set([name, EVERY_TOOL])].flatMap((key) => (Object.hasOwn(checks, key) && checks[key]) || []);
}

/** A tool under this name, with the checks for that name after its own. */
export function withChecks(spec: ToolSpec, name: string, checks: ChecksByName): ToolSpec {
  const sharedChecks = checksFor(EVERY_TOOL, checks).length;
  return { ...spec, name, checks: [...spec.checks, ...checksFor(name, checks)], sharedChecks };
}

/** Whether a tool's calls run by themselves in our own loop: after every earlier call, and before every later one. */
export function runsByItself(spec: ToolSpec): boolean {
  return Boolean(spec.needsApproval) || readsTheTurn(spec) || spec.checks.some((check) => MAY_ASK in check);
}

/** Whether a tool has a check that must find the earlier calls of its turn on record. */
export function readsTheTurn(spec: Pick<ToolSpec, 'checks'> | undefined): boolean {
  return spec?.checks.some((check) => !(IGNORES_THE_TURN in check)) ?? false;
}
