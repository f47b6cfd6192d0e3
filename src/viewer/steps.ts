// A stored run's steps, whether they have ended, are under way or wait.
import { objectionsToCall, objectionsToWaiting, type RecordedObjection } from '../diagnostics/record/objections.js';
import type {
  ChatCompletionDiagnostics,
  PendingApproval,
  RunDiagnostics,
  ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { completionsOf, findRun, runsIn } from '../diagnostics/record/walk-runs.js';
import type { OpenStep, StoredTree } from '../store/read-run.js';
import { reviveValue } from '../values/saved-value.js';

/** A call in any state. */
export type CallStep = ToolCallDiagnostics | (OpenStep & { kind: 'call' });

/** A completion or a call in any state. */
export type Step = ChatCompletionDiagnostics | ToolCallDiagnostics | OpenStep;

/** The steps of one run, by sequence. */
export function stepsOf(run: RunDiagnostics, open: readonly OpenStep[]): Step[] {
  const steps = [...completionsOf(run), ...run.toolCalls, ...open.filter(({ runId }) => runId === run.runId)];
  return steps.sort((a, b) => a.sequence - b.sequence);
}

/** A step of a run or of one below it, with the run that it is in. */
export function findStep(
  { record, open }: StoredTree,
  runId: string,
  sequence: number,
): { readonly step: Step; readonly run: RunDiagnostics } | undefined {
  const top = findRun(record, runId);
  for (const run of top ? runsIn(top) : []) {
    const step = stepsOf(run, open).find((each) => each.sequence === sequence);
    if (step) return { step, run };
  }
  return undefined;
}

/** Whether a run made a call before it asked a model, as it does with the calls that it resumes. */
export function isOpening({ sequence, callerSequence }: CallStep, run: RunDiagnostics): boolean {
  return callerSequence === undefined && sequence < (completionsOf(run)[0]?.sequence ?? Number.POSITIVE_INFINITY);
}

/** The approvals that a call was set aside for: its own, or those inside its sub-agent. */
export function waitedForBy(call: CallStep, run: RunDiagnostics): PendingApproval[] {
  const waits = 'state' in call && call.state === 'waiting';
  return waits ? run.pendingApprovals.filter(({ toolCallId }) => toolCallId === call.id) : [];
}

/** The approvals that a call waits for itself, without those inside its sub-agent. */
export const ownApprovalsOf = (call: CallStep, run: RunDiagnostics): PendingApproval[] =>
  waitedForBy(call, run).filter(({ toolName }) => toolName === call.toolName);

/** The checks' objections to a call. */
export function objectionsToStep(call: CallStep, run: RunDiagnostics): RecordedObjection[] {
  const waits = 'state' in call && call.state === 'waiting';
  return waits ? ownApprovalsOf(call, run).flatMap(objectionsToWaiting) : objectionsToCall(call);
}

/** A call's typed arguments, and those before a check corrected them, as far as they are known. */
export function argumentsOf(call: CallStep, run: RunDiagnostics): readonly [args: unknown, original: unknown] {
  if (!('state' in call)) return [call.arguments, call.originalArguments];
  const [args, original] = [call.arguments, call.originalArguments].map((saved) => saved && reviveValue(saved));
  return [args ?? ownApprovalsOf(call, run)[0]?.arguments, original];
}
