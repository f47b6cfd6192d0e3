// Converts an AI SDK tool to an onrecord tool, so that an `Agent` decodes, checks and records its calls like any other.
import { currentCall } from '../../diagnostics/live/scope.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { copyJson } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import { toPlainJson } from '../../values/plain-json.js';
import { Ended } from '../call/call-request.js';
import { cutOff, returned } from '../call/endings.js';
import { specFrom, toolFrom } from '../define-tool.js';
import { type AnyTool, isTool, specOf, type ToolSpec } from '../spec.js';
import type { Tool, ToolContext, ToolSet } from '../tool.js';
import { isMarkedUnknown } from '../unknown-mark.js';
import {
  type AiSdkFields,
  type AiSdkTool,
  type ExecutionOptions,
  hasReadOnlyHint,
  isAiSdkTool,
} from './ai-sdk-tool.js';
import { contextFor, parametersOf } from './input-schema.js';
import { isProviderRead, providerToolOf } from './provider-tool.js';
import { isAsyncIterable, lastOf, withMcpOutcome, withModelOutput } from './results.js';

/** An agent's tools, as a list or an object. An object can also hold AI SDK tools, each of which is named by its key. */
export type AgentTools<Context = unknown> =
  ToolSet<Context> | Readonly<Record<string, Tool<unknown, unknown, Context> | AiSdkTool>>;

/** The features of an AI SDK tool that an `Agent` does not support, each with its message. */
const UNSUPPORTED: readonly (readonly [(tool: AiSdkFields) => unknown, string])[] = [
  [
    ({ execute }) => typeof execute !== 'function',
    'It has no execute function, and its provider does not run it. Add one. To end the run when the tool is called, also set stopWhen on the agent. To wait for a person, set needsApproval on the tool.',
  ],
  [
    ({ description }) => typeof description === 'function',
    'Its description is a function. Give it text. To change the description between steps, return a new tool from prepareStep.',
  ],
  [
    ({ deferLoading }) => deferLoading,
    'It has deferLoading. Remove that, and offer the tool from prepareStep when it is needed.',
  ],
  [
    (tool) => tool.experimental_toolCaller?.type === 'local',
    "It calls other tools through the AI SDK's own loop. Use it there, under withRecord from onrecord/ai-sdk.",
  ],
];

async function optionsFor({ contextSchema }: AiSdkFields, call: ToolContext): Promise<ExecutionOptions> {
  const log = currentCall()?.run.log;
  const asked = log?.completions.at(-1)?.value;
  let messages: unknown[] | undefined;
  const context = contextSchema ? await contextFor(contextSchema, call.context) : call.context;
  return {
    toolCallId: call.toolCallId,
    abortSignal: call.signal,
    context,
    experimental_context: context,
    // Few tools read them, and a copy for each call would make a long run quadratic.
    get messages(): unknown[] {
      if (messages) return messages;
      const input = log?.head.inputMessages ?? [];
      // A call that is resumed was asked for by the last reply of the input.
      const sent =
        asked?.requestMessages ??
        input.slice(
          0,
          input.findLastIndex(({ role }) => role === 'assistant'),
        );
      messages = copyJson(sent.filter(({ role }) => role !== 'system'));
      return messages;
    },
  };
}

async function resultOf(tool: AiSdkFields, input: Arguments, call: ToolContext): Promise<unknown> {
  const options = await optionsFor(tool, call);
  await tool.onInputStart?.(options);
  await tool.onInputDelta?.({ ...options, inputTextDelta: currentCall()?.rawArguments ?? '' });
  await tool.onInputAvailable?.({ ...options, input });
  call.signal.throwIfAborted();
  const running = tool.execute?.(input, options);
  if (!isAsyncIterable(running)) return running;
  let done = 0;
  return lastOf(running, () => {
    call.signal.throwIfAborted();
    call.progress?.({ done: ++done });
  });
}

function executeFor(tool: AiSdkFields): ToolSpec['execute'] {
  return async (input, call) => {
    const output = await resultOf(tool, input, call).catch((error: unknown) => {
      if (!isMarkedUnknown(error)) throw error;
      return new Ended(cutOff('got no answer from its server', error, hasReadOnlyHint(tool)));
    });
    if (output instanceof Ended) return output;
    const end = returned(output);
    if (end.outcome !== 'succeeded') return output;
    const toModelOutput = (): unknown => tool.toModelOutput?.({ toolCallId: call.toolCallId, input, output });
    return new Ended(withMcpOutcome(tool.toModelOutput ? await withModelOutput(end, toModelOutput) : end));
  };
}

/** The tool's `needsApproval`. A tool from `toAiSdkTools` has its own rule too, and a call waits if either rule says so. */
function approvalFor(tool: AiSdkFields, own?: ToolSpec['needsApproval']): ToolSpec['needsApproval'] {
  const rule = tool.needsApproval;
  if (typeof rule !== 'function' || own === true) return rule ? true : own;
  return async (input, call) =>
    Boolean(await rule.call(tool, input, await optionsFor(tool, call))) ||
    (own ? (await own(input, call)) !== false : false);
}

function specFor(name: string, tool: AiSdkFields): ToolSpec {
  if (isTool(tool)) {
    const own = specOf(tool);
    const lineage = name === own.name ? own.lineage : [...(own.lineage ?? []), new Set<string>()];
    return { ...own, name, lineage, needsApproval: approvalFor(tool, own.needsApproval) };
  }
  const provider = tool.type === 'provider' ? providerToolOf(tool) : undefined;
  if (provider?.runs)
    return { ...specFrom({ name, readOnly: isProviderRead(provider.id), execute: () => {} }), provider };
  const unsupported = UNSUPPORTED.find(([has]) => has(tool));
  if (unsupported) throw new TypeError(unsupported[1]);
  const { description, strict, providerOptions, inputExamples } = tool;
  const spec = specFrom<Arguments, unknown>({
    name,
    description: description as string | undefined,
    parameters: parametersOf(tool.inputSchema),
    // The model has learned such a tool from its provider, and may send keys that the package does not list.
    unknownKeys: provider && 'ignore',
    strict,
    readOnly: hasReadOnlyHint(tool) || undefined,
    needsApproval: approvalFor(tool),
    execute: executeFor(tool),
  });
  const passedOn = toPlainJson({ providerOptions, inputExamples }) as ToolSpec['passedOn'];
  return { ...spec, provider, passedOn };
}

/** What was made of a tool, under each name, while it had these fields. */
interface Converted {
  readonly fields: readonly unknown[];
  readonly byName: Map<string, AnyTool>;
}

/** `prepareStep` offers the same tools again and again, and must get the same back. */
const converted = new WeakMap<object, Converted>();

function fromAiSdk(name: string, tool: AiSdkFields): AnyTool {
  const fields: unknown[] = Object.values(tool);
  const known = converted.get(tool);
  // The AI SDK's tools can be changed in place, as by giving one from an MCP client a `needsApproval`.
  const unchanged = known?.fields.length === fields.length && known.fields.every((field, at) => field === fields[at]);
  const byName = unchanged ? known.byName : new Map<string, AnyTool>();
  try {
    if (!byName.has(name)) converted.set(tool, { fields, byName: byName.set(name, toolFrom(specFor(name, tool))) });
  } catch (cause) {
    throw new TypeError(`An Agent can't take the AI SDK tool "${name}". ${messageOf(cause)}`, { cause });
  }
  return byName.get(name) as AnyTool;
}

/**
 * An agent's tools, with each AI SDK tool converted to an onrecord tool.
 * @throws TypeError for an AI SDK tool that has no name, or that uses a feature which an agent does not support.
 */
export function ownTools(tools: AgentTools<never>): ToolSet<never> {
  const given: readonly unknown[] = Object.values(tools);
  if (!given.some(isAiSdkTool)) return tools as ToolSet<never>;
  if (Array.isArray(tools)) {
    const fix = 'Give the tools as a record, whose keys name them: tools: { weather, lookUp }.';
    throw new TypeError(`tools[${given.findIndex(isAiSdkTool)}] is an AI SDK tool, which has no name. ${fix}`);
  }
  const entries = Object.entries(tools).map(([key, tool]) => [key, isAiSdkTool(tool) ? fromAiSdk(key, tool) : tool]);
  return Object.fromEntries(entries);
}
