import { replaceSpans, type Span } from '../values/json-tokens.js';
import { findThroughEscapes, readingsOf } from './escapes.js';
import { cutOffValue, REDACTED } from './json-in-text.js';
import { PrefixTree } from './prefix-tree.js';

// A short value such as "none" is more likely a word than a secret, and would blot out unrelated text.
const MIN_ECHO_LENGTH = 6;
/** The longest value whose echoes are looked for. */
export const MAX_ECHO_LENGTH = 4096;
const KEPT_ECHOES = 1000;

/** Values that are not secrets: what a secret field holds in a schema, in source code, or after redaction. */
const NO_SECRETS = new Set(['string', 'number', 'integer', 'boolean', 'object', 'undefined', REDACTED]);

/**
 * The shortest start of a secret that is hidden: at the end of cut-off JSON, before any other cut, and anywhere else.
 */
const MIN_START = { json: 4, cut: 12, anywhere: 64 };

/** An ellipsis or the end of the text, perhaps after half an escape. */
const CUT = /(?:\\+(?:[uUx][\da-fA-F]{0,7})?|%[\da-fA-F]{0,2}){0,4}(?:…|\.\.\.|$)/y;

// A form writes a space as a plus.
const folded = (text: string): string => text.replaceAll('+', ' ');

function spellingsOf(secret: string): Set<string> {
  const bytes = Buffer.from(secret);
  // What looks like an escape in the secret itself is undone along with those of the text around it.
  const escaped = [...readingsOf(secret), JSON.stringify(secret).slice(1, -1), encodeURIComponent(bytes.toString())];
  const asBytes = [bytes, Buffer.from(secret, 'utf16le')].map((each) => each.toString('latin1').replaceAll('\0', ''));
  const hex = secret.length >= MIN_ECHO_LENGTH && secret.length <= 256 ? bytes.toString('hex') : '';
  return new Set([...escaped, ...asBytes, hex, hex.toUpperCase()].filter(Boolean).map(folded));
}

function isInsideMark(text: string, { start, end }: Span): boolean {
  return (
    end - start <= REDACTED.length &&
    text.slice(Math.max(0, end - REDACTED.length), start + REDACTED.length).includes(REDACTED)
  );
}

/** The secrets that are known by their text: those that were listed, and values that were met in a secret field. */
export class KnownSecrets {
  /** Goes up with each new echo, so that a caller can tell when earlier work is out of date. */
  version = 0;
  readonly listed = new Set<string>();
  /** In order of when each was last seen, the latest last. */
  #echoes = new Set<string>();
  #tree: PrefixTree | undefined;

  list(secret: string): void {
    if (this.listed.has(secret)) return;
    this.listed.add(secret);
    this.#plant(secret);
  }

  /** Hides the echoes of a value from now on, if it is long enough to be told from other text. */
  remember(value: string): void {
    if (value.length < MIN_ECHO_LENGTH || value.length > MAX_ECHO_LENGTH || NO_SECRETS.has(value)) return;
    // A slice would keep alive the whole text that it was cut from.
    const copy = structuredClone(value);
    const isNew = !this.#echoes.delete(copy);
    this.#echoes.add(copy);
    if (!isNew) return;
    this.#plant(copy);
    this.version++;
  }

  /** Forgets the oldest echoes. It waits until there are twice too many, since the tree has to be made again. */
  trim(): void {
    if (this.#echoes.size < 2 * KEPT_ECHOES) return;
    this.#echoes = new Set([...this.#echoes].slice(-KEPT_ECHOES));
    this.#tree = undefined;
    for (const secret of [...this.listed, ...this.#echoes]) this.#plant(secret);
  }

  /** Remembers the unfinished value at the end of cut-off JSON, since a parser's error may quote it in mid-sentence. */
  rememberCutOff(piece: string): void {
    if (piece.length >= MIN_START.cut) this.remember(piece);
  }

  /** The text without any of the secrets, however they are escaped, and without the start of one that was cut short. */
  hideIn(text: string): string {
    if (!this.#tree) return text;
    const isCutOff = cutOffValue(text) !== '';
    const spans = findThroughEscapes(text, (reading) => this.#find(reading, isCutOff ? MIN_START.json : MIN_START.cut));
    return replaceSpans(text, spans, ({ start, end }) => {
      if (isCutOff && end === text.length) this.rememberCutOff(text.slice(start));
      return REDACTED;
    });
  }

  /** Whether some bytes hold a secret, in UTF-8, UTF-16 or Latin-1. */
  areIn(bytes: Buffer): boolean {
    if (!this.#tree) return false;
    return this.#find(bytes.toString('latin1').replaceAll('\0', ''), MIN_START.cut).length > 0;
  }

  #plant(secret: string): void {
    this.#tree ??= new PrefixTree();
    for (const spelling of spellingsOf(secret)) this.#tree.add(spelling);
  }

  #find(original: string, minBeforeCut: number): Span[] {
    const tree = this.#tree as PrefixTree;
    const text = folded(original);
    const spans: Span[] = [];
    for (let start = tree.nextCandidate(text, 0); start < text.length; ) {
      const { whole, begun } = tree.matchAt(text, start);
      const isPart =
        begun >= MIN_START.anywhere ||
        (begun >= minBeforeCut && isCutWithin(text, start + minBeforeCut, start + begun));
      const length = isPart ? begun + Number(begun > whole && text[start + begun] === '…') : whole;
      const span = { start, end: start + length };
      if (span.end > start && !isInsideMark(text, span)) spans.push(span);
      // Another secret may start inside this one. Going back no further than this keeps the search linear.
      start = tree.nextCandidate(text, Math.max(start + 1, span.end - MIN_START.anywhere));
    }
    return spans;
  }
}

// The first dots of an ellipsis may happen to be the secret's next characters.
function isCutWithin(text: string, first: number, last: number): boolean {
  for (let at = last; at >= Math.max(first, last - 3); at--) {
    CUT.lastIndex = at;
    if (CUT.test(text)) return true;
  }
  return false;
}
