import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { isContainer } from '../../../arguments/json/exact-json.js';
import { sameValue } from '../../../arguments/json/exact-values.js';
import type { FilePart } from '../../../diagnostics/record/messages.js';
import { toolContent } from '../../../tools/content.js';
import { fail } from '../../../tools/failure.js';
import { isMarkedUnknown } from '../../host/unknown-mark.js';
import { withSuccessRestored } from '../success-mark.js';
import { parseQuotingLongNumbers } from './exact-numbers.js';

function partFor(block: ContentBlock): string | FilePart {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
    case 'audio':
      return { type: 'file', data: block.data, mediaType: block.mimeType };
    case 'resource_link':
      return `[${block.name}](${block.uri})${block.description ? ` ${block.description}` : ''}`;
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return `${resource.uri}\n${resource.text}`;
      return { type: 'file', data: resource.blob, mediaType: resource.mimeType ?? 'application/octet-stream' };
    }
  }
}

function leavesOf(value: unknown): string[] {
  return isContainer(value) ? Object.values(value).flatMap(leavesOf) : value === null ? [] : [String(value)];
}

/** Whether the text holds each of the data's values, in order. */
function tellsAll(text: string, data: unknown): boolean {
  let from = 0;
  return leavesOf(data).every((leaf) => {
    from = text.indexOf(leaf, from);
    return from >= 0;
  });
}

/** What a remote tool returns: `fail(…)` for an error, `toolContent` with files, or else its data or its text. */
export function resultOf(result: CallToolResult): unknown {
  const { content, structuredContent: data, isError } = withSuccessRestored(result);
  const parts = content.map(partFor);
  const text = parts.filter((part) => typeof part === 'string').join('\n');
  if (isError && isMarkedUnknown(result)) return fail(text, { outcome: 'unknown' });
  if (isError) return fail(text || 'The tool failed, and gave no reason.', text ? undefined : { data });
  if (parts.some((part) => typeof part !== 'string')) return toolContent(parts);
  if (data === undefined) return parts.length > 0 ? text : undefined;
  // Most servers say the same in both forms. Where one only sums up the other, the model needs both.
  const textData = parseQuotingLongNumbers(text);
  if (text === '' || sameValue(textData, data)) return data;
  const isWrapped = textData !== undefined && isContainer(data) && Object.values(data).length === 1;
  if (isWrapped && sameValue(textData, Object.values(data)[0])) return data;
  return tellsAll(text, data) ? text : `${text}\n${JSON.stringify(data)}`;
}
