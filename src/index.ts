export { Temporal } from 'temporal-polyfill';
export { Agent, type AsToolOptions } from './agent/agent.js';
export type { Budget } from './agent/budget.js';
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
export { RunError } from './agent/run-error.js';
export { ArgumentError, type ArgumentIssue, type ArgumentIssueCode } from './arguments/argument-error.js';
export { Decimal } from './arguments/decimal.js';
export type { Coercion, CoercionKind, Infer, Limits, Schema } from './arguments/decoder.js';
export { type ExactJson, JsonNumber } from './arguments/exact-json.js';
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
export type { JsonSchema, JsonValue } from './arguments/json-schema.js';
export { parseJson } from './arguments/parse-json.js';
export { isArgumentSupplied } from './arguments/scalar-readers.js';
export { type OptionalShape, type Shape, shape } from './arguments/shape.js';
export type { ShapeOptions } from './arguments/shape-options.js';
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
} from './arguments/types.js';
export {
  attachMetric,
  captureDiagnostics,
  type DiagnosticsCapture,
  type InFlightDiagnostics,
  inFlightDiagnostics,
  recordRun,
} from './diagnostics/access.js';
export type { CompletionBuilder, RecordRunOptions, RunBuilder, ToolCallBuilder } from './diagnostics/builder.js';
export type { RunEvent, RunObserver } from './diagnostics/events.js';
export type { InputMessage, Message } from './diagnostics/messages.js';
export { observeRuns } from './diagnostics/observers.js';
export type {
  ChatCompletionDiagnostics,
  PendingApproval,
  RunDiagnostics,
  RunStatus,
  ToolCallDiagnostics,
  ToolOutcome,
} from './diagnostics/record.js';
export { reviveDiagnostics, type SavedRun } from './diagnostics/revive.js';
export type { TokenUsage } from './diagnostics/tokens.js';
export { toMarkdown } from './diagnostics/transcript.js';
export { Unstorable } from './diagnostics/value-json.js';
export type { ApprovalDecision, Approver } from './tools/approval.js';
export { type CallsToOptions, type CallTo, callsTo } from './tools/calls-to.js';
export { limitRepeats, requireKnownValue, requireSuccess } from './tools/checks.js';
export { type ToolContent, toolContent } from './tools/content.js';
export { tool } from './tools/define-tool.js';
export { type Failure, fail, isFailure } from './tools/failure.js';
export type { ToolReference } from './tools/names.js';
export { ToolRefusedError } from './tools/refused-error.js';
export type { Check, Tool, ToolContext, ToolOptions, ToolSet, Verdict } from './tools/tool.js';
