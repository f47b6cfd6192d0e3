import { isFeedback } from './feedback.js';
import { type Message, partsOfType, textOf } from './messages.js';
import type { RunDiagnostics } from './types.js';
import { completionsOf } from './walk-runs.js';

function userTextsOf(messages: readonly Message[]): string[] {
  return messages
    .flatMap((message) => (message.role === 'user' ? textOf(message) : []))
    .filter((text) => !isFeedback(text));
}

/** Whether a run resumes `before`: that run paused, and the user has sent no message since. */
export function resumes(run: Pick<RunDiagnostics, 'inputMessages'>, before: RunDiagnostics): boolean {
  if (before.status !== 'paused') return false;
  const now = userTextsOf(run.inputMessages);
  const hasAllOfIt = (messages: readonly Message[] = []): boolean => {
    const then = userTextsOf(messages);
    return now.length <= then.length && now.at(-1) === then.at(-1);
  };
  // A host that keeps the conversation itself may resume with no input, or have started with the new message alone.
  return (
    now.length === 0 || hasAllOfIt(before.inputMessages) || hasAllOfIt(completionsOf(before).at(-1)?.requestMessages)
  );
}

/**
 * Returns the id of the paused run that this input resumes, if that run is in `history`.
 * @param takesUpCalls Whether the run resumes waiting calls, if its loop knows. `in-host` means yes, under a host
 * framework.
 */
export function resumedRunIdOf(
  inputMessages: readonly Message[],
  history: readonly RunDiagnostics[],
  takesUpCalls?: boolean | 'in-host',
): string | undefined {
  const last = history.at(-1);
  if (!last || takesUpCalls === false) return undefined;
  // A host's messages need not hold our approval ids.
  if (takesUpCalls === 'in-host') return last.status === 'paused' ? last.runId : undefined;
  if (takesUpCalls === undefined) return resumes({ inputMessages }, last) ? last.runId : undefined;
  const reply = inputMessages.findLast(({ role }) => role === 'assistant');
  const asked = partsOfType(reply ? [reply] : [], 'tool-approval-request').map(({ approvalId }) => approvalId);
  return history.findLast((run) => run.pendingApprovals.some(({ approvalId }) => asked.includes(approvalId)))?.runId;
}
