import fc from 'fast-check';
import { expect, it } from 'vitest';
import { piecesOf } from '../../src/cli/audit/split-json.js';

async function* chunksOf(text, size) {
  for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
}

it("gives a list's items and a file's lines whole, wherever the chunks end", async () => {
  const text = fc.string({ unit: fc.constantFrom(...'\\"[]{},\n a') });
  const values = fc.array(fc.oneof(text, fc.jsonValue(), fc.dictionary(text, fc.array(text))), { maxLength: 5 });
  const property = fc.asyncProperty(values, fc.integer({ min: 1, max: 9 }), fc.nat(2), async (items, size, indent) => {
    const lines = items.map((item) => JSON.stringify(item));
    for (const [name, file] of [
      ['a.json', JSON.stringify(items, null, indent)],
      ['a.jsonl', lines.join('\n')],
    ]) {
      const read = [];
      for await (const piece of piecesOf(name, chunksOf(file, size))) read.push(JSON.stringify(JSON.parse(piece.text)));
      expect(read).toEqual(lines);
    }
  });
  await fc.assert(property);
});
