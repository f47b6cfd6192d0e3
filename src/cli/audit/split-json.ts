// Cuts a log's text into its values as it streams by, so that no more than one is in memory.
import { peek } from './log-files.js';

/** The text of one value, which may be malformed. */
export interface Piece {
  readonly text: string;
  /** The line that it starts on, from 1. */
  readonly line: number;
  /** For an item of a list at the top of the file: the number of that list. */
  readonly list?: number | undefined;
}

const HEAD_LENGTH = 2 ** 16;
const NAMED_AS_LINES = /\.(?:jsonl|ndjson)(?:\.gz)?$/i;
const OPENS_A_DOCUMENT = /^\s*[[{][ \t]*\n/;
/** A line that leaves no list open, and then a line that starts a value. */
const ONE_A_LINE = /^\s*\S[^\n]*(?<![[{, \t])[ \t]*\n+[[{][ \t]*\S/;

async function* linesOf(text: AsyncIterable<string>): AsyncGenerator<Piece> {
  let [rest, line] = ['', 0];
  for await (const chunk of text) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    for (const each of lines) {
      line++;
      if (each.trim() !== '') yield { text: each.trim(), line };
    }
  }
  if (rest.trim() !== '') yield { text: rest.trim(), line: line + 1 };
}

/** Finds the values of a JSON text by its brackets. A list at the top is given item by item. */
class DocumentSplitter {
  #line = 1;
  #lists = 0;
  #inList = false;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** The value that has begun, with its text from the chunks before. */
  #value: { text: string; readonly line: number } | undefined;

  *read(chunk: string): Generator<Piece> {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk[at] as string;
      if (!this.#value && this.#begins(character)) start = at;
      if (this.#value && this.#ends(character)) {
        const closesList = this.#depth < 0;
        yield this.#take(chunk.slice(start, closesList || character === ',' ? at : at + 1));
        if (closesList) this.#inList = false;
      }
      if (character === '\n') this.#line++;
    }
    if (this.#value) this.#value.text += chunk.slice(start);
  }

  /** What is left when the text ends. A list that is still open gives an empty value, which is no JSON. */
  *end(): Generator<Piece> {
    if (this.#inList) this.#value ??= { text: '', line: this.#line };
    if (this.#value) yield this.#take('');
  }

  #begins(character: string): boolean {
    if (character === (this.#inList ? ']' : '[')) {
      this.#inList = !this.#inList;
      this.#lists++;
    } else if (!/[\s,]/.test(character)) this.#value = { text: '', line: this.#line };
    return this.#value !== undefined;
  }

  #ends(character: string): boolean {
    if (this.#inString) {
      // No string holds a line break, so a broken one spoils its own line alone.
      this.#inString = character !== '\n' && (this.#escaped || character !== '"');
      this.#escaped = !this.#escaped && character === '\\';
      return false;
    }
    if (character === '"') this.#inString = true;
    else if (character === '{' || character === '[') this.#depth++;
    else if (character === '}' || character === ']') return --this.#depth <= 0;
    return this.#depth === 0 && (character === '\n' || (character === ',' && this.#inList));
  }

  #take(tail: string): Piece {
    const { text, line } = this.#value as Piece;
    this.#value = undefined;
    this.#depth = 0;
    return { text: text + tail, line, list: this.#inList ? this.#lists : undefined };
  }
}

/**
 * The values in a file's text. If it has one a line, a broken line does not affect the others.
 * @throws Error if it is not text.
 */
export async function* piecesOf(name: string, text: AsyncIterable<string>): AsyncGenerator<Piece> {
  const [chunks, all] = await peek(text, (head) => head.join('').length >= HEAD_LENGTH);
  const head = chunks.join('');
  const isBinary = head.slice(0, 64).includes('\0');
  const hasLines = !OPENS_A_DOCUMENT.test(head) && (NAMED_AS_LINES.test(name) || ONE_A_LINE.test(head));
  if (isBinary) {
    await all.next();
    await all.return(undefined);
    throw new Error('This is not text in UTF-8, or in UTF-16 with a byte-order mark. Save the log as UTF-8.');
  }
  if (hasLines) return yield* linesOf(all);
  const splitter = new DocumentSplitter();
  for await (const chunk of all) yield* splitter.read(chunk);
  yield* splitter.end();
}
