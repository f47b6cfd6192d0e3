import type { FilePart, Message, TextPart, ToolOutputPart, ToolResultPart } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { base64Of } from '../../values/value-kind.js';
import type { History } from './history.js';
import { familyOf, type ModelIdentity } from './model-family.js';

/** A file in a result: ours, or in one of the AI SDK's spellings. */
interface ResultFile {
  readonly type: string;
  readonly data?: string | { readonly data?: string | Uint8Array; readonly url?: string | URL; readonly text?: string };
  readonly url?: string;
  readonly mediaType?: string;
  readonly filename?: string;
}

/** The files that one provider API accepts in results. Any other file is dropped, or makes the request fail. */
interface Route {
  /** The media types that it takes as bytes. */
  readonly bytes: RegExp;
  /** The media types that it takes as a URL. `urls` limits which URLs it accepts. */
  readonly linked: RegExp;
  readonly urls?: RegExp | undefined;
  /** A result holds only text, so the files go in a user message after the results. */
  readonly attached?: boolean;
}

const IMAGE = String.raw`image(?:/(?:png|jpe?g|gif|webp|\*))?`;
const types = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`);
const IMAGES = types(IMAGE);
const IMAGES_AND_PDF = types(IMAGE, 'application/pdf');
const ANY_IMAGE = 'image(?!/svg).*';
const VIDEO = 'video/(?:x-matroska|quicktime|mp4|webm|x-flv|mpe?g|wmv|x-ms-wmv|3gpp)';
const OFFICE = String.raw`application/(?:msword|vnd\.ms-excel|vnd\.openxmlformats-officedocument\.(?:wordprocessingml\.document|spreadsheetml\.sheet))`;

const CHAT: Route = { bytes: types(ANY_IMAGE, 'application/pdf'), linked: types(ANY_IMAGE), attached: true };
const CHAT_IMAGES: Route = { ...CHAT, bytes: types(ANY_IMAGE) };
const ANTHROPIC: Route = { bytes: IMAGES_AND_PDF, linked: IMAGES_AND_PDF };
const IMAGES_ONLY: Route = { bytes: IMAGES, linked: IMAGES };
const BEDROCK: Route = {
  bytes: types(IMAGE, VIDEO, OFFICE, 'application/pdf', 'text/(?:csv|html|plain|markdown)'),
  linked: types('image/(?:png|jpeg|gif|webp)', VIDEO),
  urls: /^s3:/,
};

/** By provider id. A route that is not here is given every file. */
const ROUTES: readonly (readonly [RegExp, Route])[] = [
  [/^(?:(?:groq|deepseek)\.chat|azure\.deepseek)$/, CHAT_IMAGES],
  [/^(?!google\.(?:vertex|generative-ai)).*\.chat$/, CHAT],
  [/\.messages$/, ANTHROPIC],
  [/^(?:xai|deepseek)\.responses$/, IMAGES_ONLY],
  [/^amazon-bedrock$/, BEDROCK],
];

function routeOf(model: ModelIdentity): Route | undefined {
  if (model.provider !== 'gateway') return ROUTES.find(([provider]) => provider.test(model.provider))?.[1];
  // The gateway hands the request to one of the other packages, and which one is its own choice.
  const family = familyOf(model);
  if (family === 'anthropic') return ANTHROPIC;
  if (model.modelId.startsWith('amazon/')) return BEDROCK;
  return family === 'other' ? CHAT_IMAGES : undefined;
}

const isText = (mediaType: string): boolean =>
  /^text\/|[/+](?:json|x-ndjson|jsonl|xml|(?:x-)?yaml)(?:;|$)/.test(mediaType);

/** Converts the files in one conversation's results to what a route accepts. */
export class Showing {
  attachments: (TextPart | FilePart)[] = [];
  readonly warnings: CompletionWarning[] = [];
  readonly #route: Route;

  constructor(route: Route) {
    this.#route = route;
  }

  result(part: ToolResultPart, items: readonly ToolOutputPart[]): ToolResultPart {
    const value = items.map((item) => this.#item(item, part.toolName));
    if (this.#route.attached) {
      const texts = value.map((item) => (item.type === 'text' ? item.text : JSON.stringify(item)));
      return { ...part, output: { type: 'text', value: texts.join('\n') } };
    }
    return value.every((item, index) => item === items[index]) ? part : { ...part, output: { type: 'content', value } };
  }

  #item(item: ToolOutputPart, toolName: string): ToolOutputPart {
    if (!/^(?:file|image)/.test(item.type)) return item;
    const route = this.#route;
    const file = item as ResultFile;
    const { type, data, mediaType = type.startsWith('image') ? 'image/*' : 'file', filename } = file;
    const {
      data: bytes,
      url: link = file.url,
      text,
    } = typeof data === 'object' ? data : { data, url: undefined, text: undefined };
    const url = link?.toString();
    // A reference to a file that the provider holds is for its package to resolve.
    if (bytes === undefined && url === undefined && text === undefined && !route.attached) return item;
    const label = filename ? `${filename} (${mediaType})` : mediaType;
    const taken = url
      ? route.linked.test(mediaType) && route.urls?.test(url) !== false
      : bytes && route.bytes.test(mediaType);
    if (taken && !route.attached) return item;
    const base64 = typeof bytes === 'object' ? base64Of(bytes) : bytes;
    if (taken) {
      const number = this.attachments.length / 2 + 1;
      this.attachments.push(
        { type: 'text', text: `Attachment ${number}, from the result of ${toolName} and not from the user:` },
        // The tagged form suits our messages and the AI SDK's prompts alike.
        {
          type: 'file',
          data: (typeof data === 'object' ? data : (base64 ?? url)) as string,
          mediaType,
          ...(filename && { filename }),
        },
      );
      return { type: 'text', text: `[${label}: see attachment ${number} below]` };
    }
    const body = base64 !== undefined && isText(mediaType) ? Buffer.from(base64, 'base64').toString() : text;
    if (body !== undefined) return { type: 'text', text: `[${label}]\n${body}` };
    const instead = url ? 'was given its URL' : 'was told so';
    const message = `The model can't be shown ${label} from the result of ${toolName}, and ${instead}.`;
    this.warnings.push({ type: 'unsupported', feature: 'file in a tool result', message });
    return { type: 'text', text: `[${label}: ${url ?? "this model can't be shown such a file"}]` };
  }
}

/** For a host framework that can pass only images to a model, whatever the provider accepts. */
export function showingImagesTo(model: ModelIdentity): Showing {
  const route = routeOf(model);
  return new Showing(route?.attached ? CHAT_IMAGES : { ...IMAGES_ONLY, urls: route?.urls });
}

const holdsFiles = (part: { type: string }): part is ToolResultPart & { output: { type: 'content' } } =>
  part.type === 'tool-result' && (part as ToolResultPart).output.type === 'content';

/** Whether a message has a result that is a list of parts, which may be files. */
export const hasResultFiles = (message: Message): boolean =>
  message.role === 'tool' && message.content.some(holdsFiles);

/**
 * Replaces the files in results that the model can't receive. A text file becomes text. Any other file becomes its URL
 * or a note, with a warning. Unchanged messages keep their identity.
 */
export function withResultFilesShown(model: ModelIdentity, messages: readonly Message[]): History {
  const route = routeOf(model);
  if (!route) return { messages, warnings: [] };
  const showing = new Showing(route);
  const shown: Message[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'tool' && hasResultFiles(message)) {
      const content = message.content.map((part) =>
        holdsFiles(part) ? showing.result(part, part.output.value) : part,
      );
      shown.push(content.every((part, place) => part === message.content[place]) ? message : { ...message, content });
    } else shown.push(message);
    if (showing.attachments.length === 0 || messages[index + 1]?.role === 'tool') continue;
    shown.push({ role: 'user', content: showing.attachments });
    showing.attachments = [];
  }
  return { messages: shown, warnings: showing.warnings };
}
