import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { Refusal } from '../tools/tool.js';
import { matcherOf, type ToolMatcher, type ToolReference } from '../tools/tool-reference.js';

// Ready-made checks. Each looks at the whole conversation: earlier runs, the runs above, and all their sub-agents.
export const EVERYWHERE = { subRuns: true, parentRuns: true } as const;

export type OneOrMore<T> = T | readonly T[];

/** A check that only ever refuses, and so serves for a tool and for `checkAnswer` alike. */
export type Requirement<Claim> = (claim: Claim, diagnostics: RunDiagnostics, call?: object) => Refusal | undefined;

/** Finds the calls of any of several tools. */
export function anyOf(
  references: OneOrMore<ToolReference>,
  calls: readonly ToolCallDiagnostics[],
): Pick<ToolMatcher, 'name' | 'matches'> {
  const tools = [references].flat().map((reference) => matcherOf(reference, calls));
  return {
    name: tools.map(({ name }) => name).join(' or '),
    matches: (call) => tools.some((tool) => tool.matches(call)),
  };
}
