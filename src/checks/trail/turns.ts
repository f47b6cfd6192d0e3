import { isFeedback } from '../../diagnostics/record/feedback.js';
import { textOf } from '../../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';

function userTextsOf({ inputMessages }: RunDiagnostics): string[] {
  return inputMessages
    .flatMap((message) => (message.role === 'user' ? textOf(message) : []))
    .filter((text) => !isFeedback(text));
}

/** Whether a run goes on with the turn of the run before it: that one paused, and the user has said nothing since. */
export function resumes(run: RunDiagnostics, before: RunDiagnostics): boolean {
  if (before.status !== 'paused') return false;
  const [now, then] = [userTextsOf(run), userTextsOf(before)];
  // A host may resume from its own saved state, with no messages as input.
  return now.length === 0 || then.length === 0
    ? now.length === 0
    : now.length <= then.length && now.at(-1) === then.at(-1);
}
