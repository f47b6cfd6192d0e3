// What the ready-made checks share. Each looks at the whole conversation: earlier runs, the runs above, and all their
// sub-agents.
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { Objection, Refusal } from '../tools/tool.js';
import { matcherOf, type ToolMatcher, type ToolReference, warnOfToolName } from '../tools/tool-reference.js';
import { CallIndex } from './trail/call-index.js';
import type { Trail } from './trail/trail.js';

export type OneOrMore<T> = T | readonly T[];

/** A check that never corrects arguments, so it can be used on a tool or as `checkAnswer`. */
export type Requirement<Claim, Verdict = Refusal> = (
  claim: Claim,
  diagnostics: RunDiagnostics,
  call?: object,
) => Verdict | undefined;

/** What every ready-made check takes. */
export interface ActionOption {
  /**
   * What to do when the check objects. `refuse` stops the call or the answer, and tells the model why. `ask` makes the
   * call wait for approval, and refuses if nobody can be asked. `note` only records the objection, so that you can
   * watch a check before you enforce it. Default `refuse`.
   */
  readonly action?: 'refuse' | 'ask' | 'note' | undefined;
}

/** What a check has found, and what the model should do about it. */
export interface Finding {
  readonly problem: string;
  readonly advice: string;
}

/**
 * Turns a finding into the verdict for `action`. Only a refusal includes the advice, since the model reads only
 * refusals.
 * @throws TypeError for an unknown action.
 */
export function objecting({ action = 'refuse' }: ActionOption): (finding: Finding) => Objection {
  if (action === 'refuse') return ({ problem, advice }) => ({ refuse: `${problem} ${advice}`.trimEnd() });
  if (action === 'ask') return ({ problem }) => ({ ask: problem });
  if (action === 'note') return ({ problem }) => ({ note: problem });
  throw new TypeError(`A check's action must be 'refuse', 'ask' or 'note', but it is ${JSON.stringify(action)}.`);
}

/** Warns if an option is present but undefined, as when the caller wrote `tools.editFile` for `tools.edit_file`. */
export function warnIfUndefined(check: string, options: object, key: string): void {
  if (!Object.hasOwn(options, key) || Reflect.get(options, key) !== undefined) return;
  const advice =
    'Check the spelling of the tool that you passed (tools.editFile or tools.edit_file?), or leave the option out.';
  process.emitWarning(`${check}: "${key}" is undefined, so it has no effect. ${advice}`, 'OnrecordToolNameWarning');
}

/** Finds the calls of any of several tools. It warns of one that is neither on record nor among the run's tools. */
export function anyOf(references: OneOrMore<ToolReference>, trail: Trail): Pick<ToolMatcher, 'name' | 'matches'> {
  const { samples } = trail.index(CallIndex);
  const tools = [references].flat().map((reference) => {
    const tool = matcherOf(reference, samples);
    if (samples.some((call) => call.refusal !== 'unknown_tool' && tool.matches(call))) return tool;
    const offered = trail.tools;
    if (offered && !offered.some(([toolName, { declaredName }]) => tool.matches({ toolName, declaredName })))
      warnOfToolName(
        tool.name,
        "none of this run's tools has that name",
        offered.map(([name]) => name),
      );
    return tool;
  });
  return {
    name: tools.map(({ name }) => name).join(' or '),
    matches: (call) => tools.some((tool) => tool.matches(call)),
  };
}
