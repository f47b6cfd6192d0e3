// Encoders disagree on which characters to escape, so a secret in a URL has too many spellings to list.

// One pattern for all of a long key would be more than V8 compiles. A piece never ends inside a literal `%25`.
const PIECE = /.{1,64}(?:(?<=%2?)[25]+)?/gsu;

/** The pattern of a character's escapes, in either case. Each `25` is one more round, as for a URL inside a URL. */
function escapesOf(character: string): string {
  const hex = Buffer.from(character).toString('hex');
  return hex.replace(/../g, '%(?:25)*$&').replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}

function patternOf(character: string): string {
  const literal = `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return `(?:${escapesOf(character)}|${literal}${character === ' ' ? `|\\+|${escapesOf('+')}` : ''})`;
}

/** Finds a secret in which any of the characters are percent-encoded, or a space is a `+`. */
export class EncodedSecret {
  readonly #secret: string;
  readonly #first: RegExp;
  readonly #rest: RegExp[];

  constructor(secret: string) {
    const [first = '', ...rest] = (secret.match(PIECE) ?? []).map((piece) => [...piece].map(patternOf).join(''));
    this.#secret = secret;
    this.#first = new RegExp(first, 'gu');
    this.#rest = rest.map((piece) => new RegExp(piece, 'yu'));
  }

  /** Replaces each such spelling in `text`, and leaves the plain one. */
  replaceIn(text: string, replacement: string): string {
    let result = '';
    let done = 0;
    this.#first.lastIndex = 0;
    for (let match = this.#first.exec(text); match; match = this.#first.exec(text)) {
      const end = this.#endOfRest(text, this.#first.lastIndex);
      // Two units on, since a search that starts inside a surrogate pair goes back to the pair's start.
      this.#first.lastIndex = end ?? match.index + ((match[0].codePointAt(0) ?? 0) > 0xffff ? 2 : 1);
      if (end === undefined || text.slice(match.index, end) === this.#secret) continue;
      result += text.slice(done, match.index) + replacement;
      done = end;
    }
    return result + text.slice(done);
  }

  #endOfRest(text: string, start: number): number | undefined {
    let end = start;
    for (const piece of this.#rest) {
      piece.lastIndex = end;
      if (!piece.test(text)) return undefined;
      end = piece.lastIndex;
    }
    return end;
  }
}
