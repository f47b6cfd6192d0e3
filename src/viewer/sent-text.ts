import { joinPath } from '../arguments/readers/reading.js';
import { tokensIn } from '../values/json-tokens.js';
import type { Mark } from './argument-marks.js';

/** A piece of the arguments' text. Together the pieces are the text exactly as it was sent. */
export interface SentPiece {
  readonly text: string;
  readonly kind: 'key' | 'string' | 'literal' | 'plain';
  /** The path of the value that it is, opens or names. */
  readonly path?: string;
  readonly mark?: Mark;
}

interface Level {
  readonly path: string;
  /** The index or key that the next value belongs to. Undefined in an object while a key is due. */
  key: string | number | undefined;
}

const EVERY_PIECE = /[\w.+-]+|\s+|\P{ASCII}+|./gsu;
/** Past this many pieces, those with no mark are joined, since the page has an element for each. */
const MAX_PIECES = 5000;
const MAX_MARKED = 500;

function keyOf(token: string): string {
  try {
    return String(JSON.parse(token));
  } catch {
    return token.replace(/^["']|["']$/g, '');
  }
}

function tokensOf(text: string): SentPiece[] {
  const levels: Level[] = [];
  return Array.from(tokensIn(text, EVERY_PIECE), ({ text: token }): SentPiece => {
    const level = levels.at(-1);
    const path = level ? joinPath(level.path, level.key ?? '') : '';
    if (token === '{' || token === '[') {
      levels.push({ path, key: token === '[' ? 0 : undefined });
      return { text: token, kind: 'plain', path };
    }
    if (token === '}' || token === ']') levels.pop();
    if (token === ',' && level) level.key = typeof level.key === 'number' ? level.key + 1 : undefined;
    if (!/^["'\w.+-]/.test(token)) return { text: token, kind: 'plain' };
    if (level && level.key === undefined) {
      level.key = keyOf(token);
      return { text: token, kind: 'key', path: joinPath(level.path, level.key) };
    }
    return { text: token, kind: /^["']/.test(token) ? 'string' : 'literal', path };
  });
}

/** Splits arguments into pieces, each with its path and its mark. It takes any text, however broken. */
export function piecesOf(text: string, marks: readonly Mark[] = []): SentPiece[] {
  const byPlace = new Map(marks.map((mark) => [`${Boolean(mark.onKey)} ${mark.path}`, mark]));
  const tokens = tokensOf(text);
  const pieces: SentPiece[] = [];
  let marked = 0;
  for (const token of tokens) {
    const mark = token.path === undefined ? undefined : byPlace.get(`${token.kind === 'key'} ${token.path}`);
    const last = pieces.at(-1);
    if (mark && marked++ < MAX_MARKED) pieces.push({ ...token, mark });
    else if (tokens.length <= MAX_PIECES) pieces.push(token);
    else if (!last || last.mark) pieces.push({ text: token.text, kind: 'plain' });
    else pieces[pieces.length - 1] = { text: last.text + token.text, kind: 'plain' };
  }
  return pieces;
}
