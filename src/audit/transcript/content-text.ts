// The text in the parts of a message or a result, in any format.
import { type Fields, isFields, loggedText } from './logged-json.js';
import type { TranscriptResult } from './transcript.js';

const TEXT = /^(?:(?:input_|output_|summary_|reasoning_)?text|refusal)$/;
const MEDIA =
  /^(?:input_|output_|computer_)?(?:image|audio|video|file|media|screenshot)(?:[-_](?:url|data|id|file-id|reference))?$/;
const MEDIA_FIELDS = ['source', 'data', 'url', 'image', 'image_url', 'file_id', 'fileId', 'file_data', 'mediaType'];

/** A part's words. A file stands as a note of its kind. Undefined for a part that is neither. */
export function textOfPart(part: unknown): string | undefined {
  if (typeof part === 'string') return part;
  if (!isFields(part) || typeof part.type !== 'string') return undefined;
  const { type, text = part.refusal, source, title, content } = part;
  if (TEXT.test(type)) return typeof text === 'string' ? text : undefined;
  if (type === 'search_result' && Array.isArray(content)) return [title, source, textOfContent(content)].join('\n');
  if (type === 'document' && isFields(source))
    return source.type === 'text' || source.type === 'content'
      ? textOfContent(source.data ?? source.content)
      : '[file]';
  return MEDIA.test(type) ? `[${type}]` : undefined;
}

/** A tool's own data can look like a part, as the row `{ "type": "file", "name": "a.txt" }` does. */
function isPart(value: unknown): value is Fields {
  if (!isFields(value) || textOfPart(value) === undefined) return false;
  if ('id' in value || 'name' in value || 'path' in value) return false;
  return !MEDIA.test(String(value.type)) || MEDIA_FIELDS.some((key) => key in value);
}

/** A result's text: its parts joined, or if it is not made of parts, its JSON. */
export function textOfContent(content: unknown): string {
  const parts: unknown[] = Array.isArray(content) ? content : [content];
  if (!parts.some(isPart)) return loggedText(content ?? '');
  return parts.map((part) => (isPart(part) ? textOfPart(part) : loggedText(part))).join('\n');
}

/** The result with this content. `marks` is the message or part that says whether it is an error. */
export function resultOf(content: unknown, marks: Fields, failed = false): TranscriptResult {
  const { is_error, isError, status } = marks;
  const isMarked = is_error === true || isError === true || status === 'error' || status === 'failed';
  return { text: textOfContent(content), outcome: failed || isMarked ? 'failed' : 'succeeded' };
}

/** The result of a call that somebody denied. */
export function denial(reason: unknown): TranscriptResult {
  return { text: `Approval was denied${reason ? `: ${loggedText(reason)}` : '.'}`, outcome: 'refused' };
}
