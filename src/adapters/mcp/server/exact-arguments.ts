import type { Span } from '../../../values/json-tokens.js';
import { messagesIn } from '../wire/json-rpc.js';
import { messageSpans, spanAt } from '../wire/json-spans.js';

/** Replaces a call's arguments while they pass through the SDK, which would round their numbers. */
export interface SentArguments {
  /** The arguments as they were written on the wire. */
  readonly text: string;
  /** The context of the request that carried them, if it has its own. */
  readonly context: unknown;
  readonly isBatched: boolean;
  /** The length of the whole message, all of which stays in memory until it is answered. */
  readonly size: number;
}

/**
 * Parses a message or a batch, and puts `SentArguments` in the place of every call's arguments.
 * @throws SyntaxError if the text is not JSON.
 */
export function parseKeepingArguments(text: string, context?: unknown): unknown {
  const parsed: unknown = JSON.parse(text);
  const messages = messagesIn(parsed);
  const spans = messages.some(({ method }) => method === 'tools/call') ? messageSpans(text) : [];
  for (const [index, { method, params }] of messages.entries()) {
    if (method !== 'tools/call' || typeof params !== 'object' || params === null) continue;
    const span = spanAt(text, spans[index], 'params', 'arguments');
    // A slice would keep the whole message alive for as long as the record holds the arguments.
    const own = span ? Buffer.from(text.slice(span.start, span.end)).toString() : '{}';
    const { start, end } = spans[index] as Span;
    const size = end - start;
    params.arguments = { text: own, context, isBatched: Array.isArray(parsed), size } satisfies SentArguments;
  }
  return parsed;
}
