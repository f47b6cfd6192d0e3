import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import { tokenUsage } from '../diagnostics/record/tokens.js';
import type { Span } from '../diagnostics/record/types.js';
import type { StepStart } from './rows.js';

// Fills in a run whose process died. These values are made when the run is read, since nobody was left to write them.

/** The error of a run that was interrupted. */
export const INTERRUPTED = 'The process ended before the run did.';

/** The last sign of life in a run's tree: the time of its last write, and its first unused sequence. */
export interface LastSign {
  readonly time: number;
  readonly sequence: number;
}

function spanOf({ sequence, startedAt }: StepStart, last: LastSign): Span {
  return { sequence, endSequence: last.sequence, startedAt, completedAt: last.time, durationMs: last.time - startedAt };
}

/** The head of a run that was interrupted. */
export function interruptedHead(head: RunHeadJson): RunHeadJson {
  return {
    ...head,
    status: 'interrupted',
    errorMessage: head.errorMessage ?? INTERRUPTED,
    errorType: head.errorType ?? 'interrupted',
  };
}

/** A call that started and never ended. It may or may not have taken effect. */
export function cutOffCall(start: StepStart & { kind: 'call' }, runId: string, last: LastSign): ToolCallJson {
  const message = 'The process ended before this call did. It may have taken effect.';
  const { kind: _, ...known } = start;
  return {
    runId,
    coercions: [],
    check: null,
    approval: null,
    idempotencyKey: `${runId}.${start.sequence}`,
    ...known,
    ...spanOf(start, last),
    resultText: '',
    outcome: 'unknown',
    succeeded: false,
    refusal: null,
    errorMessage: message,
    customMetrics: {},
  };
}

/** A request that had started. It may have been billed, so its tokens are marked incomplete. */
export function cutOffCompletion(start: StepStart & { kind: 'completion' }, last: LastSign): CompletionJson {
  return {
    ...spanOf(start, last),
    model: start.model,
    provider: start.provider,
    responseModel: null,
    responseId: null,
    tokens: tokenUsage(),
    requestMessages: { base: null, parts: [] },
    response: null,
    finishReason: null,
    succeeded: false,
    errorMessage: 'The process ended before the model had replied.',
  };
}
