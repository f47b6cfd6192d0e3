// What a decoder makes of the cases in test/fixtures/arguments.jsonl. --list prints each case that it does not get right.
// Usage: node bench/workers/accuracy.mjs <subject> [--list]
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { ArgumentError, tool } from 'onrecord';
import { loadPeer } from '../peers/load.mjs';
import { INEXPRESSIBLE, SIGNATURES } from '../subjects/signatures.mjs';

const REFUSED = Symbol('refused');

/** Only the error by which a library refuses counts as a refusal. Any other is a fault of this benchmark. */
function refusing(Refusal, decode) {
  return (text) => {
    try {
      return decode(text);
    } catch (error) {
      if (error instanceof Refusal) return REFUSED;
      throw error;
    }
  };
}

function ours(parameters) {
  const made = tool({ name: 'bench', parameters, execute: () => undefined });
  return refusing(ArgumentError, (text) => made.decode(text));
}

/** Frameworks read empty text as no arguments before a validator sees it. */
const orEmpty = (text) => (text.trim() === '' ? '{}' : text);
const afterParsing = (validate) => refusing(SyntaxError, (text) => validate(JSON.parse(orEmpty(text))));

const ajvWith = (coerceTypes) => async (schemas) => {
  const [{ Ajv }, { default: addFormats }] = await Promise.all([loadPeer('ajv'), loadPeer('ajv-formats')]);
  const ajv = addFormats(new Ajv({ coerceTypes, discriminator: true, allowUnionTypes: true }));
  const isValid = ajv.compile(schemas.ajv);
  return afterParsing((value) => (isValid(value) ? value : REFUSED));
};

const DECODERS = {
  onrecord: ({ shape }) => ours(shape),
  'onrecord-zod': ({ zod }) => ours(zod),
  zod: ({ zod }) => afterParsing((value) => zod.safeParse(value).data ?? REFUSED),
  ajv: ajvWith(true),
  'ajv-array': ajvWith('array'),
  async typia(schemas) {
    const { LlmJson } = await loadPeer('@typia/utils');
    const { parse, validate } = LlmJson.structuredOutput({ ...schemas.typia, $defs: {} }, true);
    return (text) => {
      const parsed = parse(orEmpty(text));
      return parsed.success && validate(parsed.data).success ? parsed.data : REFUSED;
    };
  },
};

/** Whether a value means what is expected: null is as good as absent, a UUID's case is free, and a date may be its text. */
function means(value, expected) {
  if (expected?.$date) {
    const lacksOffset = typeof value === 'string' && /:\d\d:\d\d$/.test(value);
    return new Date(lacksOffset ? `${value}Z` : value).getTime() === Date.parse(expected.$date);
  }
  if (typeof value === 'string' && /^[\da-f-]{36}$/i.test(value)) return value.toLowerCase() === expected;
  if (
    value?.constructor === Array ||
    typeof value !== 'object' ||
    typeof expected !== 'object' ||
    !value ||
    !expected
  ) {
    return isDeepStrictEqual(value ?? null, expected ?? null);
  }
  return Object.keys({ ...value, ...expected }).every((key) => means(value[key], expected[key]));
}

function verdictOn(decoded, { signature, expect }) {
  if (expect === 'refuse') return decoded === REFUSED ? 'right' : 'accepted';
  if (decoded === REFUSED) return 'refused';
  const received = { ...decoded };
  for (const [key, { fallback }] of Object.entries(SIGNATURES[signature].properties)) received[key] ??= fallback;
  return means(received, expect) ? 'right' : 'altered';
}

const { values, positionals } = parseArgs({ options: { list: { type: 'boolean' } }, allowPositionals: true });
const [subject] = positionals;
assert(Object.hasOwn(DECODERS, subject), `The subject is one of ${Object.keys(DECODERS).join(', ')}.`);

const cases = readFileSync(new URL('../../test/fixtures/arguments.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const counted = cases.filter(({ signature }) => !INEXPRESSIBLE.test(signature));
const verdicts = { right: 0, refused: 0, altered: 0, accepted: 0 };
for (const [signature, schemas] of Object.entries(SIGNATURES)) {
  const decode = await DECODERS[subject](schemas);
  for (const each of counted.filter((other) => other.signature === signature)) {
    const decoded = decode(each.arguments);
    const verdict = verdictOn(decoded, each);
    verdicts[verdict]++;
    if (values.list && verdict !== 'right') {
      const given = decoded === REFUSED ? '' : ` gives ${JSON.stringify(decoded)}`;
      console.log(`${verdict.padEnd(9)}(${signature}) ${each.arguments.replaceAll('\n', '\\n')}${given}`);
    }
  }
}
const unwritten = counted.find(({ signature }) => !Object.hasOwn(SIGNATURES, signature));
assert(!unwritten, `Add (${unwritten?.signature}) to bench/subjects/signatures.mjs.`);
const toRefuse = counted.filter(({ expect }) => expect === 'refuse').length;
console.log(JSON.stringify({ all: cases.length, counted: counted.length, toRefuse, ...verdicts }));
