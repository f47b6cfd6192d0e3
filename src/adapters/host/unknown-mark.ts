const KEY = 'onrecord/outcome';

/** MCP has no word for a call that may have taken effect. This says so, as a result's `_meta` or an error's `data`. */
export const UNKNOWN_MARK: Readonly<Record<string, string>> = { [KEY]: 'unknown' };

/** Whether an MCP result or error carries `UNKNOWN_MARK`. */
export function isMarkedUnknown(answer: unknown): boolean {
  const { _meta, data } = Object(answer) as { _meta?: unknown; data?: unknown };
  return Reflect.get(Object(_meta ?? data), KEY) === 'unknown';
}
