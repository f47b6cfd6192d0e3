import { peek } from '../../values/read-safely.js';

const KEY = 'onrecord/outcome';

/** MCP has no word for a call that may have taken effect. This says so, as a result's `_meta` or an error's `data`. */
export const UNKNOWN_MARK: Readonly<Record<string, string>> = { [KEY]: 'unknown' };

/** Whether an MCP result or error carries `UNKNOWN_MARK`. */
export function isMarkedUnknown(answer: unknown): boolean {
  return peek(peek(answer, '_meta') ?? peek(answer, 'data'), KEY) === 'unknown';
}
