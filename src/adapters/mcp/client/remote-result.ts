import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { isContainer, isDataObject } from '../../../arguments/json/exact-json.js';
import { sameValue } from '../../../arguments/json/exact-values.js';
import type { FilePart } from '../../../diagnostics/record/messages.js';
import { toolContent } from '../../../tools/content.js';
import { fail } from '../../../tools/failure.js';
import { isUnknownResult } from '../../../tools/unknown-mark.js';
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

/** Whether a block is for the model. One that names no audience is for everyone. */
export function isForModel({ annotations }: ContentBlock): boolean {
  return !annotations?.audience?.length || annotations.audience.includes('assistant');
}

/** The data, and the value inside it if it is a wrapper such as `{ result }`. */
function formsOf(data: unknown): unknown[] {
  const values = isContainer(data) ? Object.values(data) : [];
  return values.length === 1 ? [data, values[0]] : [data];
}

function isJsonOf(text: string, value: unknown): boolean {
  const parsed = parseQuotingLongNumbers(text);
  return parsed !== undefined && sameValue(parsed, value);
}

/** Whether the data is only the blocks over again. Prose that mentions its values does not count: it can mean others. */
function isRepeat(data: unknown, content: readonly ContentBlock[], texts: readonly string[]): boolean {
  const says = (text: string, value: unknown): boolean => text === value || isJsonOf(text, value);
  const isOneBlockEach = (items: unknown): boolean =>
    Array.isArray(items) && items.length === texts.length && texts.every((text, at) => says(text, items[at]));
  const isInTexts = (form: unknown): boolean =>
    texts.length > 0 && (form === texts.join('\n') || texts.some((text) => says(text, form)) || isOneBlockEach(form));
  if (data === null || (isDataObject(data) && Object.keys(data).length === 0))
    return content.some((block) => block.type !== 'text' || block.text !== '');
  return content.length > 0 && formsOf(data).some((form) => isInTexts(form) || sameValue(form, content));
}

/** The data as text. A file that it repeats is shown as a file, and not again as base64. */
function dataText(data: unknown, files: readonly FilePart[]): string {
  const names = new Map<unknown, string>(files.map((file) => [file.data, `[${file.mediaType}]`]));
  return JSON.stringify(data, (_, value: unknown) => (value && names.get(value)) || value);
}

/**
 * What a remote tool returns: `fail(…)` for an error, `toolContent` with files, or else its data or its text. Most
 * servers say the same in both forms. Where they differ, the model gets both.
 * @param isShown Which of the blocks to keep.
 */
export function resultOf(result: CallToolResult, isShown: (block: ContentBlock) => boolean = () => true): unknown {
  const { content, structuredContent: data, isError } = withSuccessRestored(result);
  const parts = content.filter(isShown).map(partFor);
  const texts = parts.filter((part) => typeof part === 'string');
  const files = parts.filter((part) => typeof part !== 'string');
  const text = texts.join('\n');
  const addsMore = data !== undefined && !isRepeat(data, content, texts);
  if (isError) {
    const unknown = isUnknownResult(result);
    const message = text || (unknown ? 'The tool gave no answer.' : 'The tool failed, and gave no reason.');
    const details = addsMore && { data: JSON.parse(dataText(data, files)) };
    return fail(message, { ...details, ...(unknown && { outcome: 'unknown' }) });
  }
  if (files.length > 0) return toolContent(addsMore ? [...parts, dataText(data, files)] : parts);
  if (addsMore) return text === '' ? data : `${text}\n${JSON.stringify(data)}`;
  if (data !== undefined && formsOf(data).some((form) => isJsonOf(text, form))) return data;
  return parts.length > 0 ? text : undefined;
}
