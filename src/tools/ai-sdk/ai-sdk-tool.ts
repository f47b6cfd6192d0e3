// Structural types for the AI SDK's tools. The core does not import `ai`, so the tools of any release fit.
import type { ProviderOptions } from '../../diagnostics/record/messages.js';
import { peek } from '../../values/read-safely.js';
import { isAiSdkSchema } from './input-schema.js';

/** A tool from the AI SDK's `tool()` or `dynamicTool()`, from its MCP client, or from a provider package. */
export interface AiSdkTool {
  readonly inputSchema: object;
  readonly description?: unknown;
  readonly execute?: unknown;
  readonly needsApproval?: unknown;
  /** Keeps one of our own tools, which needs another context, from passing for one of these. */
  readonly invoke?: never;
}

/** What the AI SDK gives a tool's function and its hooks. */
export interface ExecutionOptions {
  readonly toolCallId: string;
  readonly messages: unknown[];
  readonly abortSignal: AbortSignal;
  readonly context: unknown;
  /** The name that ai 6 has for `context`. */
  readonly experimental_context: unknown;
}

/** All that we read of an AI SDK tool. */
export interface AiSdkFields {
  readonly type?: string;
  readonly description?: unknown;
  readonly inputSchema: object;
  readonly contextSchema?: object;
  readonly strict?: boolean;
  readonly providerOptions?: ProviderOptions;
  readonly inputExamples?: readonly { readonly input: unknown }[];
  readonly deferLoading?: boolean;
  readonly experimental_toolCaller?: { readonly type: string };
  readonly needsApproval?: boolean | ((input: unknown, options: ExecutionOptions) => unknown);
  readonly id?: string;
  readonly args?: Readonly<Record<string, unknown>>;
  readonly isProviderExecuted?: boolean;
  readonly supportsDeferredResults?: boolean;
  execute?(input: unknown, options: ExecutionOptions): unknown;
  toModelOutput?(result: { toolCallId: string; input: unknown; output: unknown }): unknown;
  onInputStart?(options: ExecutionOptions): unknown;
  onInputDelta?(options: ExecutionOptions & { inputTextDelta: string }): unknown;
  onInputAvailable?(options: ExecutionOptions & { input: unknown }): unknown;
}

/** Whether a value is an AI SDK tool. One that `toAiSdkTools` made is, and one of our own is not. */
export function isAiSdkTool(value: unknown): value is AiSdkFields {
  return peek(value, 'invoke') === undefined && isAiSdkSchema(peek(value, 'inputSchema'));
}

/** Whether an MCP server has marked a tool as one that only reads. The AI SDK and LangChain both keep that in `metadata`. */
export function hasReadOnlyHint(hostTool: object): boolean {
  const { metadata } = hostTool as { metadata?: { annotations?: { readOnlyHint?: unknown } } };
  return metadata?.annotations?.readOnlyHint === true;
}
