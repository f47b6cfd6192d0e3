/** The error codes that are sent or looked for here. */
export const ErrorCode = {
  parse: -32700,
  invalidRequest: -32600,
  server: -32000,
  /** JSON-RPC's internal error. Clients take -32000 for a closed connection, after which a call may have run. */
  notSent: -32603,
  sessionNotFound: -32001,
  unsupportedVersion: -32022,
} as const;

/** The fields of a message that are looked at before anything has validated it. */
export interface LooseMessage {
  readonly id?: unknown;
  readonly method?: unknown;
  params?: {
    name?: unknown;
    arguments?: unknown;
    requestId?: unknown;
    _meta?: unknown;
    uri?: unknown;
    inputResponses?: unknown;
  } | null;
  readonly result?: {
    tools?: unknown;
    nextCursor?: unknown;
    ttlMs?: unknown;
    instructions?: unknown;
    resultType?: unknown;
  } | null;
}

/** The messages in a parsed text, in the order of `messageSpans`. What is not an object counts as an empty message. */
export function messagesIn(parsed: unknown): LooseMessage[] {
  return (Array.isArray(parsed) ? parsed : [parsed]).map((item) => (typeof item === 'object' && item ? item : {}));
}

/** Whether a message is owed an answer. */
export function isRequest(message: LooseMessage): message is LooseMessage & { readonly id: string | number } {
  return message.method !== undefined && (typeof message.id === 'string' || typeof message.id === 'number');
}

/** The text of an error response. `id` is JSON text, so that it goes back as it came. */
export function errorText(id: string, code: number, message: string, data?: unknown): string {
  return `{"jsonrpc":"2.0","id":${id},"error":${JSON.stringify({ code, message, data })}}`;
}

/** The text of a tool's result with `isError`, which the model gets to read. `id` is JSON text. */
export function refusalText(id: string, text: string, hasResultType: boolean): string {
  const result = { content: [{ type: 'text', text }], isError: true, ...(hasResultType && { resultType: 'complete' }) };
  return `{"jsonrpc":"2.0","id":${id},"result":${JSON.stringify(result)}}`;
}
