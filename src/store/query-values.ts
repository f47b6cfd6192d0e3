import type { RunStatus, ToolOutcome } from '../diagnostics/record/types.js';

// Apart from query.ts, because the viewer's page offers them too.

/** Every `RunStatus`. */
export const STATUSES: readonly RunStatus[] = ['running', 'succeeded', 'failed', 'paused', 'interrupted'];

/** Every `ToolOutcome`. */
export const OUTCOMES: readonly ToolOutcome[] = ['succeeded', 'refused', 'failed', 'unknown'];
