export type { Redact, RedactionRule } from '../redaction/redaction.js';
export type { ToolStatsQuery } from './calls.js';
export type { RunQuery, RunSummary } from './query.js';
export { type OpenStoreOptions, openStore, type RunStore, type StoreRunsOptions, storeRuns } from './store.js';
export { StoreError, type StoreErrorCode } from './store-error.js';
export type { ToolStats, ToolStatsReason } from './tool-stats.js';
