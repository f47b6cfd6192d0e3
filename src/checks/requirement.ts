import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { Refusal } from '../tools/tool.js';
import { namesOf, type ToolReference } from '../tools/tool-reference.js';

// Ready-made checks. Each looks at the whole conversation: earlier runs, the runs above, and all their sub-agents.
export const EVERYWHERE = { subRuns: true, parentRuns: true } as const;

export type OneOrMore<T> = T | readonly T[];

/** A check that only ever refuses, and so serves for a tool and for `checkAnswer` alike. */
export type Requirement<Claim> = (claim: Claim, diagnostics: RunDiagnostics, call?: object) => Refusal | undefined;

export function allNamesOf(references: OneOrMore<ToolReference>, calls: readonly ToolCallDiagnostics[]): Set<string> {
  return new Set([references].flat().flatMap((reference) => [...namesOf(reference, calls)]));
}
