import { isUtf8 } from 'node:buffer';
import type { Handle } from '../sqlite/handle.js';

const REPLACEMENT = '\ufffd';

/** Columns that only go into a listing, which one damaged run must not stop: its previews, and its head's objections. */
const LISTED = new Set(['input', 'output', 'error', 'about', 'lists']);

/**
 * Whether any text that a query gave is not valid UTF-8 on file. The driver reads a bad byte as U+FFFD, which a sound
 * text can hold too. So where that character shows, the query is run again for its bytes.
 */
export function hasDamagedText(
  handle: Handle,
  sql: string,
  values: (string | number | null)[],
  rows: object[],
): boolean {
  const suspects = new Set<string>();
  for (const row of rows) {
    for (const [column, value] of Object.entries(row))
      if (typeof value === 'string' && value.includes(REPLACEMENT) && !LISTED.has(column)) suspects.add(column);
  }
  if (suspects.size === 0 || !/^\s*(SELECT|WITH)\b/.test(sql)) return false;
  const columns = [...suspects].map((column, index) => `CAST("${column}" AS BLOB) AS c${index}`);
  return handle
    .all<Record<string, Uint8Array | null>>(`SELECT ${columns.join()} FROM (${sql})`, values)
    .some((row) => Object.values(row).some((bytes) => bytes && !isUtf8(bytes)));
}
