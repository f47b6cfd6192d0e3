export type { Redact, RedactionRule } from '../redaction/redaction.js';
export { type TraceRunsOptions, traceRuns } from './trace-runs.js';
