export { Temporal } from 'temporal-polyfill';
export { Agent, type AsToolOptions } from './agent/agent.js';
export type { RunErrorReason } from './agent/loop.js';
export type { LanguageModel, ModelSettings } from './agent/model/language-model.js';
export type {
  AgentOptions,
  AgentStream,
  AnswerCheck,
  RunInput,
  RunOptions,
  RunResult,
  StepChanges,
  StepInfo,
  StreamOptions,
} from './agent/options.js';
export type { Budget } from './agent/run/budget.js';
export { RunError } from './agent/run-error.js';
export { ArgumentError, type ArgumentIssue, type ArgumentIssueCode } from './arguments/argument-error.js';
export type { Coercion, CoercionKind, Infer, Limits, Schema } from './arguments/decoder.js';
export {
  getBooleanArgument,
  getByteArgument,
  getDateTimeArgument,
  getDateTimeOffsetArgument,
  getDecimalArgument,
  getDoubleArgument,
  getGuidArgument,
  getInt16Argument,
  getInt32Argument,
  getInt64Argument,
  getSByteArgument,
  getSingleArgument,
  getStringArgument,
  getTimeSpanArgument,
  getUInt16Argument,
  getUInt32Argument,
  getUInt64Argument,
} from './arguments/extractors.js';
export { type ExactJson, JsonNumber } from './arguments/json/exact-json.js';
export { parseJson } from './arguments/json/parse-json.js';
export { isArgumentSupplied } from './arguments/readers/scalar-readers.js';
export type { JsonSchema } from './arguments/schemas/json-schema.js';
export type {
  Byte,
  DateTimeOffset,
  Double,
  Guid,
  Int,
  Int16,
  Int32,
  Int64,
  SByte,
  Single,
  TimeSpan,
  UInt16,
  UInt32,
  UInt64,
} from './arguments/shapes/marker-types.js';
export { type OptionalShape, type Shape, shape } from './arguments/shapes/shape.js';
export type { ShapeOptions } from './arguments/shapes/shape-options.js';
export { requireEvidence } from './checks/claims/require-evidence.js';
export { limitRepeats } from './checks/limit-repeats.js';
export { requireKnownValue } from './checks/require-known-value.js';
export { requireSuccess } from './checks/require-success.js';
export { requireSource } from './checks/sources/require-source.js';
export { sourceOf } from './checks/sources/source-of.js';
export { compactRecord } from './diagnostics/json/compact-record.js';
export { reviveDiagnostics, reviveHistory, type SavedRun } from './diagnostics/json/revive-record.js';
export {
  attachMetric,
  captureDiagnostics,
  type DiagnosticsCapture,
  type InFlightDiagnostics,
  inFlightDiagnostics,
  recordRun,
} from './diagnostics/live/access.js';
export type { CompletionBuilder, RecordRunOptions, RunBuilder, ToolCallBuilder } from './diagnostics/live/builder.js';
export type { RunEvent, RunObserver, ToolProgress } from './diagnostics/live/events.js';
export { observeRuns } from './diagnostics/live/observers.js';
export type { Prices } from './diagnostics/live/prices.js';
export type { InputMessage, Message } from './diagnostics/record/messages.js';
export type { TokenUsage } from './diagnostics/record/tokens.js';
export type {
  ChatCompletionDiagnostics,
  CompletionWarning,
  PendingApproval,
  RunDiagnostics,
  RunStatus,
  ToolCallDiagnostics,
  ToolOutcome,
  ValueSource,
} from './diagnostics/record/types.js';
export { toMarkdown } from './diagnostics/transcript.js';
export type { ApprovalDecision, Approver } from './tools/call/approval.js';
export { type CallsToOptions, type CallTo, callsTo } from './tools/calls-to.js';
export { type ToolContent, toolContent } from './tools/content.js';
export { tool } from './tools/define-tool.js';
export { type Failure, fail, isFailure } from './tools/failure.js';
export { ToolRefusedError } from './tools/refused-error.js';
export type { Check, Tool, ToolContext, ToolOptions, ToolSet, Verdict } from './tools/tool.js';
export type { ToolReference } from './tools/tool-reference.js';
export { Decimal } from './values/decimal.js';
export type { JsonValue } from './values/json-value.js';
export { Unstorable } from './values/saved-value.js';
