// How many tokens a request has. No tokenizer fits every model, so a size is a count of bytes that errs on the high side,
// and the usage that the provider reported for the last request corrects it.
import { requestOf } from '../../diagnostics/record/entries.js';
import type { Message } from '../../diagnostics/record/messages.js';
import { lengthOf, messagesOf, type RequestLink } from '../../diagnostics/record/request-chain.js';
import type { ChatCompletionDiagnostics } from '../../diagnostics/record/types.js';

/** JSON with ids in it has about this many bytes to a token. English has over four. */
export const BYTES_PER_TOKEN = 3;

/** How much lower than its size a request's tokens may be believed to be. */
export const LEAST_RATIO = 0.75;

const MOST_RATIO = 3;
/** What a provider may add to a request by itself, such as its instructions on tools. */
const OVERHEAD = 500;
/** Providers scale an image down, so its bytes say little. A document is billed by its pages. */
const IMAGE_SIZE = 1600;
const FILE_BYTES_PER_TOKEN = 20;

const sizes = new WeakMap<object, number>();

/** The size of a message or any other JSON that does not change, in tokens. */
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

/** The size of some messages. */
export function sizeOfAll(messages: readonly Message[]): number {
  let size = 0;
  for (const message of messages) size += sizeOf(message);
  return size;
}

function sizeOfRequest(link: RequestLink): number {
  const { base, parts } = link;
  const [first, ...rest] = parts;
  const appends = base && Array.isArray(first) && first[1] - first[0] === lengthOf(base) && !rest.some(Array.isArray);
  const before = appends ? sizes.get(base) : undefined;
  const size =
    sizes.get(link) ?? (before === undefined ? sizeOfAll(messagesOf(link)) : before + sizeOfAll(rest as Message[]));
  sizes.set(link, size);
  return size;
}

/** Turns sizes into tokens, by what the provider has reported. */
export class Scale {
  readonly #size: number;
  readonly #tokens: number;
  readonly #ratio: number;

  /** @param toolsSize The size of the tools' definitions, which the record does not hold. */
  constructor(last: ChatCompletionDiagnostics | undefined, toolsSize: number) {
    this.#size = last ? sizeOfRequest(requestOf(last)) + toolsSize : 0;
    this.#tokens = Math.max(last?.tokens.inputTokens ?? 0, this.#size * LEAST_RATIO);
    this.#ratio = last ? Math.min(Math.max((this.#tokens - OVERHEAD) / this.#size, 1), MOST_RATIO) : 1;
  }

  /** The tokens of a request of this size. What it adds to the last one may be denser, so that is never counted down. */
  tokensOf(size: number): number {
    return size >= this.#size ? this.#tokens + (size - this.#size) * this.#ratio : size * this.#ratio + OVERHEAD;
  }

  /** The size of a request that has been rewritten, and has this many tokens. */
  sizeFor(tokens: number): number {
    return (tokens - Math.min(OVERHEAD, tokens / 10)) / this.#ratio;
  }
}
