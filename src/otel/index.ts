export type { Redact, RedactionRule } from '../store/redaction.js';
export { type TraceRunsOptions, traceRuns } from './trace-runs.js';
