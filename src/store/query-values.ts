import type { RunStatus, ToolOutcome } from '../diagnostics/record/types.js';

// Apart from query.ts, because the viewer's page offers them too.

/** Every `RunStatus`. */
export const STATUSES: readonly RunStatus[] = ['running', 'succeeded', 'failed', 'paused', 'interrupted'];

/** Every `ToolOutcome`. */
export const OUTCOMES: readonly ToolOutcome[] = ['succeeded', 'refused', 'failed', 'unknown'];

/** Every value of the filter `objection`. */
export const OBJECTIONS = ['refuse', 'ask', 'note', 'any'] as const;

/** A filter has a value that it can't take. A command can word that for its own flag from `filter` and `expected`. */
export class FilterError extends TypeError {
  readonly filter: string;
  readonly expected: string;

  constructor(filter: string, expected: string) {
    super(`\`${filter}\` must be ${expected}.`);
    this.filter = filter;
    this.expected = expected;
  }
}
