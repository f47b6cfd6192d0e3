import { fileOf } from '../diagnostics/record/files.js';
import type { FileContent, FilePart, ImagePart, TextPart, ToolOutputPart } from '../diagnostics/record/messages.js';
import { isMarked, vouchFor } from '../values/marks.js';

/** A tool result made of text, images and files. Make one with `toolContent`. */
export interface ToolContent {
  readonly __onrecordContent: true;
  /** What the model is shown, in order. */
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

/**
 * Return this from a tool to show the model images or files. Each part is a string, or a part as in a user's message.
 * @example toolContent(['Sales by month:', { type: 'image', image: pngBytes }])
 */
export function toolContent(parts: readonly ContentInput[]): ToolContent {
  if (!Array.isArray(parts))
    throw new TypeError(
      "toolContent takes a list of parts, such as toolContent(['A chart:', { type: 'image', image }]).",
    );
  return vouchFor({ __onrecordContent: true, parts: parts.map(outputPart) });
}

/** Whether a tool's result is a `toolContent(…)`. */
export function isToolContent(value: unknown): value is ToolContent {
  return isMarked(value, '__onrecordContent');
}

/** The parts as text, with a placeholder such as `[image/png]` for each file. */
export function describeParts(parts: readonly ToolOutputPart[]): string {
  return parts.map((part) => (part.type === 'text' ? part.text : `[${part.mediaType ?? 'file'}]`)).join('\n');
}
