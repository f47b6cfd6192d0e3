import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { CallEnd } from '../../../diagnostics/live/open-call.js';
import type { ToolOutputPart } from '../../../diagnostics/record/messages.js';
import { outputOf } from '../../../tools/call/endings.js';
import { toPlainJson } from '../../../values/plain-json.js';
import { UNKNOWN_MARK } from '../../host/unknown-mark.js';

function blockFor(part: ToolOutputPart): ContentBlock {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const mimeType = part.mediaType;
  if (part.type === 'file-url') return { type: 'resource_link', uri: part.url, name: part.url, mimeType };
  const [type] = part.mediaType.split('/');
  if (type === 'image' || type === 'audio') return { type, data: part.data.data, mimeType: part.mediaType };
  const uri = `attachment:${encodeURIComponent(part.filename ?? 'file')}`;
  return { type: 'resource', resource: { uri, mimeType, blob: part.data.data } };
}

/** A call's end as MCP has it. Every way of not succeeding is a result with `isError`, which the model gets to read. */
export function callResultOf(end: CallEnd, hasOutputSchema: boolean): CallToolResult {
  const output = outputOf(end);
  if (output.type === 'content') return { content: output.value.map(blockFor) };
  const content: ContentBlock[] = [{ type: 'text', text: end.resultText }];
  if (end.outcome === 'unknown') return { content, isError: true, _meta: { ...UNKNOWN_MARK } };
  if (end.outcome !== 'succeeded') return { content, isError: true };
  return hasOutputSchema ? { content, structuredContent: toPlainJson(end.result) } : { content };
}
