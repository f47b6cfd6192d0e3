import { type CallToolResult, type ContentBlock, isCallToolResult } from '@modelcontextprotocol/server';
import type { CallEnd } from '../../../diagnostics/live/open-call.js';
import type { ToolOutputPart } from '../../../diagnostics/record/messages.js';
import { outputOf } from '../../../tools/call/endings.js';
import { UNKNOWN_MARK } from '../../../tools/unknown-mark.js';
import { toPlainJson } from '../../../values/plain-json.js';
import { successMark } from '../success-mark.js';
import type { OutputSchema } from './output-schema.js';

function blockFor(part: ToolOutputPart): ContentBlock {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const mimeType = part.mediaType;
  if (part.type === 'file-url') return { type: 'resource_link', uri: part.url, name: part.url, mimeType };
  const [type] = part.mediaType.split('/');
  if (type === 'image' || type === 'audio') return { type, data: part.data.data, mimeType: part.mediaType };
  const uri = `attachment:${encodeURIComponent(part.filename ?? 'file')}`;
  return { type: 'resource', resource: { uri, mimeType, blob: part.data.data } };
}

/**
 * Wraps a successful result that a client would reject as invalid. Clients don't validate results with `isError`, so it
 * is sent as one, with text and a mark that say it succeeded and must not be repeated.
 */
function undeliverable(why: string, { content, structuredContent }: CallToolResult): CallToolResult {
  const text = `The call succeeded, so do not repeat it. This is marked as an error only because ${why} Its result follows.`;
  const _meta = { ...UNKNOWN_MARK, ...successMark(structuredContent) };
  return { content: [{ type: 'text', text }, ...content], isError: true, _meta };
}

/** Converts a call's end to an MCP result. Every outcome but success has `isError`, so that the model can read it. */
export function callResultOf(end: CallEnd, schema: OutputSchema | undefined): CallToolResult {
  const content: ContentBlock[] = [{ type: 'text', text: end.resultText }];
  if (end.outcome === 'unknown') return { content, isError: true, _meta: { ...UNKNOWN_MARK } };
  if (end.outcome !== 'succeeded') return { content, isError: true };
  const output = outputOf(end);
  if (output.type === 'content') {
    const result = { content: output.value.map(blockFor) };
    if (!isCallToolResult(result)) return undeliverable('it gave a file that is not valid base64.', { content });
    return schema ? undeliverable(schema.misfit('It is content, and not data.'), result) : result;
  }
  if (!schema) return { content };
  const result = { content, structuredContent: toPlainJson(end.result) };
  const problem = schema.problemWith(result.structuredContent);
  return problem === undefined ? result : undeliverable(schema.misfit(problem), result);
}
