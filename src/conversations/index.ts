export type { Journal } from '../journal/journal.js';
export type { Chat } from './chat.js';
export { ConversationError, type ConversationErrorCode } from './conversation-error.js';
export { type Conversations, type ConversationsOptions, openConversations } from './conversations.js';
export type { ChatSummary, WaitingApproval } from './summary.js';
