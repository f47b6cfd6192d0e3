import { DynamicStructuredTool, type StructuredTool, ToolMessage } from 'langchain';
import { offerTools } from '../../agent/dialects/offer.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { ToolOutputPart } from '../../diagnostics/record/messages.js';
import { outputOf } from '../../tools/call/endings.js';
import { type AnyTool, SPEC, specOf, toolsByName } from '../../tools/spec.js';
import type { ToolSet } from '../../tools/tool.js';
import { wellFormed } from '../../values/well-formed.js';
import type { HostCall } from '../host/host-approvals.js';
import { failWithoutRecord } from '../host/host-tools.js';

function contentBlock(part: ToolOutputPart): { type: string } & Record<string, unknown> {
  if (part.type === 'text') return part;
  const content = part.type === 'file-url' ? { url: part.url } : { data: part.data.data };
  return { type: part.mediaType?.startsWith('image/') ? 'image' : 'file', mimeType: part.mediaType, ...content };
}

/** A call's end as the content of a message: the words of our own loop, and images as images. */
export function contentOf(end: CallEnd): string | ReturnType<typeof contentBlock>[] {
  const output = outputOf(end);
  return output.type === 'content' ? output.value.map(contentBlock) : end.resultText;
}

/** A call's end as LangChain's message. */
export function toolMessageOf({ id, toolName }: HostCall, end: CallEnd): ToolMessage {
  return new ToolMessage({
    content: contentOf(end),
    tool_call_id: id,
    name: toolName,
    status: end.outcome === 'succeeded' ? 'success' : 'error',
  });
}

function toLangChainTool(tool: AnyTool): StructuredTool {
  const { name, inputSchema } = tool;
  const description = wellFormed(tool.description);
  // LangChain's provider packages each rewrite a schema for their API.
  const [offered] = offerTools({ provider: '', modelId: '' }, [
    { name, description, inputSchema, strict: false },
  ]).tools;
  const schema = offered?.inputSchema as { type: 'object' };
  const hostTool = new DynamicStructuredTool({ name, description, schema, func: async () => failWithoutRecord(name) });
  return Object.assign(hostTool, { [SPEC]: specOf(tool) });
}

/**
 * Converts onrecord tools to LangChain tools. They run only in an agent wrapped by `withRecord`.
 * @throws TypeError if an item is not a tool, or two tools have the same name.
 */
export function toLangChainTools(tools: ToolSet<never>): StructuredTool[] {
  return [...toolsByName(tools).values()].map(toLangChainTool);
}
