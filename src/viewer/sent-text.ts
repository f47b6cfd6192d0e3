import { joinPath } from '../arguments/readers/reading.js';
import { tokensIn } from '../values/json-tokens.js';

/** A piece of the arguments' text. Together the pieces are the text exactly as it was sent. */
export interface SentPiece {
  readonly text: string;
  readonly kind: 'key' | 'string' | 'literal' | 'plain';
  /** The path of the value that it is, opens or names. */
  readonly path?: string;
}

interface Level {
  readonly path: string;
  /** The index or key that the next value belongs to. Undefined in an object while a key is due. */
  key: string | number | undefined;
}

const EVERY_PIECE = /[\w.+-]+|\s+|./gsu;
const MAX_MARKED_LENGTH = 20_000;

function keyOf(token: string): string {
  try {
    return String(JSON.parse(token));
  } catch {
    return token.replace(/^["']|["']$/g, '');
  }
}

/** Splits arguments into pieces that know their path, so that the page can mark them. It takes any text, however broken. */
export function piecesOf(text: string): SentPiece[] {
  if (text.length > MAX_MARKED_LENGTH) return [{ text, kind: 'plain' }];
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
