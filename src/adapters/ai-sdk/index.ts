export { type ChatOwner, type ChatRouteOptions, chatRoute } from './chat-route/chat-route.js';
export { type AiSdkTools, toAiSdkTools } from './own-tools.js';
export { toUIMessageStream, type UIStreamOptions } from './ui-stream.js';
export { type RecordOptions, type ToolChecks, withRecord } from './with-record.js';
