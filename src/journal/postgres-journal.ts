import { checkKeys } from '../values/check-options.js';
import type { Journal } from './journal.js';
import { type PostgresPool, watched } from './postgres-pool.js';

export type { PostgresPool };

/**
 * Returns a journal in PostgreSQL, for any number of machines. It creates its table on first use, if the table is
 * missing. It handles the pool's `error` events, and replaces connections that stop answering. You end the pool
 * yourself.
 * @param options.table The table's name, with or without a schema. Default `onrecord_journal`.
 * @throws TypeError if `pool` is not a pool, or the name is invalid.
 */
export function postgresJournal(pool: PostgresPool, options: { readonly table?: string } = {}): Journal {
  checkKeys('postgresJournal', options, { table: 1 });
  const { table = 'onrecord_journal' } = options;
  if (typeof pool?.query !== 'function')
    throw new TypeError('postgresJournal takes a pool: postgresJournal(new pg.Pool({ connectionString })).');
  if (!/^([a-z_]\w*\.)?[a-z_]\w*$/i.test(table))
    throw new TypeError(
      `The table's name "${table}" is invalid. Use letters, digits and "_", with an optional schema, as in "app.journal".`,
    );

  const connections = watched(pool);
  let ready: Promise<unknown> | undefined;
  async function query(text: string, values: unknown[]): Promise<readonly unknown[]> {
    // IF NOT EXISTS would need the right to create tables even where this one exists, and fails when two race.
    ready ??= connections
      .query(
        `DO $$ BEGIN
           IF to_regclass('${table}') IS NULL THEN
             PERFORM pg_advisory_xact_lock(hashtext('${table}'));
             CREATE TABLE IF NOT EXISTS ${table} (id text COLLATE "C", position integer, entry text NOT NULL, PRIMARY KEY (id, position));
           END IF;
         END $$`,
      )
      .catch((error: unknown) => {
        ready = undefined;
        throw error;
      });
    await ready;
    return (await connections.query(text, values)).rows;
  }

  return {
    async read(id, from) {
      const rows = await query(`SELECT entry FROM ${table} WHERE id = $1 AND position >= $2 ORDER BY position`, [
        id,
        from,
      ]);
      return rows.map((row) => (row as { entry: string }).entry);
    },
    async append(id, position, entry) {
      const insert = `INSERT INTO ${table} (id, position, entry) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING 1`;
      return (await query(insert, [id, position, entry])).length > 0;
    },
    async delete(id) {
      await query(`DELETE FROM ${table} WHERE id = $1`, [id]);
    },
    async list(prefix) {
      // Only the collation "C" keeps ids with one prefix together, whatever the database's language.
      const select = `SELECT id, entry AS last FROM ${table} WHERE (id, position) IN (
        SELECT id, max(position) FROM ${table} WHERE id COLLATE "C" LIKE $1 GROUP BY id)`;
      return (await query(select, [`${prefix.replace(/[\\%_]/g, '\\$&')}%`])) as { id: string; last: string }[];
    },
  };
}
