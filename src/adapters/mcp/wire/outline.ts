const MAX_BYTES = 4 * 1024 * 1024;
const MAX_STRING_BYTES = 64 * 1024;
const [QUOTE, BACKSLASH, SPACE, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\ []{}');

/**
 * Reads a line that is too long to hold, piece by piece, and keeps what says which messages it has: their own keys and
 * short values, such as `id` and `method`, wherever those come. Each object, list or long string in a message is kept empty.
 */
class Outline {
  readonly #kept = Buffer.allocUnsafe(MAX_BYTES);
  #length = 0;
  #depth = 0;
  /** The depth of a message's own keys, which is greater in a batch. */
  #keptDepth = 1;
  /** Where the open string's content starts in what is kept. */
  #stringStart: number | undefined;
  #stringIsLong = false;
  #isEscaped = false;

  push(bytes: Buffer): void {
    for (let index = 0; index < bytes.length && this.#length < MAX_BYTES; index++) {
      const byte = bytes[index] as number;
      if (this.#stringStart === undefined) this.#outsideString(byte);
      else this.#insideString(byte, this.#stringStart);
    }
  }

  /** JSON text, if the line was JSON and has ended. Empty if even its outline is too long. */
  get bytes(): Buffer {
    return Buffer.from(this.#kept.subarray(0, this.#length < MAX_BYTES ? this.#length : 0));
  }

  #outsideString(byte: number): void {
    if (byte <= (SPACE as number)) return;
    if (byte === OPEN_LIST && this.#length === 0) this.#keptDepth = 2;
    if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.#depth--;
    this.#keep(byte);
    if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#depth++;
    if (byte === QUOTE) this.#stringStart = this.#length;
  }

  #insideString(byte: number, start: number): void {
    const isEnd = byte === QUOTE && !this.#isEscaped;
    this.#isEscaped = byte === BACKSLASH && !this.#isEscaped;
    if (isEnd) {
      this.#stringStart = undefined;
      this.#stringIsLong = false;
    } else if (this.#length - start >= MAX_STRING_BYTES) {
      this.#stringIsLong = true;
      this.#length = start;
    }
    if (!this.#stringIsLong) this.#keep(byte);
  }

  #keep(byte: number): void {
    if (this.#depth <= this.#keptDepth) this.#kept[this.#length++] = byte;
  }
}

/** Follows the pieces that a `LineSplitter` gives of lines that are too long. */
export class LongLines {
  #outline: Outline | undefined;

  /** Takes a piece. Gives the line's outline if that was its last. */
  push(bytes: Buffer): Buffer | undefined {
    this.#outline ??= new Outline();
    this.#outline.push(bytes);
    return endsLine(bytes) ? this.end() : undefined;
  }

  /** Gives the outline of a line that is under way. Call it at the end of the input. */
  end(): Buffer | undefined {
    const bytes = this.#outline?.bytes;
    this.#outline = undefined;
    return bytes;
  }
}

/** Whether the last byte is a line break. */
export function endsLine(bytes: Buffer): boolean {
  return bytes.at(-1) === 0x0a;
}
