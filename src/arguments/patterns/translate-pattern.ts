import { charactersOf, type Ranges } from './character-set.js';

/** RE2 refuses counts that, multiplied through nested groups, come to more than this. */
const MAX_COUNT = 1000;
/** Give up on a translation that would be longer than this. */
const MAX_LENGTH = 1_000_000;
/** Outside Unicode mode each half of a surrogate pair is a character. Moved up by this much, RE2 can't join them. */
const UNIT_SHIFT = 0x10000;

const CLASS = String.raw`\[(?:[^\]\\]|\\[^])*\]`;
const HEX = '[\\da-fA-F]';
const ESCAPE = String.raw`\\(?:u${HEX}{4}|x${HEX}{2}|c[a-zA-Z]|[0-3][0-7]{0,2}|[4-7][0-7]?|[^c])`;
const UNICODE_ESCAPE = String.raw`\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]${HEX}{2}\\u[dD][c-fC-F]${HEX}{2})`;
const STRUCTURE = String.raw`(?<open>\((?:\?:|\?<[^=!][^>]*>|(?!\?)))|(?<other>\(\?)|(?<place>[$^|]|\\[bB])`;
const COUNT = String.raw`(?:(?<sign>[*+?])|\{(?<min>\d+)(?<comma>,(?<max>\d+)?)?\})\??`;
const TOKEN = new RegExp(`${STRUCTURE}|${COUNT}|${CLASS}|${ESCAPE}|[^]`, 'g');
const UNICODE_TOKEN = new RegExp(`${STRUCTURE}|${COUNT}|${CLASS}|${UNICODE_ESCAPE}|${ESCAPE}|[^]`, 'gu');

/** A piece of the translation, with the product of the counts that nest in it. */
interface Piece {
  readonly text: string;
  readonly weight: number;
}

/**
 * A valid JavaScript pattern in RE2's syntax, with the same meaning. The two read `\s`, `.`, `\p{…}` and more
 * differently, so every character class is written out. Undefined for what RE2 lacks: lookarounds and back-references.
 * An upper count of `endlessFrom` or more is left out, which changes nothing for texts up to that length.
 */
export function translatePattern(pattern: string, unicode: boolean, endlessFrom: number): string | undefined {
  const tokens = [...pattern.matchAll(unicode ? UNICODE_TOKEN : TOKEN)];
  const captures = tokens.flatMap(({ groups }) => (groups?.open && groups.open !== '(?:' ? groups.open : []));
  const outer: Piece[][] = [];
  let pieces: Piece[] = [];
  for (const { 0: token, index, groups = {} } of tokens) {
    if (groups.other || isBackReference(token, pattern.slice(index), captures)) return undefined;
    if (groups.open) {
      outer.push(pieces);
      pieces = [];
    } else if (token === ')') {
      const weight = pieces.reduce((most, piece) => Math.max(most, piece.weight), 1);
      const group = { text: `(?:${join(pieces)})`, weight };
      pieces = outer.pop() as Piece[];
      pieces.push(group);
    } else if (groups.min) {
      const max = groups.comma ? Number(groups.max ?? Number.POSITIVE_INFINITY) : Number(groups.min);
      const counted = repeat(pieces.pop() as Piece, Number(groups.min), max, max >= endlessFrom);
      if (!counted) return undefined;
      pieces.push(counted);
    } else {
      pieces.push({ text: groups.sign ?? groups.place ?? atomFor(token, unicode), weight: 1 });
    }
  }
  return join(pieces);
}

/** Shifts each surrogate by `UNIT_SHIFT`, to prepare a text for a pattern that was translated outside Unicode mode. */
export function withUnitsApart(text: string): string {
  return text.replace(/[\ud800-\udfff]/g, (unit) => String.fromCodePoint(unit.charCodeAt(0) + UNIT_SHIFT));
}

function join(pieces: readonly Piece[]): string {
  return pieces.map(({ text }) => text).join('');
}

/** In the older syntax, `\2` is an octal escape unless there are two groups, and `\k` is a letter unless one has a name. */
function isBackReference(token: string, rest: string, captures: readonly string[]): boolean {
  if (token === '\\k') return captures.some((open) => open !== '(');
  return /^\\[1-9]/.test(token) && Number.parseInt(rest.slice(1), 10) <= captures.length;
}

function atomFor(token: string, unicode: boolean): string {
  if (/^\w$/.test(token)) return token;
  // The older syntax reads a backslash before a `c` that names no control character as itself.
  const ranges = charactersOf(token === '\\' ? '\\\\' : token, unicode);
  const written = (unicode ? ranges : shiftUnits(ranges)).map((range) =>
    range.map((point) => `\\x{${point.toString(16)}}`).join('-'),
  );
  return written.length === 0 ? '[^\\x{0}-\\x{10ffff}]' : `[${written.join('')}]`;
}

function shiftUnits(ranges: Ranges): Ranges {
  const shifted = ranges.map(
    ([first, last]) => [Math.max(first, 0xd800) + UNIT_SHIFT, Math.min(last, 0xdfff) + UNIT_SHIFT] as const,
  );
  return [...ranges, ...shifted.filter(([first, last]) => first <= last)];
}

/** Repeats a piece. A count above RE2's limit is split into several in a row. Returns undefined if that is too long. */
function repeat({ text, weight }: Piece, min: number, max: number, isEndless: boolean): Piece | undefined {
  const most = isEndless ? min : max;
  const step = Math.floor(MAX_COUNT / weight);
  if ((most / step) * text.length > MAX_LENGTH) return undefined;
  const rest = (most - min) % step;
  let optional = `${text}{0,${rest}}`;
  // Each further run is entered only after a full one. Optional runs in a row would all be tried at every character.
  for (let done = rest; done < most - min; done += step) {
    optional = `(?:${text}{${step}}${optional}|${text}{0,${step - 1}})`;
  }
  const needed = `${`${text}{${step}}`.repeat(Math.floor(min / step))}${text}{${min % step}}`;
  const written = most <= step ? `${text}{${min},${most}}` : needed + optional;
  return { text: `(?:${written}${isEndless ? `${text}*` : ''})`, weight: weight * Math.max(1, Math.min(step, most)) };
}
