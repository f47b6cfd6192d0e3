// When a text holds a value, allowing for how people type: `#W123` is `w123`, and `4111 1111` is `41111111`. It never
// takes a part of a longer value for the value, so 42 is not in `420`, `A-42` or `42.5`.
import { Decimal } from '../../values/decimal.js';
import { toPlainJson } from '../../values/plain-json.js';
import { isNumeric } from '../../values/value-kind.js';

/** These scripts put no space between a word and an id, so their letters end one as a space does. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar'];
const LETTER = `[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED.map((script) => `\\p{scx=${script}}`).join('')}]]`;

/** Compiling these takes milliseconds, which an import must not spend. */
let compiled: Readonly<Record<'word' | 'joinsBefore' | 'joinsAfter', RegExp>> | undefined;

function patterns(): NonNullable<typeof compiled> {
  compiled ??= {
    word: new RegExp(`${LETTER}+`, 'gv'),
    // A full stop joins, but not in "No.42", nor after an id that ends in a digit, as in "invoice_42.pdf".
    joinsBefore: new RegExp(`(?<=${LETTER}(?:_+|[\\-@+]|\\.(?!\\d))?|\\d[.:\\/](?=\\d))`, 'yv'),
    joinsAfter: new RegExp(`(?:_*|[\\-@]|(?<!\\d)\\.)${LETTER}|(?<=\\d)[.:\\/]\\d`, 'yv'),
  };
  return compiled;
}

const NOT_ASCII = /[^ -~\n\t\r]/;
const INVISIBLE = /[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;
const DASH = /[\u2010-\u2013\u2212]/g;
/** A line break that was escaped once too often, or the backslash that Markdown puts before a mark. */
const ESCAPE = /\\{1,4}([nrt])|\\(?=[_*#.@-])/g;
/** A number with commas that can't be a list of numbers. */
const THOUSANDS = /(?<=[$€£¥]) ?\d{1,3}(?:,\d{3})+(?!\d)|(?<![\w.,])\d{1,2}(?:,\d{3})+(?!\d)/g;
const NUMBER = /(?<![\w.-])-?\d+(?:,\d{3})*(?:\.\d+)?(?![\w@]|[.-]\d)/g;
/** Groups of a long number, as in a card, a phone number or an IBAN, with any letters that belong to it. */
const GROUPED =
  /(?<![\w@./:-])(?:([a-z]{1,4})[ -])?((?:[a-z]{2}\d\d [a-z]{4}(?= \d)|\+?\(?[a-z]{0,4}\d[a-z\d]{0,15}\)?)(?:(?:[ -]|(?<=\))|\.(?=\d{2,4}[.-]\d)|(?<=[. -]\d{2,4})\.)\(?[a-z]{0,4}\d[a-z\d]{0,15}\)?){0,15})(?![\w@]|[./:-]\w)/g;
/** A UUID without its dashes, a commit's hash, or a MAC address. */
const HEX = /\b(?:[\da-f]{32}|[\da-f]{40}|[\da-f]{2}(?:[:-][\da-f]{2}){5})\b/g;
const CODE = /^(?:\+?[a-z\d ().-]{3,60}|[\da-f:]{17})$/;
const SPACED_IBAN = /\b[a-z]{2}\d\d(?: [a-z\d]{4}){2,7}(?: [a-z\d]{1,3})?\b/g;
/** Some groups of a long number, such as a card's. */
const IN_FOURS = /^[a-z\d]{2}\d\d(?: \d{4})+$/;
const DECIMAL = /^-?\d+\.\d+$/;
/** With fewer digits, numbers that stand side by side would pass for one: "42 0" is not 420. */
const SHORTEST_GROUPED = 5;

/** A text in the form in which it is compared. */
export function fold(text: string): string {
  let folded = NOT_ASCII.test(text) ? text.normalize('NFKC').replace(INVISIBLE, '').replace(DASH, '-') : text;
  if (folded.includes('\\')) folded = folded.replace(ESCAPE, (_, space) => (space ? ' ' : ''));
  if (folded.includes(',')) folded = folded.replace(THOUSANDS, (digits) => digits.replaceAll(',', ''));
  return folded.toLowerCase().replace(SPACED_IBAN, joinIban);
}

/** Its check digits say where an IBAN ends, also where a sum follows it. Joined, no part of it passes for a value. */
function joinIban(spaced: string): string {
  const groups = spaced.split(' ');
  for (let count = groups.length; count > 3; count--) {
    const iban = groups.slice(0, count).join('');
    const digits = [...iban.slice(4), ...iban.slice(0, 4)].map((letter) => Number.parseInt(letter, 36)).join('');
    if (BigInt(digits) % 97n === 1n) return [iban, ...groups.slice(count)].join(' ');
  }
  return spaced;
}

const squash = (text: string): string => text.replace(/[^a-z\d]/g, '');
const wordsIn = (folded: string): string[] => folded.match(patterns().word) ?? [];

/** The other ways to write the numbers and codes in a folded text: `42.50` as `42.5`, and `hat 136` as `hat136`. */
function respellingsIn(folded: string): string[] {
  if (!/\d/.test(folded) || /^[a-z\d_]{0,31}$/.test(folded)) return [];
  const respellings: string[] = [];
  for (const [hex] of folded.matchAll(HEX)) {
    // People refer to a commit by the start of its hash.
    respellings.push(
      squash(hex),
      ...(hex.length === 40 ? [7, 8, 9, 10, 12].map((length) => hex.slice(0, length)) : []),
    );
  }
  for (const [digits] of folded.matchAll(NUMBER)) {
    if (/\D/.test(digits)) respellings.push(new Decimal(digits.replaceAll(',', '')).toFixed());
  }
  for (const [, letters, groups = ''] of folded.matchAll(GROUPED)) {
    const joined = squash(groups);
    if (letters) respellings.push(letters + joined);
    if (joined !== groups && joined.length >= SHORTEST_GROUPED) respellings.push(joined);
    if (groups[0] === '+') respellings.push(squash(groups.replace(/^\+\d{1,3}[ .-]/, '')));
  }
  return respellings;
}

/** What to index a folded text under, so that `Spelling.keys` find it. */
export function keysOf(folded: string): string[] {
  return wordsIn(folded).concat(respellingsIn(folded).map((respelling) => `=${respelling}`));
}

/** What people leave off a value, or add to it, without making it another. */
function bare(folded: string): string {
  const trimmed = folded.trim().replace(/^(?:[#@]|mailto:|tel:)/, '');
  return /^(?:https?:\/\/|www\.)/.test(trimmed) ? trimmed.replace(/^(?:https?:\/\/)?(?:www\.)?|\/$/g, '') : trimmed;
}

/** The forms of a code without its spaces and dashes. A model often adds the country to a phone number. */
function joinedForms(literal: string): string[] {
  if (!CODE.test(literal) || !/\d/.test(literal) || DECIMAL.test(literal) || literal[0] === '-') return [];
  const joined = squash(literal);
  if (joined !== literal && joined.length < SHORTEST_GROUPED && /^\d+$/.test(joined)) return [];
  const local = literal[0] === '+' && joined.length >= 10 ? [1, 2, 3].map((length) => joined.slice(length)) : [];
  return [joined, ...local.flatMap((digits) => [digits, `0${digits}`])];
}

/** A value, ready to be looked for. */
export class Spelling {
  /** Lists of keys. A text that holds the value is indexed under all the keys of one of them. */
  readonly keys: readonly (readonly string[])[];
  readonly #literals: readonly string[];
  readonly #patterns: RegExp[] = [];

  constructor(value: unknown) {
    const text = String(toPlainJson(value));
    const isNumber = (isNumeric(value) && /^-?[\d.]+(?:e[+-]\d{1,2})?$/.test(text)) || DECIMAL.test(text);
    const literal = isNumber ? new Decimal(text).toFixed() : bare(fold(text));
    this.#literals = literal === '' ? [] : [...new Set([literal, ...joinedForms(literal)])];
    this.keys = this.#literals.flatMap((each) => [wordsIn(each), [`=${each}`]]);
  }

  /** Whether a folded text holds the value. */
  isIn(folded: string): boolean {
    return this.#isWrittenIn(folded) || respellingsIn(folded).some((respelling) => this.#literals.includes(respelling));
  }

  /** The same, for a text that was found under one of the lists in `keys`. */
  isIndexedIn(folded: string, keys: readonly string[]): boolean {
    return keys[0]?.[0] === '=' || this.#isWrittenIn(folded);
  }

  /** Is the same for values that are found in the same texts. */
  get identity(): string {
    return this.#literals[0] ?? '';
  }

  /** Whether a folded text that holds the value has nothing else. */
  isAllOf(folded: string): boolean {
    if (folded.length > (this.#literals[0]?.length ?? 0) * 2 + 30) return false;
    const { keys } = new Spelling(folded);
    const own = this.keys.map((words) => words.join(' '));
    return keys.some((words) => words[0]?.[0] === '=' && own.includes(words[0]));
  }

  #isWrittenIn(folded: string): boolean {
    return this.#literals.some((literal, index) => this.#standsIn(folded, literal, index));
  }

  #standsIn(folded: string, literal: string, index: number): boolean {
    if (!/\s/.test(literal)) {
      for (let start = folded.indexOf(literal); start >= 0; start = folded.indexOf(literal, start + 1)) {
        if (standsAlone(folded, start, start + literal.length)) return true;
      }
      return false;
    }
    this.#patterns[index] ??= new RegExp(literal.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&').replace(/\s+/g, '\\s+'), 'g');
    for (const { 0: found, index: start } of folded.matchAll(this.#patterns[index])) {
      const end = start + found.length;
      const goesOn =
        /^ \d{4}\b/.test(folded.slice(end, end + 6)) || /\b\d{4} $/.test(folded.slice(Math.max(0, start - 6), start));
      if (standsAlone(folded, start, end) && !(goesOn && IN_FOURS.test(literal))) return true;
    }
    return false;
  }
}

function standsAlone(folded: string, start: number, end: number): boolean {
  const { joinsBefore, joinsAfter } = patterns();
  joinsBefore.lastIndex = start;
  joinsAfter.lastIndex = end;
  return (!joinsBefore.test(folded) || folded.endsWith('www.', start)) && !joinsAfter.test(folded);
}
