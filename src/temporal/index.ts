export type { Journal } from '../journal/journal.js';
export { postgresJournal } from '../journal/postgres-journal.js';
export { sqliteJournal } from '../journal/sqlite-journal.js';
export { DurableClient, type DurableClientOptions } from './client.js';
export type { DurableRun } from './durable-run.js';
export type { StartOptions } from './start.js';
export { createWorker, type DurableWorkerOptions } from './worker.js';
