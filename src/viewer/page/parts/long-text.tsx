import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countText } from '../../wording.js';
import { MAX_PIECE } from '../safe-text.js';

/** The start of a text in pieces, cut after a line where one is near, and never inside a character. */
function piecesOf(text: string, length: number, first: number): string[] {
  const pieces: string[] = [];
  for (let start = 0, size = first; start < Math.min(length, text.length); size = MAX_PIECE) {
    let piece = text.slice(start, start + size);
    if (start + size < text.length) {
      const lineEnd = start > 0 ? piece.lastIndexOf('\n') + 1 : 0;
      piece = lineEnd > size / 2 ? piece.slice(0, lineEnd) : piece.replace(/[\ud800-\udbff]$/, '');
    }
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}

/** Text of any length. A long one is shown a part at a time, and the browser lays out only the pieces in sight. */
export function LongText({ text, first = MAX_PIECE }: { readonly text: string; readonly first?: number }): VNode {
  const [wanted, setWanted] = useState(0);
  const [start = '', ...others] = wanted ? piecesOf(text, wanted, MAX_PIECE) : piecesOf(text, 1, first);
  const shown = others.reduce((length, piece) => length + piece.length, start.length);
  return (
    <>
      {start}
      {others.map((piece, index) => (
        <span key={index} class="piece">
          {piece}
        </span>
      ))}
      {text.length > shown && (
        <button type="button" class="link more" onClick={() => setWanted(shown * 10)}>
          Show more ({countText(text.length - shown)} characters left)
        </button>
      )}
    </>
  );
}
