import type { FilePart, Message, TextPart, ToolOutputPart, ToolResultPart } from '../../diagnostics/record/messages.js';
import type { ModelIdentity } from './model-family.js';

/** A file in a result: ours, or in one of the AI SDK's spellings. */
interface ResultFile {
  readonly type: string;
  readonly data?: string | { readonly data?: string; readonly url?: string; readonly text?: string };
  readonly url?: string;
  readonly mediaType?: string;
  readonly filename?: string;
}

type Attachments = (TextPart | FilePart)[];

/** The text that stands for one part of a result. A file that a user's message can carry is added to `attachments`. */
function textFor(part: ToolOutputPart, toolName: string, attachments: Attachments, takesPdf: boolean): string {
  if (part.type === 'text') return part.text;
  const {
    type,
    data,
    url: plainUrl,
    mediaType = type.startsWith('image') ? 'image/*' : 'file',
    filename,
  }: ResultFile = part;
  const {
    data: base64,
    url = plainUrl,
    text,
  } = typeof data === 'object' ? data : { data, url: undefined, text: undefined };
  const content = base64 ?? url;
  const label = filename ? `${filename} (${mediaType})` : mediaType;
  if (content && (mediaType.startsWith('image') || (takesPdf && base64 && mediaType === 'application/pdf'))) {
    const number = attachments.length / 2 + 1;
    attachments.push(
      { type: 'text', text: `Attachment ${number}, from the result of ${toolName} and not from the user:` },
      { type: 'file', data: content, mediaType, ...(filename && { filename }) },
    );
    return `[${label}: see attachment ${number} below]`;
  }
  if (url) return `[${label}: ${url}]`;
  const readable = base64 !== undefined && /^text\/|[/+](?:json|xml|yaml)$/.test(mediaType);
  const body = readable ? Buffer.from(base64, 'base64').toString() : text;
  return body === undefined ? `[${label}: this model can't be shown such a file]` : `[${label}]\n${body}`;
}

const holdsFiles = (part: { type: string }): part is ToolResultPart & { output: { type: 'content' } } =>
  part.type === 'tool-result' && (part as ToolResultPart).output.type === 'content';

/**
 * The chat completions API takes only text as a tool's result, and its packages print anything else as JSON, so the
 * model pays for base64 that it can't read. For such models, images and PDFs move to a user message after the results,
 * and text files are given as text. Every other message is returned as the same object.
 */
export function withResultFilesShown(model: ModelIdentity, messages: readonly Message[]): readonly Message[] {
  if (!/^(?!google\.(?:vertex|generative-ai)).*\.chat$/.test(model.provider)) return messages;
  const takesPdf = !/^(?:groq|deepseek)\./.test(model.provider);
  const shown: Message[] = [];
  let attachments: Attachments = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'tool' && message.content.some(holdsFiles)) {
      const content = message.content.map((part) => {
        if (!holdsFiles(part)) return part;
        const texts = part.output.value.map((item) => textFor(item, part.toolName, attachments, takesPdf));
        return { ...part, output: { type: 'text' as const, value: texts.join('\n') } };
      });
      shown.push({ ...message, content });
    } else shown.push(message);
    if (attachments.length === 0 || messages[index + 1]?.role === 'tool') continue;
    shown.push({ role: 'user', content: attachments });
    attachments = [];
  }
  return shown;
}
