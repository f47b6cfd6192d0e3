import { isUtf8 } from 'node:buffer';
import type { Handle } from '../sqlite/handle.js';

const REPLACEMENT = '\ufffd';

/**
 * Columns that are used only in listings: previews, and a head's objections. Damage in them must not fail a listing.
 */
const LISTED = new Set(['input', 'output', 'error', 'about', 'lists']);

/**
 * Whether any text in these rows is invalid UTF-8 in the file. The driver reads a bad byte as U+FFFD, but valid text
 * can contain that character too. So when it appears, the query is run again to get the raw bytes.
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
