import { fileOf } from '../diagnostics/record/files.js';
import type { FileContent, FilePart, ImagePart, TextPart, ToolOutputPart } from '../diagnostics/record/messages.js';
import { isMarked, vouchFor } from '../values/marks.js';

/** A tool result that the model is shown as text, images and files. Make one with `toolContent`. */
export interface ToolContent {
  readonly __onrecordContent: true;
  readonly parts: readonly ToolOutputPart[];
}

type ContentInput = string | TextPart | ImagePart<FileContent> | FilePart<FileContent>;

function outputPart(part: ContentInput): ToolOutputPart {
  if (typeof part === 'string') return { type: 'text', text: part };
  if (part.type === 'text') return { type: 'text', text: part.text };
  const file = fileOf(part);
  if (file.url !== undefined) return { type: 'file-url', url: file.url, mediaType: file.mediaType };
  const filename = part.type === 'file' && part.filename ? { filename: part.filename } : undefined;
  return { type: 'file', data: { type: 'data', data: file.base64 }, mediaType: file.mediaType, ...filename };
}

/** Return this from a tool to show the model images or files, written like the parts of a user's message. */
export function toolContent(parts: readonly ContentInput[]): ToolContent {
  return vouchFor({ __onrecordContent: true, parts: parts.map(outputPart) });
}

/** Whether a tool's result is a `toolContent(…)`. */
export function isToolContent(value: unknown): value is ToolContent {
  return isMarked(value, '__onrecordContent');
}

/** The text among some parts, with a note in the place of each file. */
export function describeParts(parts: readonly ToolOutputPart[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : `[${part.mediaType ?? 'file'}]`)).join('\n');
}
