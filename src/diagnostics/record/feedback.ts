import type { Message } from './messages.js';

// Providers have no role for the loop's own words, so they go as the user's. Saved messages carry no other mark of them.
const OPENINGS = {
  answer: 'Your answer was not accepted. ',
  text: 'The text beside your last tool call was not accepted, and was withdrawn. ',
  leftOut: '[Earlier messages of this conversation are left out here, to save space.] ',
} as const;

/** The name of the tool that reads a shortened result. What it gives is a copy of that result, and no source of its own. */
export const READ_RESULT = 'read_tool_result';

/** The message that tells the model why its answer, or its text beside a call, does not stand, or what it is not sent. */
export function feedbackOn(what: keyof typeof OPENINGS, reason: string): Message {
  return { role: 'user', content: OPENINGS[what] + reason };
}

/** Whether the text of a user message is the loop's feedback. It may quote the model, so it is not the user's words. */
export function isFeedback(text: string): boolean {
  return text.startsWith(OPENINGS.answer) || text.startsWith(OPENINGS.text) || text.startsWith(OPENINGS.leftOut);
}
