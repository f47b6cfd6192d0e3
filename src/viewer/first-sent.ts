// A run that resumes a call reads it from the saved messages, which hold parsed JSON. The model's own text is only in the
// record of the run that paused.
import { partsOfType } from '../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf } from '../diagnostics/record/walk-runs.js';
import type { ShownTree } from './pauses.js';
import { type CallStep, isOpening, stepsOf } from './steps.js';

/** A call, with the run that it is in. */
interface PlacedCall {
  readonly call: CallStep;
  readonly run: RunDiagnostics;
}

function isResumed(call: CallStep, run: RunDiagnostics, { pauses }: ShownTree): boolean {
  if (!isOpening(call, run)) return false;
  const isInInput = partsOfType(run.inputMessages, 'tool-call').some(({ toolCallId }) => toolCallId === call.id);
  // A host may keep a waiting call out of the input.
  return isInInput || (Boolean(call.approval) && pauses.resumed.has(run.runId));
}

/**
 * The entry that has a call's text as it arrived: the call itself, or its entry before one or more pauses. Undefined if
 * the store does not have that entry.
 */
export function firstSent(call: CallStep, run: RunDiagnostics, tree: ShownTree): PlacedCall | undefined {
  if (!isResumed(call, run, tree)) return { call, run };
  const seen = new Set([run.runId]);
  const { before } = tree.pauses;
  for (let paused = before(run); paused && !seen.has(paused.run.runId); paused = before(paused.run)) {
    seen.add(paused.run.runId);
    // A run that only decides one call, and pauses for the next, asks no model.
    const reply = completionsOf(paused.run).at(-1);
    if (!reply) continue;
    const first = stepsOf(paused.run, paused.open).find(
      (step): step is CallStep =>
        'toolName' in step && step.sequence > reply.sequence && step.id === call.id && step.toolName === call.toolName,
    );
    return first && { call: first, run: paused.run };
  }
  return undefined;
}
