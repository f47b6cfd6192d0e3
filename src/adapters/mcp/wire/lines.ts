/** The size of the largest message that is read: arguments at their own limit of 16 MiB, escaped, or a large image. */
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

/** Where a `LineSplitter` puts its input. Between them, the two get every byte once, in order. */
export interface LineSink {
  /** A whole line, with its line break. Only the input's last line can lack one. */
  line(bytes: Buffer): void;
  /** A piece of a line that is too long to be held. */
  overflow(bytes: Buffer, isFirst: boolean): void;
}

/** Cuts a stream of bytes into lines, in linear time and bounded memory. */
export class LineSplitter {
  readonly #sink: LineSink;
  #pieces: Buffer[] = [];
  #length = 0;

  constructor(sink: LineSink) {
    this.#sink = sink;
  }

  push(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const lineBreak = chunk.indexOf('\n', start);
      const piece = chunk.subarray(start, lineBreak < 0 ? chunk.length : lineBreak + 1);
      const isFirst = this.#length <= MAX_MESSAGE_BYTES;
      start += piece.length;
      this.#pieces.push(piece);
      this.#length += piece.length;
      if (this.#length > MAX_MESSAGE_BYTES) this.#sink.overflow(Buffer.concat(this.#pieces.splice(0)), isFirst);
      if (lineBreak >= 0) this.flush();
    }
  }

  /** Hands on what is held as a line. Call it at the end of the input. */
  flush(): void {
    this.#length = 0;
    if (this.#pieces.length > 0) this.#sink.line(Buffer.concat(this.#pieces.splice(0)));
  }
}

/** Text to put in place of some bytes. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** A line, or a part of it, with the edits that fall in there. */
export function edited(
  bytes: Buffer,
  edits: readonly Edit[],
  { start, end } = { start: 0, end: bytes.length },
): Buffer {
  const pieces: Buffer[] = [];
  let copied = start;
  for (const edit of edits.filter((each) => each.start >= start && each.end <= end)) {
    pieces.push(bytes.subarray(copied, edit.start), Buffer.from(edit.text));
    copied = edit.end;
  }
  const rest = bytes.subarray(copied, end);
  return pieces.length === 0 ? rest : Buffer.concat([...pieces, rest]);
}
