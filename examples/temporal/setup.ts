import { join } from 'node:path';
import { sqliteJournal } from 'onrecord/temporal';

/** Where `temporal server start-dev` listens, unless told otherwise. */
export const address = process.env.TEMPORAL_ADDRESS ?? '127.0.0.1:7233';

/** Where the example keeps its files. */
export const folder = process.env.EXAMPLE_FOLDER ?? '.onrecord';

/** The database that workers and clients share. On more than one machine, use `postgresJournal(pool)`. */
export const journal = sqliteJournal(join(folder, 'journal.db'));
