// Each run of a chat has the whole chat so far as its input. To avoid storing it repeatedly, a long list of messages is
// kept as a tree of pieces. Each piece is stored once, under the hash of its content, and a leaf is one message.
//
// Branches end where the hashes say, not at fixed positions. So two lists that differ in a few messages share all but a
// few branches. No run owns a piece or depends on another run: a piece stays as long as any run uses it.
import { hash } from 'node:crypto';
import type { Database } from './database.js';
import { listOf, type Sql, sql } from './sql.js';

/** A message, or a part of a list. */
export type Piece = { readonly digest: string; readonly size: number } & (
  | { readonly item: object }
  | { readonly pieces: readonly Piece[] }
);

/** The pieces that have been read, by digest: a leaf's item, or the digests of a branch's pieces. */
export type KnownPieces = Map<string, { readonly item: object } | { readonly digests: readonly string[] }>;

// Lists are keyed by the sequence of their completion. These negative numbers key the lists of the run itself.
/** Its input. */
export const INPUT = -1;
/** The last user message of a shared input, for a search to find. */
export const ASKED = -2;
/** See history.ts. */
export const HISTORY = -3;

/** A list with less JSON than this stays in its row. */
const MIN_SHARED_SIZE = 2000;

// Lists share pieces only if every release cuts them alike. One piece in 8 ends a branch.
const ENDS_BRANCH = /^[A-H]/;
const [MIN_BRANCH, MAX_BRANCH] = [2, 64];

const LISTED = '(SELECT value FROM json_each(?))';
const UNUSED = `NOT EXISTS (SELECT 1 FROM piece_uses WHERE piece = id)
  AND NOT EXISTS (SELECT 1 FROM piece_links WHERE child = id)`;

/** A record's messages never change, and each run is written at least twice. */
const leaves = new WeakMap<object, Piece>();

const digestOf = (text: string): string => hash('sha256', text, 'base64url');

const branchDigestOf = (digests: readonly string[]): string => digestOf(`branch ${digests.join()}`);

function leafOf(item: object): Piece {
  let leaf = leaves.get(item);
  if (!leaf) {
    const json = JSON.stringify(item);
    leaf = { digest: digestOf(json), size: json.length, item };
    leaves.set(item, leaf);
  }
  return leaf;
}

function branchOf(pieces: readonly Piece[]): Piece {
  const size = pieces.reduce((sum, piece) => sum + piece.size, 0);
  return { digest: branchDigestOf(pieces.map(({ digest }) => digest)), size, pieces };
}

function treeAbove(level: readonly Piece[]): Piece | undefined {
  if (level.length <= 1) return level[0];
  const above: Piece[] = [];
  let start = 0;
  for (const [index, { digest }] of level.entries()) {
    const length = index + 1 - start;
    if (index + 1 < level.length && length < MAX_BRANCH && (length < MIN_BRANCH || !ENDS_BRANCH.test(digest))) continue;
    above.push(branchOf(level.slice(start, index + 1)));
    start = index + 1;
  }
  return treeAbove(above);
}

/** A list as a tree. Undefined if it is empty. */
export function treeOf(items: readonly object[]): Piece | undefined {
  return treeAbove(items.map(leafOf));
}

/** A list of redacted messages as a tree. Undefined if it is too short to be worth sharing. */
export function sharedList(items: readonly object[]): Piece | undefined {
  const tree = treeOf(items);
  return tree && tree.size >= MIN_SHARED_SIZE ? tree : undefined;
}

function putMissing(db: Database, pieces: readonly Piece[]): void {
  const digestsOf = (some: readonly Piece[]): string => JSON.stringify(some.map(({ digest }) => digest));
  const onFile = db.all<{ digest: string }>(`SELECT digest FROM pieces WHERE digest IN ${LISTED}`, digestsOf(pieces));
  for (const piece of pieces.filter(({ digest }) => !onFile.some((row) => row.digest === digest))) {
    if ('pieces' in piece) putMissing(db, piece.pieces);
    const json = 'item' in piece ? JSON.stringify(piece.item) : null;
    const added = db.run('INSERT OR IGNORE INTO pieces (digest, json) VALUES (?, ?)', piece.digest, json);
    if (added === 0 || 'item' in piece) continue;
    db.run(
      `INSERT INTO piece_links (parent, position, child)
       SELECT (SELECT id FROM pieces WHERE digest = ?), key, pieces.id FROM json_each(?) CROSS JOIN pieces ON digest = value`,
      piece.digest,
      digestsOf(piece.pieces),
    );
  }
}

/** The top piece of the list that a run's input or request uses. */
export function listUsedBy(db: Database, run: number, sequence: number): { id: number; digest: string } | undefined {
  const query = 'SELECT id, digest FROM piece_uses JOIN pieces ON id = piece WHERE run = ? AND sequence = ?';
  return db.all<{ id: number; digest: string }>(query, run, sequence)[0];
}

/** Sets the list that a run's input or request uses, replacing any earlier list. The caller opens the transaction. */
export function putList(db: Database, run: number, sequence: number, list: Piece | undefined): void {
  const before = listUsedBy(db, run, sequence);
  if (before?.digest === list?.digest) return;
  if (before) db.run('DELETE FROM piece_uses WHERE run = ? AND sequence = ?', run, sequence);
  if (list) {
    putMissing(db, [list]);
    const use = 'INSERT INTO piece_uses (run, sequence, piece) SELECT ?, ?, id FROM pieces WHERE digest = ?';
    db.run(use, run, sequence, list.digest);
  }
  if (before) releasePieces(db, [before]);
}

/** Deletes each of these pieces that is no longer used, and then any of its children that become unused. */
export function releasePieces(db: Database, pieces: readonly { readonly id: number }[]): void {
  const idsOf = (rows: typeof pieces): string => JSON.stringify(rows.map(({ id }) => id));
  for (let level = pieces; level.length > 0; ) {
    const unused = idsOf(db.all(`SELECT id FROM pieces WHERE id IN ${LISTED} AND ${UNUSED}`, idsOf(level)));
    level = db.all(`SELECT DISTINCT child AS id FROM piece_links WHERE parent IN ${LISTED}`, unused);
    db.run(`DELETE FROM piece_links WHERE parent IN ${LISTED}`, unused);
    db.run(`DELETE FROM pieces WHERE id IN ${LISTED}`, unused);
  }
}

/** Unused pieces. They are left when a process of the first release, which does not know about pieces, deletes runs. */
export function strayPieces(db: Database): { readonly id: number }[] {
  return db.all(`SELECT id FROM pieces WHERE ${UNUSED}`);
}

function readPieces(db: Database, digests: readonly string[], known: KnownPieces): void {
  const wanted = [...new Set(digests)].filter((digest) => !known.has(digest));
  if (wanted.length === 0) return;
  const rows = db.all<{ digest: string; json: string | null; below: string | null }>(
    ...sql`SELECT digest, json, iif(json IS NULL, (SELECT group_concat(each.digest ORDER BY position)
        FROM piece_links CROSS JOIN pieces each ON each.id = child WHERE parent = pieces.id), NULL) AS below
      FROM pieces WHERE digest IN ${listOf(wanted)}`,
  );
  const read = rows.map(({ digest, json, below }) => ({ digest, json, digests: below?.split(',') ?? [] }));
  const sound = read.filter(
    (row) => row.digest === (row.json === null ? branchDigestOf(row.digests) : digestOf(row.json)),
  );
  if (sound.length < wanted.length) throw new Error('its stored messages are missing or do not match their checksums');
  readPieces(
    db,
    read.flatMap((row) => row.digests),
    known,
  );
  for (const { digest, json, digests } of read)
    known.set(digest, json === null ? { digests } : { item: JSON.parse(json) });
}

/**
 * The list that has this digest.
 * @param known Lets the lists of one chat share their items, so that each is read once.
 * @throws Error if what is on file is not exactly that list.
 */
export function readList<Item>(db: Database, digest: string, known: KnownPieces = new Map()): Item[] {
  readPieces(db, [digest], known);
  const items: object[] = [];
  const add = (next: string): void => {
    const piece = known.get(next);
    if (piece && 'item' in piece) items.push(piece.item);
    else piece?.digests.forEach(add);
  };
  add(digest);
  return items as Item[];
}

/** The SQL that selects the `run` and the `sequence` of each list that has a piece for which `condition` holds. */
export function runsUsing(condition: Sql): Sql {
  return sql`WITH RECURSIVE holding (piece) AS (
      SELECT id FROM pieces WHERE ${condition} UNION SELECT parent FROM holding JOIN piece_links ON child = piece
    )
    SELECT run, sequence FROM holding JOIN piece_uses USING (piece)`;
}

/** The SQL that selects each top-level run whose tree uses a message for which `condition`, on `json`, holds. */
export function rootsUsing(condition: Sql): Sql {
  return sql`SELECT root FROM (${runsUsing(condition)}) JOIN runs part ON part.id = run WHERE sequence <> ${HISTORY}`;
}
