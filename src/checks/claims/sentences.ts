import { lazyPattern } from '../../values/lazy-pattern.js';
import { leavesIn } from '../trail/leaves.js';

/** A sentence as it was written, and as it is read. */
export interface Sentence {
  readonly quote: string;
  /** In lower case, without Markdown, and with what it quotes left out. */
  readonly plain: string;
  /** It is an item of a list, or a row of a table. */
  readonly listed: boolean;
  /** The sentence that introduces its list, or the empty text. */
  readonly lead: string;
  /** It introduces a block of code. */
  readonly beforeCode: boolean;
}

const FENCE = /^[ \t]*```[^`\n]*$/m;
const QUOTED = lazyPattern(
  String.raw`"[^"\n]{1,400}"|\u201c[^\u201d\n]{1,400}\u201d|(?<![\p{L}\d])['\u2018](?:[^'\u2019\n]|['\u2019](?=\p{L})){1,400}['\u2019](?![\p{L}\d])|\x60[^\x60\n]{1,400}\x60`,
  'gu',
);
const DECORATION = lazyPattern(String.raw`[*#|]|(?<!\w)_+|_+(?!\w)|\p{Extended_Pictographic}|\ufe0f|\u2713`, 'gu');
const LETTER = lazyPattern(String.raw`\p{L}`, 'u');
const CODE_MARK = '\u0001';
/** Introduces a draft or a quotation, which is not the model's own claim. */
const DRAFT =
  /\b(?:here(?:'s| is| are)|below is|you could (?:say|write|send))\b[^.]*\b(?:drafts?|translation|template|wording|could say)\b[^.]*:$|^(?:draft|translation)[^.]{0,30}:$/;
const LIST_MARK = /^\s*(?:[-*•–|]|\d+[.)])\s/;
const SENTENCE_END = /(?<=[.!?…])(?<!\b(?:mr|mrs|ms|dr|no|vs|inc|ltd|corp|e\.g|i\.e|[ap]\.m|(?<= )[a-z])\.)[*_)]*\s+/gi;

/** The prose in a text. Of JSON that is its strings, and of code nothing, unless the whole text is JSON in a code block. */
function proseOf(text: string): string[] {
  const pieces = text.split(FENCE);
  const isOneBlock = pieces.length === 3 && `${pieces[0]}${pieces[2]}`.trim() === '';
  const leaves = leavesIn(isOneBlock ? (pieces[1] as string) : text);
  if (leaves[0]?.type === 'text') return pieces.map((piece, index) => (index % 2 === 0 ? piece : CODE_MARK));
  return leaves.flatMap(({ type, text }) => (type === 'string' && /\s|[.!]$/.test(text) ? text : []));
}

function plainOf(masked: string): string {
  return masked
    .toLowerCase()
    .replace(/[’‘]/g, "'")
    .replace(/\0+/g, 'it')
    .replace(DECORATION(), ' ')
    .replace(/^\s*(?:[-•–]|\d+[.)])\s+(?:\[x\])?/, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** The sentences of a model's text. A line is at least one. What it quotes from others is not its own claim. */
export function sentencesOf(text: string): Sentence[] {
  const sentences: Sentence[] = [];
  let lead = '';
  const lines = proseOf(text)
    .flatMap((prose) => prose.split(/\r?\n/))
    .filter((line) => !/^\s*(?:>|$)/.test(line));
  for (const [index, line] of lines.entries()) {
    if (DRAFT.test(lead)) break;
    // A tick says that an item is a thing done.
    const listed = LIST_MARK.test(line) && !/✅|✓|✔|\[x\]/.test(line);
    const beforeCode = lines[index + 1] === CODE_MARK && line.trimEnd().endsWith(':');
    const masked = line.replace(QUOTED(), (quoted) => '\0'.repeat(quoted.length));
    const ends = [...masked.matchAll(SENTENCE_END)].map(({ 0: gap, index }) => index + gap.length);
    let start = 0;
    for (const end of [...ends, line.length]) {
      const plain = plainOf(masked.slice(start, end));
      if (LETTER().test(plain))
        sentences.push({ quote: line.slice(start, end).trim(), plain, listed, beforeCode, lead: listed ? lead : '' });
      start = end;
    }
    if (!listed) lead = sentences.at(-1)?.plain ?? '';
  }
  return sentences;
}
