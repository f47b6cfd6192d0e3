import type { Message } from './messages.js';

// Providers have no role for the loop's feedback, so it is sent as a user message. These openings are the only way to
// recognise it in saved messages.
const OPENINGS = {
  answer: 'Your answer was not accepted. ',
  text: 'The text beside your last tool call was not accepted, and was withdrawn. ',
  leftOut: '[Earlier messages of this conversation are left out here, to save space.] ',
} as const;

/** Ends the result of a waiting call that a new message cancelled. Stored records have no other trace of that, so never reword it. */
export const MOVED_ON = 'It was waiting for approval when the conversation moved on.';

/** The tool that reads a shortened result. It returns a copy of that result, so checks don't count it as a source. */
export const READ_RESULT = 'read_tool_result';

/**
 * Builds the message that tells the model why its answer or text was refused, or that earlier messages were left out.
 */
export function feedbackOn(what: keyof typeof OPENINGS, reason: string): Message {
  return { role: 'user', content: OPENINGS[what] + reason };
}

/** Whether the text of a user message is the loop's feedback. It may quote the model, so it is not the user's words. */
export function isFeedback(text: string): boolean {
  return text.startsWith(OPENINGS.answer) || text.startsWith(OPENINGS.text) || text.startsWith(OPENINGS.leftOut);
}
