// Estimates a request's tokens. No tokenizer fits every model, so a "size" is a deliberately high guess from the number
// of bytes. `Scale` corrects that guess with the usage that the provider reported for the last request.
import { requestOf } from '../../diagnostics/record/entries.js';
import type { Message } from '../../diagnostics/record/messages.js';
import { lengthOf, messagesOf, type RequestLink } from '../../diagnostics/record/request-chain.js';
import type { ChatCompletionDiagnostics } from '../../diagnostics/record/types.js';

/** JSON that contains ids has about this many bytes per token. English has over four. */
export const BYTES_PER_TOKEN = 3;

/** The lowest believable ratio of real tokens to size. Reported usage below this is raised to it. */
export const LEAST_RATIO = 0.75;

/** The highest believable ratio of real tokens to size. */
const MOST_RATIO = 3;
/** Tokens that a provider may add to a request, such as its own instructions on tools. */
const OVERHEAD = 500;
/** The size of any image. Providers scale images down, so their bytes say little about their tokens. */
const IMAGE_SIZE = 1600;
/** A document is billed by the page, which comes to far fewer tokens per byte than text. */
const FILE_BYTES_PER_TOKEN = 20;

const sizes = new WeakMap<object, number>();

/** The estimated tokens of a message or other JSON. The result is cached, so the value must never change. */
export function sizeOf(value: object): number {
  let size = sizes.get(value);
  if (size !== undefined) return size;
  let files = 0;
  const text = JSON.stringify(value, (_, part) => {
    if (part?.type !== 'image' && !(part?.mediaType && /^(file|image)/.test(part.type))) return part;
    const isImage = part.type === 'image' || String(part.mediaType).startsWith('image');
    files += isImage ? IMAGE_SIZE : Math.max(IMAGE_SIZE, JSON.stringify(part).length / FILE_BYTES_PER_TOKEN);
    return undefined;
  });
  size = Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN + files);
  sizes.set(value, size);
  return size;
}

/** The estimated tokens of these messages together. */
export function sizeOfAll(messages: readonly Message[]): number {
  let size = 0;
  for (const message of messages) size += sizeOf(message);
  return size;
}

function sizeOfRequest(link: RequestLink): number {
  const { base, parts } = link;
  const [first, ...rest] = parts;
  const appends = base && Array.isArray(first) && first[1] - first[0] === lengthOf(base) && !rest.some(Array.isArray);
  // Most requests only add to the previous request, so its cached size can be reused.
  const before = appends ? sizes.get(base) : undefined;
  const size =
    sizes.get(link) ?? (before === undefined ? sizeOfAll(messagesOf(link)) : before + sizeOfAll(rest as Message[]));
  sizes.set(link, size);
  return size;
}

/** Converts between sizes and real tokens, using the provider's last reported usage. */
export class Scale {
  readonly #size: number;
  readonly #tokens: number;
  readonly #ratio: number;

  /** @param toolsSize The size of the tool definitions, which are not on the record. */
  constructor(last: ChatCompletionDiagnostics | undefined, toolsSize: number) {
    this.#size = last ? sizeOfRequest(requestOf(last)) + toolsSize : 0;
    this.#tokens = Math.max(last?.tokens.inputTokens ?? 0, this.#size * LEAST_RATIO);
    this.#ratio = last ? Math.min(Math.max((this.#tokens - OVERHEAD) / this.#size, 1), MOST_RATIO) : 1;
  }

  /**
   * The tokens of a request of this size. Text added since the last request may be denser than the rest, so it never
   * counts for less than its size.
   */
  tokensOf(size: number): number {
    return size >= this.#size ? this.#tokens + (size - this.#size) * this.#ratio : size * this.#ratio + OVERHEAD;
  }

  /** The size to cut a request to, so that it has this many tokens. */
  sizeFor(tokens: number): number {
    return (tokens - Math.min(OVERHEAD, tokens / 10)) / this.#ratio;
  }
}
