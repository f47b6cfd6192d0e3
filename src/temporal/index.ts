export { DurableClient, type DurableClientOptions } from './client.js';
export type { DurableRun } from './durable-run.js';
export type { Journal } from './journal.js';
export { postgresJournal } from './postgres-journal.js';
export { sqliteJournal } from './sqlite-journal.js';
export type { StartOptions } from './start.js';
export { createWorker, type DurableWorkerOptions } from './worker.js';
