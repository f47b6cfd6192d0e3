// How fast the decoder refuses input past a limit, and how its cost grows below one.
// Usage: npm run build && node --expose-gc --min-semi-space-size=128 --max-semi-space-size=128 bench/limits.mjs
import assert from 'node:assert/strict';
import { ArgumentError, shape as s, tool } from '../dist/index.js';

const MiB = 2 ** 20;
const toolFor = (v) => tool({ name: 'bench', parameters: v['~shape'] ? s.object({ v }) : v, execute: () => undefined });
/** Flat, as text from a socket is, so that joining its pieces is not timed. */
const call = (json) => Buffer.from(`{"v":${json}}`).toString();
const quote = (text, times) => (times === 0 ? text : quote(JSON.stringify(text), times - 1));
const list = (item, length) => `[${Array(length).fill(item)}]`;

/** The median of seven runs. */
function milliseconds(work, repeats = 1) {
  const times = Array.from({ length: 7 }, () => {
    globalThis.gc?.();
    const start = performance.now();
    for (let run = 0; run < repeats; run++) work();
    return (performance.now() - start) / repeats;
  });
  return times.sort((a, b) => a - b)[3];
}

const refusals = [
  ['17 MiB of text', s.string(), () => call(`"${'x'.repeat(17 * MiB)}"`)],
  ['18 MiB in 9 Mi characters', s.string(), () => call(`"${'é'.repeat(9 * MiB)}"`)],
  ['15 million open brackets', s.unknown(), () => call('['.repeat(15e6))],
  ['the same, quoted', s.array(s.unknown()), () => call(`"${'['.repeat(15e6)}"`)],
  ['1e999999999', s.bigint(), () => call('1e999999999')],
  ['the same, quoted, for a decimal', s.decimal(), () => call('"1e999999999"')],
  ['15 million digits', s.bigint(), () => call('9'.repeat(15e6))],
  ['the same, quoted', s.bigint(), () => call(`"${'9'.repeat(15e6)}"`)],
  ['arguments quoted 21 times over', s.int(), () => quote('{"v":1}', 21)],
  ['a list quoted 22 times over', s.array(s.int()), () => call(quote('[1]', 22))],
  ['too deep after 8 MB of items', s.unknown(), () => call(`[${'1,'.repeat(4e6)}${'['.repeat(200)}`)],
  ['1e999999999 after 8 MB of items', s.unknown(), () => call(`[${'1.0,'.repeat(2e6)}1e999999999]`)],
];

console.table(
  refusals.map(([input, type, makeText]) => {
    const [made, text] = [toolFor(type), makeText()];
    let message;
    const ms = milliseconds(() =>
      assert.throws(
        () => made.decode(text),
        (error) => {
          ({ message } = error);
          return error instanceof ArgumentError && error.issues[0].code === 'limit';
        },
      ),
    );
    return { input, 'refused in ms': Number(ms.toFixed(2)), 'message length': message.length };
  }),
);

const link = s.optional(s.lazy('Chain', () => chain));
const chain = s.union([s.object({ next: link, a: s.int() }), s.object({ next: link, b: s.int() })]);
const side = (key) => ({ type: 'object', properties: { next: { $ref: '#/$defs/Chain' } }, required: [key] });
const chainsSchema = {
  properties: { v: { type: 'array', items: { $ref: '#/$defs/Chain' } } },
  $defs: { Chain: { anyOf: [side('a'), side('b')] } },
};
const chainText = (depth) => `${'{"next":'.repeat(depth)}{"b":"1"}${',"b":1}'.repeat(depth)}`;
const rows = s.array(s.object({ id: s.int64(), name: s.string() }));

const growth = [
  ['rows', rows, (size) => list('{"id":7,"name":"kelp"}', 2000 * size)],
  ['rows, each quoted', rows, (size) => list(quote('{"id":9007199254740993,"name":1.50}', 1), 2000 * size)],
  ['unique items', s.array(s.int(), { uniqueItems: true }), (size) => `[${[...Array(5000 * size).keys()]}]`],
  ['nested unions, deeper', s.array(chain), (size) => list(chainText(12 * size), 100)],
  ['nested unions, more', s.array(chain), (size) => list(chainText(12), 100 * size)],
  ['nested anyOf, deeper', chainsSchema, (size) => list(chainText(12 * size), 100)],
];

/** What one decoding allocates. The large young generation keeps a collection from running meanwhile. */
function allocated(work) {
  globalThis.gc?.();
  const before = process.memoryUsage().heapUsed;
  work();
  return process.memoryUsage().heapUsed - before;
}

console.table(
  growth.map(([input, type, makeJson]) => {
    const made = toolFor(type);
    const [small, large] = [1, 10].map((size) => call(makeJson(size))).map((text) => () => made.decode(text));
    milliseconds(large);
    const [smallMs, largeMs] = [milliseconds(small, 10), milliseconds(large)];
    return {
      input,
      'ms at 1x': Number(smallMs.toFixed(2)),
      'time at 10x': Number((largeMs / smallMs).toFixed(1)),
      'memory at 10x': Number((allocated(large) / allocated(small)).toFixed(1)),
    };
  }),
);
