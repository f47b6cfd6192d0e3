import type { FunctionTool, RunContext } from '@openai/agents';
import { offerTools } from '../../agent/dialects/offer.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { ToolOutputPart } from '../../diagnostics/record/messages.js';
import { outputOf } from '../../tools/call/endings.js';
import { type AnyTool, SPEC, specOf, toolsByName } from '../../tools/spec.js';
import type { ToolSet } from '../../tools/tool.js';
import { currentHostRun } from '../host/host-run.js';
import { failWithoutRecord, needsApproval } from '../host/host-tools.js';

function structuredOutput(part: ToolOutputPart): object {
  if (part.type === 'text') return part;
  const { mediaType } = part;
  const content = part.type === 'file-url' ? { url: part.url } : { data: part.data.data, mediaType };
  if (mediaType?.startsWith('image/')) return { type: 'image', image: content };
  return { type: 'file', file: { ...content, filename: (part.type === 'file' && part.filename) || 'file' } };
}

/** What one of our tools gives the SDK: the words of our own loop, and images as images. */
export function hostOutputOf(end: CallEnd): unknown {
  const output = outputOf(end);
  return output.type === 'content' ? output.value.map(structuredOutput) : end.resultText;
}

function toAgentsTool(tool: AnyTool): FunctionTool {
  const spec = specOf(tool);
  const { name, description, inputSchema } = tool;
  const strict = spec.strict === true && !spec.decoder.nullDiffersFromAbsent;
  const model = { provider: 'openai.responses', modelId: 'gpt-5' };
  const [offered] = offerTools(model, [{ name, description, inputSchema, strict }]).tools;
  const hostTool: FunctionTool = {
    type: 'function',
    name,
    description,
    parameters: offered?.inputSchema as FunctionTool['parameters'],
    strict: offered?.strict === true,
    invoke: async () => failWithoutRecord(name),
    needsApproval: (_: RunContext, input: unknown, id = '') =>
      needsApproval(spec, input, id, currentHostRun()?.run.context),
    isEnabled: async () => true,
  };
  return Object.assign(hostTool, { [SPEC]: spec });
}

/**
 * Converts onrecord tools to OpenAI Agents SDK tools. They run only inside `withRecord`.
 * @throws TypeError if an item is not a tool, or two tools have the same name.
 */
export function toAgentsTools(tools: ToolSet<never>): FunctionTool[] {
  return [...toolsByName(tools).values()].map(toAgentsTool);
}
