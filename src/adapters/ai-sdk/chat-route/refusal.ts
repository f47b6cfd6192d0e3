import type { ConversationErrorCode } from '../../../conversations/conversation-error.js';

/** A request that the route does not serve. Its message is for the browser, where `useChat` shows it as the error. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The response for each error of a conversation. The errors' own messages are not sent, since they can name files and people. */
export const REFUSALS: Readonly<Partial<Record<ConversationErrorCode, readonly [status: number, message: string]>>> = {
  busy: [409, 'The chat is still working on an earlier message. Try again in a moment.'],
  already_decided: [409, 'This has been decided already. Reload the chat to see what happened.'],
  not_waiting: [409, 'This no longer waits for a decision. Reload the chat.'],
  nothing_to_do: [409, 'The chat has been answered already. Reload it to see the answer.'],
  expired: [410, 'It is too late to decide on this: the request has expired.'],
};
