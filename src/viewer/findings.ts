import { objectionsToText, type RecordedObjection, titleOf } from '../diagnostics/record/objections.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { runsIn } from '../diagnostics/record/walk-runs.js';
import type { OpenStep } from '../store/read-run.js';
import { preview } from '../store/rows.js';
import type { Place } from './pauses.js';
import { objectionsToStep, stepsOf } from './steps.js';

/** A check's objection to a call or a text, with a heading. */
export interface ObjectionView extends RecordedObjection {
  readonly title: string;
}

/** An objection with its place. An audit's findings are among these, as notes. */
export interface FindingView extends ObjectionView, Place {
  /** Absent for a text. */
  readonly toolName?: string;
  /** The start of the arguments, or of the text. */
  readonly about: string;
}

export function objectionView(objection: RecordedObjection): ObjectionView {
  return { kind: objection.kind, title: titleOf(objection), reason: objection.reason };
}

function findingsIn(run: RunDiagnostics, open: readonly OpenStep[]): FindingView[] {
  const { runId, refusedAnswers, notedAnswers = [] } = run;
  const texts = new Map([...refusedAnswers, ...notedAnswers].map(({ sequence, text }) => [sequence, text]));
  const calls = stepsOf(run, open).filter((step) => 'toolName' in step);
  const waiting = new Set(calls.filter((call) => 'state' in call).map(({ id }) => id));
  // A record that was saved whole has no step for a call that waits. One that waits in a sub-agent is found there.
  const below = new Set(run.subRuns.flatMap((each) => each.pendingApprovals.map(({ approvalId }) => approvalId)));
  const unlisted = run.pendingApprovals.filter((each) => !waiting.has(each.toolCallId) && !below.has(each.approvalId));
  return [
    ...calls.flatMap((call) =>
      objectionsToStep(call, run).map((objection) => {
        const { sequence, toolName, rawArguments } = call;
        return { ...objectionView(objection), runId, sequence, toolName, about: preview(rawArguments) };
      }),
    ),
    ...objectionsToText(run).map((objection) => {
      const { sequence } = objection;
      return { ...objectionView(objection), runId, sequence, about: preview(texts.get(sequence) ?? '') };
    }),
    ...unlisted.flatMap(({ reason, toolName }) =>
      reason === undefined
        ? []
        : { ...objectionView({ kind: 'ask', reason }), runId, sequence: null, toolName, about: '' },
    ),
  ];
}

/** Every objection in a run and its sub-runs, in order. */
export function findingsOf(top: RunDiagnostics, open: readonly OpenStep[]): FindingView[] {
  const placeOf = ({ sequence }: FindingView): number => sequence ?? Number.MAX_SAFE_INTEGER;
  return runsIn(top)
    .flatMap((run) => findingsIn(run, open))
    .sort((a, b) => placeOf(a) - placeOf(b));
}
