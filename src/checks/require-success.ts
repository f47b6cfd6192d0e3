import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { CallTo } from '../tools/calls-to.js';
import type { Objection } from '../tools/tool.js';
import type { ToolReference } from '../tools/tool-reference.js';
import { checkKeys } from '../values/check-options.js';
import { shorten } from '../values/shorten.js';
import {
  type ActionOption,
  anyOf,
  type OneOrMore,
  objecting,
  type Requirement,
  warnIfUndefined,
} from './requirement.js';
import { CallIndex } from './trail/call-index.js';
import { Trail } from './trail/trail.js';

/** A promise is truthy whatever it resolves to, so an async predicate would pass everything. */
function settled<T>(option: string, answer: T): T {
  if (answer instanceof Promise)
    throw new TypeError(`${option} must not be async. Write a check of your own for that.`);
  return answer;
}

/** Options for `requireSuccess`. A claim is the answer, or the arguments of the call, that is being checked. */
export interface RequireSuccessOptions<Claim, Call> {
  /**
   * Returns true for the answers or arguments that need a successful call. It must not be async. By default, all do.
   */
  readonly when?: (claim: Claim) => boolean;
  /**
   * Returns true for the calls that count, such as those for the same file. It must not be async. By default, all do.
   */
  readonly where?: (call: Call & { readonly arguments: object }, claim: Claim) => boolean;
  /** The successful call must have started after every call of these tools ended. Refused calls are ignored. */
  readonly after?: OneOrMore<ToolReference>;
  /**
   * The successful call must have started after every write ended. A write is a call that ran and is not `readOnly`.
   * Default false.
   */
  readonly afterWrites?: boolean;
  /** Tools that `afterWrites` ignores, such as one that opens a pull request. It requires `afterWrites: true`. */
  readonly except?: OneOrMore<ToolReference>;
  /**
   * If false, the successful call must be in this turn. A turn starts with the user's message, and continues through
   * any pause for approval. Default true.
   */
  readonly history?: boolean;
}

/**
 * Returns a check that refuses unless the latest matching call of `tool` succeeded. Use it on another tool, or as
 * `checkAnswer`. If `tool` reports failure in its result, such as an exit code, give it `failsWhen`.
 * @throws TypeError for a mistake in the options.
 */
export function requireSuccess<Claim = string, Reference extends ToolReference = ToolReference>(
  tool: Reference,
  options?: RequireSuccessOptions<Claim, CallTo<Reference>> & { readonly action?: 'refuse' },
): Requirement<Claim>;
/**
 * Returns a check that objects unless the latest matching call of `tool` succeeded. `action` can ask or note instead of
 * refusing.
 */
export function requireSuccess<Claim = string, Reference extends ToolReference = ToolReference>(
  tool: Reference,
  options: RequireSuccessOptions<Claim, CallTo<Reference>> & ActionOption,
): Requirement<Claim, Objection>;
export function requireSuccess<Claim>(
  tool: ToolReference,
  options: RequireSuccessOptions<Claim, never> & ActionOption = {},
): Requirement<Claim, Objection> {
  checkKeys(
    'requireSuccess',
    options,
    { when: 1, where: 1, after: 1, afterWrites: 1, except: 1, history: 1, action: 1 },
    'strict',
  );
  warnIfUndefined('requireSuccess', options, 'after');
  const { when, where, after = [], afterWrites, except = [], history } = options;
  if (options.except !== undefined && !afterWrites)
    throw new TypeError(
      'requireSuccess: except lists the writes that afterWrites ignores. Add afterWrites: true, or remove except.',
    );
  const object = objecting(options);
  return (claim, diagnostics) => {
    if (when && !settled('when', when(claim))) return undefined;
    const trail = Trail.of(diagnostics);
    const calls = trail.index(CallIndex);
    const [proving, staling, harmless] = [anyOf([tool], trail), anyOf(after, trail), anyOf(except, trail)];
    const { name } = proving;
    const fits = (call: ToolCallDiagnostics): boolean =>
      !where || (call.arguments !== undefined && settled('where', where(call as never, claim)));
    const proof = calls.latest(proving, history === false ? trail.turnStart : 0, fits);
    if (!proof)
      return object({
        problem: `No ${where ? 'matching ' : ''}call of ${name} is on record.`,
        advice: 'Call it first.',
      });
    if (!proof.call.succeeded) {
      const said = shorten(proof.call.resultText, 300);
      return object({ problem: `The latest call of ${name} did not succeed. It said: ${said}`, advice: '' });
    }
    const later = calls.ranSince(proof, staling) ?? (afterWrites ? calls.writeSince(proof, harmless) : undefined);
    if (!later) return undefined;
    return object({
      problem: `${later.call.toolName} has run since the latest call of ${name}.`,
      advice: `Call ${name} again.`,
    });
  };
}
