import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { type CallTo, callsByRun } from '../tools/calls-to.js';
import { matcherOf, type ToolReference } from '../tools/tool-reference.js';
import { checkKeys } from '../values/check-options.js';
import { shorten } from '../values/shorten.js';
import { anyOf, EVERYWHERE, type OneOrMore, type Requirement } from './requirement.js';

/** A promise is truthy whatever it resolves to, so an async predicate would pass everything. */
function settled<T>(option: string, answer: T): T {
  if (answer instanceof Promise)
    throw new TypeError(`${option} must not be async. Write a check of your own for that.`);
  return answer;
}

/** What `requireSuccess` asks for. */
export interface RequireSuccessOptions<Claim, Call> {
  /** Which claims need the proof. By default, all. */
  readonly when?: (claim: Claim) => boolean;
  /** Which calls count, such as those for the same file. By default, all. */
  readonly where?: (call: Call & { readonly arguments: object }, claim: Claim) => boolean;
  /** Tools that make the proof stale: the call must have started after every call of these that ran had ended. */
  readonly after?: OneOrMore<ToolReference>;
  /** False asks for proof from this run, and not from an earlier turn of the conversation. Default true. */
  readonly history?: boolean;
}

/** Refuses unless the latest matching call of `tool` succeeded. */
export function requireSuccess<Claim = string, Reference extends ToolReference = ToolReference>(
  tool: Reference,
  options: RequireSuccessOptions<Claim, CallTo<Reference>> = {},
): Requirement<Claim> {
  checkKeys('requireSuccess', options, { when: 1, where: 1, after: 1, history: 1 }, 'strict');
  const { when, where, after = [], history } = options;
  return (claim, diagnostics) => {
    if (when && !settled('when', when(claim))) return undefined;
    const runs = callsByRun(diagnostics, { ...EVERYWHERE, history });
    const all = runs.flat();
    const { name, matches: isOfTool } = matcherOf(tool, all);
    const matches = (call: ToolCallDiagnostics): boolean =>
      isOfTool(call) && (!where || (call.arguments !== undefined && settled('where', where(call as never, claim))));
    const runIndex = runs.findLastIndex((calls) => calls.some(matches));
    const proof = runs[runIndex]?.findLast(matches);
    if (!proof) return { refuse: `No ${where ? 'matching ' : ''}call of ${name} is on record. Call it first.` };
    if (!proof.succeeded) {
      return { refuse: `The latest call of ${name} did not succeed. It said: ${shorten(proof.resultText, 300)}` };
    }
    const staling = anyOf(after, all);
    const later = runs
      .slice(runIndex)
      .flatMap((calls, index) => calls.filter((call) => index > 0 || call.endSequence > proof.sequence))
      .find((call) => call !== proof && staling.matches(call) && call.outcome !== 'refused');
    return later && { refuse: `${later.toolName} has run since the latest call of ${name}. Call ${name} again.` };
  };
}
