import { isFeedback } from '../../diagnostics/record/feedback.js';
import { type Message, textOf } from '../../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import { completionsOf } from '../../diagnostics/record/walk-runs.js';

function userTextsOf(messages: readonly Message[]): string[] {
  return messages
    .flatMap((message) => (message.role === 'user' ? textOf(message) : []))
    .filter((text) => !isFeedback(text));
}

/** Whether a run goes on with the turn of the run before it: that one paused, and the user has said nothing since. */
export function resumes(run: RunDiagnostics, before: RunDiagnostics): boolean {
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
