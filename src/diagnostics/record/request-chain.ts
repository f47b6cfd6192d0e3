import { deepFreeze } from '../../values/copy.js';
import { toPlainJson } from '../../values/plain-json.js';
import type { InputMessage, Message } from './messages.js';

/** A new message, or the messages of an earlier request from one index up to another. */
export type RequestPart = Message | readonly [start: number, end: number];

/** A request's messages, stored as a difference from an earlier request. This keeps a long run's size linear. */
export interface RequestLink {
  /** The completion that sent it; null for the run's input, where every chain starts. */
  readonly sequence: number | null;
  readonly base: RequestLink | undefined;
  readonly parts: readonly RequestPart[];
}

const isRange = (part: RequestPart): part is readonly [number, number] => Array.isArray(part);

/** Seals a message: returns a frozen copy in plain JSON, which the record can share without copying it again. */
export function sealMessage(message: InputMessage): Message {
  return deepFreeze(toPlainJson(message)) as unknown as Message;
}

/** The messages of a request, in full. */
export function messagesOf(link: RequestLink): Message[] {
  const chain: RequestLink[] = [];
  for (let next: RequestLink | undefined = link; next; next = next.base) chain.push(next);
  let messages: Message[] = [];
  for (const { parts } of chain.reverse()) {
    const base = messages;
    const [first] = parts;
    const kept = first !== undefined && isRange(first) && first[0] === 0 ? first[1] : undefined;
    const appends = kept === base.length || (kept !== undefined && !parts.slice(1).some(isRange));
    if (appends) base.length = kept;
    messages = appends ? base : [];
    for (const part of appends ? parts.slice(1) : parts) {
      if (!isRange(part)) messages.push(part);
      else for (let index = part[0]; index < part[1]; index++) messages.push(base[index] as Message);
    }
  }
  return messages;
}

/** How many messages a request has. */
export function lengthOf({ parts }: RequestLink): number {
  return parts.reduce((sum, part) => sum + (isRange(part) ? part[1] - part[0] : 1), 0);
}

/** The last message of a request, without building the others. */
export function lastMessageOf(request: RequestLink): Message | undefined {
  let index = lengthOf(request) - 1;
  for (let link: RequestLink | undefined = request; link; link = link.base) {
    for (const part of link.parts) {
      if (!isRange(part)) {
        if (index-- === 0) return part;
      } else if (index >= part[1] - part[0]) index -= part[1] - part[0];
      else {
        index += part[0];
        break;
      }
    }
  }
  return undefined;
}

function difference(base: readonly Message[], messages: readonly Message[]): RequestPart[] {
  const parts: RequestPart[] = [];
  let cursor = 0;
  for (let index = 0; index < messages.length; ) {
    const message = messages[index] as Message;
    const start = base.indexOf(message, cursor);
    if (start < 0) {
      parts.push(message);
      index++;
      continue;
    }
    for (cursor = start; cursor < base.length && base[cursor] === messages[index]; index++) cursor++;
    parts.push([start, cursor]);
  }
  return parts;
}

/** Writes each request of a run as its difference from the one before. */
export class RequestChain {
  #link: RequestLink;
  #messages: readonly Message[];
  /** The length of `#messages` at the last request. The array may have grown since. */
  #length: number;
  #texts: WeakMap<Message, string> | undefined;

  constructor(last: RequestLink) {
    this.#link = last;
    this.#messages = messagesOf(last);
    this.#length = this.#messages.length;
  }

  /**
   * Seals messages from outside. A message that equals one in the last request is replaced by that same object.
   * @param sealed Other messages that are known to be sealed.
   */
  seal(messages: readonly InputMessage[], sealed: readonly Message[] = []): Message[] {
    const last = this.#messages;
    const known = new Set<InputMessage>(last.concat(sealed));
    let byText: Map<string, Message> | undefined;
    return messages.map((message, index) => {
      if (known.has(message)) return message as Message;
      const copy = sealMessage(message);
      const text = this.#textOf(copy);
      const inPlace = last[index];
      if (inPlace && this.#textOf(inPlace) === text) return inPlace;
      byText ??= new Map(last.map((earlier) => [this.#textOf(earlier), earlier]));
      return byText.get(text) ?? copy;
    });
  }

  /**
   * Adds a request of sealed messages. The array may only grow afterwards: if it is passed again, only its new messages
   * are read.
   */
  add(sequence: number, messages: readonly Message[]): RequestLink {
    const parts =
      messages === this.#messages
        ? [[0, this.#length] as const, ...messages.slice(this.#length)]
        : difference(this.#messages.slice(0, this.#length), messages);
    this.#messages = messages;
    this.#length = messages.length;
    this.#link = { sequence, base: this.#link, parts };
    return this.#link;
  }

  #textOf(message: Message): string {
    this.#texts ??= new WeakMap();
    const text = this.#texts.get(message) ?? JSON.stringify(message);
    this.#texts.set(message, text);
    return text;
  }
}
