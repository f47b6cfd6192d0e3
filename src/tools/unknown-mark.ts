import { peek } from '../values/read-safely.js';

const KEY = 'onrecord/outcome';

/** MCP can't express an unknown outcome, so we put this mark in a result's `_meta` or an error's `data`. */
export const UNKNOWN_MARK: Readonly<Record<string, string>> = { [KEY]: 'unknown' };

/** Whether an MCP result or error carries `UNKNOWN_MARK`. */
export function isMarkedUnknown(answer: unknown): boolean {
  return peek(peek(answer, '_meta') ?? peek(answer, 'data'), KEY) === 'unknown';
}

/**
 * Whether an MCP result with `isError` means an unknown outcome. That is so if it has our mark. It is also so if it has
 * the text that version 1 of the official server sends when one of its tools hit a timeout or a closed connection.
 */
export function isUnknownResult(result: unknown): boolean {
  // OpenAI Agents puts a result's fields on the list of its blocks.
  const { content = result } = Object(result) as { content?: unknown };
  const text: unknown = Array.isArray(content) ? content[0]?.text : content;
  return isMarkedUnknown(result) || (typeof text === 'string' && /^MCP error -3200[01]:/.test(text));
}
