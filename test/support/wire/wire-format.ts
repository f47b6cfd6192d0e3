// biome-ignore lint/suspicious/noExplicitAny: tests reach freely into request bodies of four formats
export type Body = any;

/** A model's reply with nothing left out, as the wire formats render it. */
export interface Reply {
  /** Unique among a server's replies. */
  readonly id: string;
  readonly model: string;
  readonly text?: string;
  readonly reasoning?: string;
  readonly signature?: string;
  readonly calls: readonly { readonly id: string; readonly name: string; readonly args: string }[];
  /** Blocks, items or parts in the format's own spelling, which come before the text. */
  readonly native?: readonly Body[];
  readonly usage: { input: number; output: number; cached?: number; written?: number; reasoning?: number } | null;
  readonly finish: 'stop' | 'tool-calls' | 'length' | 'content-filter';
  /** The provider's own word for why the reply ended, in the place of its word for `finish`. Null is no word. */
  readonly word?: string | null;
}

/** A request in terms that are the same for every format. */
export interface Conversation {
  /** The offered tools, as on the wire. */
  readonly tools: { name: string; description?: string; schema: Body; strict?: boolean }[];
  /** The text of each user message. */
  readonly userTexts: string[];
  /** Every tool call in the history, with its arguments parsed. */
  readonly toolCalls: { id?: string; name: string; args: Body }[];
  /** Every tool result in the history. Content that is not a string is given as JSON. */
  readonly toolResults: { id?: string; text: string }[];
}

/** How one API spells requests and replies. */
export interface WireFormat {
  readonly path: RegExp;
  read(body: Body): Conversation;
  whole(reply: Reply): string;
  /** The `data` of each server-sent event. */
  events(reply: Reply): string[];
  /** An event as bytes, for an API whose streams are not server-sent events. */
  frame?(event: string): Buffer;
}

/** The word with which a reply ends, given a format's word for each finish. */
export function wordOf({ word, finish }: Reply, words: Partial<Record<Reply['finish'], string>>): Body {
  return word === undefined ? words[finish] : word;
}

/** Splits text into up to three deltas. */
export function pieces(text = ''): string[] {
  const characters = [...text];
  const size = Math.ceil(characters.length / 3);
  return [0, 1, 2].map((n) => characters.slice(n * size, (n + 1) * size).join('')).filter((piece) => piece !== '');
}

/** The text of a message's content, be that a string or a list of parts. */
export function textOf(content: Body): string {
  return typeof content === 'string' ? content : content.map((part: Body) => part.text ?? '').join('');
}

/** A tool result as text. */
export function resultText(content: unknown): string {
  return typeof content === 'string' ? content : JSON.stringify(content);
}

/** Marks JSON text that {@link stringifyWithRaw} must splice in untouched, so that its digits survive. */
export function raw(text: string): { $raw: string } {
  return { $raw: Buffer.from(text || '{}').toString('hex') };
}

/** `JSON.stringify` that honours {@link raw}. */
export function stringifyWithRaw(value: unknown): string {
  return JSON.stringify(value).replace(/\{"\$raw":"([\da-f]*)"\}/g, (_, hex) => Buffer.from(hex, 'hex').toString());
}
