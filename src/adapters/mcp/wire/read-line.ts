import type { Span } from '../../../values/json-tokens.js';
import { type LooseMessage, messagesIn } from './json-rpc.js';
import { messageSpans, spanAt } from './json-spans.js';

/** A line's messages, and where each lies in it. */
export interface Line {
  readonly bytes: Buffer;
  readonly messages: readonly LooseMessage[];
  /** The bytes with one character each, so that a place in one is the same place in the other. */
  readonly text: string;
  readonly spans: readonly Span[];
}

/** The messages of a line. One that is not JSON has none. */
export function parseLine(bytes: Buffer): LooseMessage[] {
  try {
    return messagesIn(JSON.parse(bytes.toString()));
  } catch {
    return [];
  }
}

/** Parses a line, and finds its messages in it. */
export function readLine(bytes: Buffer): Line {
  const messages = parseLine(bytes);
  const text = messages.length > 0 ? bytes.toString('latin1') : '';
  return { bytes, messages, text, spans: text ? messageSpans(text) : [] };
}

/** A value in one of a line's messages, as it was written. Unlike printing it again, this works at any depth. */
export function textAt({ bytes, text, spans }: Line, index: number, ...path: readonly string[]): string | undefined {
  const span = spanAt(text, spans[index], ...path);
  return span && bytes.toString('utf8', span.start, span.end);
}
