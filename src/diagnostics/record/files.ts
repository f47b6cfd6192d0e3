import { base64Of } from '../../values/value-kind.js';
import type { FileContent, FilePart, ImagePart } from './messages.js';

/** A file, either as base64 or as a URL that the provider fetches. */
export type ResolvedFile = { readonly mediaType: string } & (
  | { readonly base64: string; readonly url?: undefined }
  | { readonly url: string }
);

// How each format's first bytes read in base64.
const IMAGE_SIGNATURES = [
  ['iVBORw0KGgo', 'image/png'],
  ['/9j/', 'image/jpeg'],
  ['R0lGOD', 'image/gif'],
  ['UklGR', 'image/webp'],
] as const;

function fromDataUrl(url: string): { base64: string; mediaType: string | undefined } {
  const comma = url.indexOf(',');
  const [mediaType, ...flags] = url.slice('data:'.length, comma).split(';');
  const body = url.slice(comma + 1);
  const base64 = flags.includes('base64') ? body : Buffer.from(decodeURIComponent(body)).toString('base64');
  return { base64, mediaType: mediaType || undefined };
}

/** Works out what an image or file part holds, and an image's media type where none is given. */
export function fileOf(part: ImagePart<FileContent> | Omit<FilePart<FileContent>, 'filename'>): ResolvedFile {
  const content = part.type === 'image' ? part.image : part.data;
  const text = typeof content === 'string' || content instanceof URL ? String(content) : base64Of(content);
  const isDataUrl = text.startsWith('data:');
  // Base64 has no colon.
  if (!isDataUrl && /^[a-z][a-z\d+.-]{0,30}:/i.test(text)) return { url: text, mediaType: part.mediaType ?? 'image/*' };
  const { base64, mediaType } = isDataUrl ? fromDataUrl(text) : { base64: text, mediaType: undefined };
  const sniffed = IMAGE_SIGNATURES.find(([start]) => base64.startsWith(start))?.[1];
  return { base64, mediaType: part.mediaType ?? mediaType ?? sniffed ?? 'image/*' };
}
