import type { CallToolResult } from '@modelcontextprotocol/client';
import { isDataObject } from '../../arguments/json/exact-json.js';

const KEY = 'onrecord/succeeded';

/** Goes in the `_meta` of a success that has to be sent with `isError`, and whose first block says why. */
export function successMark(structuredContent: unknown): Record<string, unknown> {
  return { [KEY]: { structuredContent } };
}

/** Turns a result with `successMark` back into the original success. Any other result is returned unchanged. */
export function withSuccessRestored(result: CallToolResult): CallToolResult {
  const mark = result._meta?.[KEY];
  if (!result.isError || !isDataObject(mark)) return result;
  return { content: result.content.slice(1), structuredContent: mark.structuredContent };
}
