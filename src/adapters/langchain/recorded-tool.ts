import { toJsonSchema } from '@langchain/core/utils/json_schema';
import { isGraphBubbleUp } from '@langchain/langgraph';
import {
  DynamicStructuredTool,
  type StructuredTool,
  type ToolCallHandler,
  type ToolCallRequest,
  ToolInvocationError,
  ToolMessage,
} from 'langchain';
import type { Decoder } from '../../arguments/decoder.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import type { CallResult } from '../../tools/call/call-request.js';
import type { ToolSpec } from '../../tools/spec.js';
import { isUnknownResult } from '../../tools/unknown-mark.js';
import { toPlainJson } from '../../values/plain-json.js';
import { type HostCall, suspended } from '../host/host-approvals.js';
import type { HostRun } from '../host/host-run.js';
import { decoderCache, jsonDecoder, nativeSpec, ownSpecOf } from '../host/host-tools.js';
import { thrownText } from '../host/host-values.js';
import type { HostOptions } from '../host/options.js';
import { configured } from '../host/tool-settings.js';
import { askingByInterrupt } from './interrupts.js';
import { textOf } from './messages.js';
import { toolMessageOf } from './own-tools.js';
import { onRawResult } from './raw-result.js';

type Output = Awaited<ReturnType<ToolCallHandler>>;

const cached = decoderCache<Decoder<Arguments>>();

/** Whether LangChain runs a tool, and not the provider. */
export function isClientTool(tool: unknown): tool is StructuredTool {
  return typeof Reflect.get(Object(tool), 'invoke') === 'function';
}

/** The spec of a tool, ours or LangChain's, with all its checks. */
export function specFor(tool: StructuredTool, options: HostOptions): ToolSpec {
  const { name, schema } = tool;
  const decoder = (): Decoder<Arguments> =>
    cached(tool, options, () => jsonDecoder(name, () => toJsonSchema(schema), options));
  return configured(ownSpecOf(tool, options) ?? nativeSpec(name, decoder()), name, tool, options);
}

/** Tells a run's checks of these tools. */
export function offerTools(hostRun: HostRun, tools: readonly unknown[]): void {
  hostRun.offer(
    tools.filter(isClientTool).map((tool) => [tool.name, tool]),
    ({ schema }) => toJsonSchema(schema),
  );
}

/** A request's call, as every host's is put. */
export function callOf({ toolCall }: ToolCallRequest): HostCall {
  return { id: toolCall.id ?? '', toolName: toolCall.name, input: toolCall.args };
}

/** Calls one of our tools, inside a tool of LangChain's so that its tracers and streams see the call. */
export async function callOwn(
  hostRun: HostRun,
  spec: ToolSpec,
  request: ToolCallRequest,
  handler: ToolCallHandler,
): Promise<Output> {
  const call = callOf(request);
  let interruption: unknown;
  const ask = askingByInterrupt(hostRun, call, (thrown) => {
    interruption = thrown;
  });
  const amend = (end: CallEnd): CallResult => {
    if (!isGraphBubbleUp(end.error)) return end;
    interruption = end.error;
    return suspended(end);
  };
  const func = async (): Promise<ToolMessage> => {
    const end = await hostRun.call(spec, call, { signal: request.runtime.signal, ask, amend });
    if (end.paused) throw interruption;
    return toolMessageOf(call, end);
  };
  const tool: StructuredTool = new DynamicStructuredTool({
    name: spec.name,
    description: spec.description ?? '',
    schema: { type: 'object' as const },
    func,
  });
  return handler({ ...request, tool });
}

/** What LangChain tells the model of a tool's error, as long as no middleware wraps tool calls. */
function wordsFor(error: unknown): string {
  return ToolInvocationError.isInstance(error) ? error.message : `${thrownText(error)}\n Please fix your mistakes.`;
}

/** LangChain's MCP tools keep a result's `_meta` among the message's artifacts. */
function outcomeOfError({ content, artifact }: ToolMessage): 'failed' | 'unknown' {
  const meta: unknown = Array.isArray(artifact) ? artifact.find((each) => each?.type === 'mcp_meta')?.data : undefined;
  return isUnknownResult({ content, _meta: meta }) ? 'unknown' : 'failed';
}

/**
 * Calls one of LangChain's tools, which parses the arguments again by its own schema.
 * @param rethrow The user has middleware that wraps tool calls, and so is used to getting what a tool throws.
 */
export async function callNative(
  hostRun: HostRun,
  spec: ToolSpec,
  request: ToolCallRequest,
  handler: ToolCallHandler,
  rethrow: boolean,
): Promise<Output> {
  const call = callOf(request);
  let output: Output | undefined;
  let ran = false;
  const execute = async (args: Arguments): Promise<unknown> => {
    const raw: unknown[] = [];
    ran = true;
    onRawResult(request.tool as StructuredTool, (result) => raw.push(result));
    output = await handler({ ...request, toolCall: { ...request.toolCall, args: toPlainJson(args) as Arguments } });
    if (raw.length > 0) return raw[0];
    return ToolMessage.isInstance(output) ? output.content : output;
  };
  const trueEnd = (end: CallEnd): CallResult => {
    const { outcome, error } = end;
    if (isGraphBubbleUp(error)) return suspended(end);
    if (ToolInvocationError.isInstance(error))
      return { ...end, outcome: 'refused', refusal: 'arguments', resultText: wordsFor(error) };
    if (outcome === 'failed' && output === undefined) return { ...end, resultText: wordsFor(error) };
    const message = messageIn(output, call.id);
    if (outcome !== 'succeeded' || !message) return end;
    const resultText = textOf(message);
    return message.status === 'error'
      ? { ...end, outcome: outcomeOfError(message), errorMessage: resultText, resultText }
      : { ...end, resultText };
  };
  let interruption: unknown;
  const ask = askingByInterrupt(hostRun, call, (thrown) => {
    interruption = thrown;
  });
  const end = await hostRun.call(spec, call, { signal: request.runtime.signal, ask, execute, amend: trueEnd });
  if (interruption) throw interruption;
  const threw = ran && output === undefined;
  const wasAborted = end.outcome === 'unknown' && request.runtime.signal?.aborted;
  if (threw && (end.paused || rethrow || wasAborted)) throw end.error;
  if (output === undefined) return toolMessageOf(call, end);
  const message = messageIn(output, call.id);
  if (message && end.outcome !== 'succeeded' && message.status !== 'error') {
    const failure = { status: 'error', content: end.resultText };
    Object.assign(message, failure);
    Object.assign(message.lc_kwargs, failure);
  } else if (message && end.note) {
    const { note } = end;
    const { content } = message;
    message.content = typeof content === 'string' ? note + content : [{ type: 'text', text: note }, ...content];
    message.lc_kwargs.content = message.content;
  }
  return output;
}

/** The answer to a call: what its tool gave, or the message inside the command that it gave. */
function messageIn(output: Output | undefined, id: string): ToolMessage | undefined {
  const messages: unknown = ToolMessage.isInstance(output) ? output : Reflect.get(Object(output?.update), 'messages');
  return [messages]
    .flat()
    .find((message): message is ToolMessage => ToolMessage.isInstance(message) && message.tool_call_id === id);
}
