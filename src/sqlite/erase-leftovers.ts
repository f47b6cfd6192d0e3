// `secure_delete` overwrites a row where it lies. But SQLite moves rows from page to page as a table changes, and leaves
// the old copy in the unused middle of the page, where it outlives the row. `VACUUM` would remove those too, but it
// writes the whole file twice. The layout of a page is at https://www.sqlite.org/fileformat2.html#b_tree_pages.
import { fdatasyncSync, readSync, writeSync } from 'node:fs';
import { sqliteError } from './errors.js';
import type { Handle } from './handle.js';

const INTERIOR_TYPES = [2, 5];
const LEAF_TYPES = [10, 13];

/** The unused middle of a page of a table or an index, and the pages below it. Undefined if it is no such page. */
function layoutOf(page: Buffer): { start: number; end: number; children: number[] } | undefined {
  const isInterior = INTERIOR_TYPES.includes(page.readUInt8(0));
  if (!isInterior && !LEAF_TYPES.includes(page.readUInt8(0))) return undefined;
  const pointers = isInterior ? 12 : 8;
  const start = pointers + 2 * page.readUInt16BE(3);
  const end = page.readUInt16BE(5) || 65_536;
  if (start > end || end > page.length) return undefined;
  const children = isInterior ? [page.readUInt32BE(8)] : [];
  for (let at = pointers; at < start; at += 2) {
    const cell = page.readUInt16BE(at);
    if (cell < end || cell > page.length - 4) return undefined;
    if (isInterior) children.push(page.readUInt32BE(cell));
  }
  return { start, end, children };
}

/**
 * Overwrites the unused space in the pages of a table and its indexes, through the file's descriptor. It changes no byte
 * that SQLite reads, so a crash halfway does no harm. Call it in a write transaction, with the log empty.
 */
export function eraseLeftovers(handle: Handle, fd: number, table: string): void {
  const size = Number(handle.value('PRAGMA page_size'));
  const [page, zeros] = [Buffer.alloc(size), Buffer.alloc(size)];
  const roots = handle.all<{ rootpage: number }>(
    'SELECT rootpage FROM file.sqlite_schema WHERE tbl_name = ? AND rootpage > 0',
    [table],
  );
  const numbers = new Set(roots.map(({ rootpage }) => rootpage));
  for (const number of numbers) {
    const position = (number - 1) * size;
    const layout = number > 1 && readSync(fd, page, 0, size, position) === size && layoutOf(page);
    if (!layout) throw sqliteError('SQLITE_CORRUPT', `page ${number} is malformed`);
    const { start, end, children } = layout;
    if (page.compare(zeros, start, end, start, end) !== 0) writeSync(fd, zeros, start, end - start, position + start);
    for (const child of children) numbers.add(child);
  }
  fdatasyncSync(fd);
  // A connection that has the old pages cached would write them back. A commit makes the others drop theirs.
  handle.exec(`PRAGMA shrink_memory; PRAGMA user_version = ${handle.value('PRAGMA user_version')}`);
}
