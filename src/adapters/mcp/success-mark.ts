import type { CallToolResult } from '@modelcontextprotocol/client';
import { isDataObject } from '../../arguments/json/exact-json.js';

const KEY = 'onrecord/succeeded';

/** Goes in the `_meta` of a success that has to be sent with `isError`, and whose first block says why. */
export function successMark(structuredContent: unknown): Record<string, unknown> {
  return { [KEY]: { structuredContent } };
}

/** The success that a result with `successMark` stands for. Any other result stays as it is. */
export function withSuccessRestored(result: CallToolResult): CallToolResult {
  const mark = result._meta?.[KEY];
  if (!result.isError || !isDataObject(mark)) return result;
  return { content: result.content.slice(1), structuredContent: mark.structuredContent };
}
