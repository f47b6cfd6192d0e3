import fc from 'fast-check';
import { expect, test } from 'vitest';
import { messageSpans, spanAt } from './json-spans.js';

test('the span at a path holds the value that JSON.parse finds there, in any layout', () => {
  const key = fc.string({ unit: fc.constantFrom('a', '"', '\\', '}', ']', ',', ':', ' ', 'é') });
  const messages = fc.array(fc.dictionary(key, fc.dictionary(key, fc.jsonValue())), { maxLength: 3 });
  fc.assert(
    fc.property(messages, fc.constantFrom('', ' ', '\t\r'), (batch, indent) => {
      const text = ` ${JSON.stringify(batch, null, indent)}\r\n`;
      const spans = messageSpans(text);
      expect(spans).toHaveLength(batch.length);
      for (const [index, message] of JSON.parse(text).entries()) {
        for (const path of Object.keys(message).flatMap((outer) =>
          Object.keys(message[outer]).map((inner) => [outer, inner]),
        )) {
          const span = spanAt(text, spans[index], ...path);
          expect(JSON.parse(text.slice(span?.start, span?.end))).toEqual(message[path[0]][path[1]]);
        }
        expect(spanAt(text, spans[index], 'absent')).toBeUndefined();
      }
    }),
    { numRuns: 50 },
  );
});

test('of a repeated key the last counts, however it is escaped', () => {
  const text = '{"a":1,"\\u0061":22}';
  expect(spanAt(text, messageSpans(text)[0], 'a')).toEqual({ start: 16, end: 18 });
});
