// The time from the text of a call to its arguments. --bytes sets the text decoded in a sample: raise it for a profile.
// Usage: node [--cpu-prof] bench/workers/decode.mjs <subject> [typical | stringified | 64-bit | '1 MB' ...] [--bytes 1e6]
import assert from 'node:assert/strict';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { tool } from 'onrecord';
import { isQuick, median, wantsSample } from '../harness/sampling.mjs';
import { loadPeer } from '../peers/load.mjs';
import { z } from '../peers/zod.mjs';
import { CALLS } from '../subjects/calls.mjs';

const WARM_UP_SAMPLES = 5;

function ours(parameters) {
  const made = tool({ name: 'bench', parameters, execute: () => undefined });
  return (text) => made.decode(text);
}

/** `misses` names the calls whose meaning a subject does not give. A decoder gives undefined for a refusal. */
const SUBJECTS = {
  onrecord: { misses: [], create: (call) => ours(call.shape) },
  'onrecord-zod': { misses: [], create: (call) => ours(call.zod) },
  json: { misses: ['stringified', '64-bit'], create: () => (text) => JSON.parse(text) },
  ajv: {
    misses: ['stringified', '64-bit'],
    async create(call) {
      const { Ajv } = await loadPeer('ajv');
      const isValid = new Ajv({ coerceTypes: true }).compile(call.json);
      return (text) => {
        const value = JSON.parse(text);
        return isValid(value) ? value : undefined;
      };
    },
  },
  zod: {
    misses: ['64-bit'],
    create({ zod, zodAlone = zod }) {
      return (text) => zodAlone.parse(JSON.parse(text));
    },
  },
  'zod-compiled': {
    misses: ['64-bit'],
    create({ zod, zodAlone = zod }) {
      const compiled = z.compile(zodAlone);
      return (text) => compiled.parse(JSON.parse(text));
    },
  },
  'lossless-json': {
    misses: ['stringified'],
    async create() {
      const { parse, isInteger } = await loadPeer('lossless-json');
      const parseNumber = (digits) => (digits.length > 15 && isInteger(digits) ? BigInt(digits) : Number(digits));
      return (text) => parse(text, undefined, parseNumber);
    },
  },
};

const { values, positionals } = parseArgs({
  options: { bytes: { type: 'string', default: isQuick() ? '1e3' : '1e6' } },
  allowPositionals: true,
});
const [subject, ...names] = positionals;
assert(Object.hasOwn(SUBJECTS, subject), `The subject is one of ${Object.keys(SUBJECTS).join(', ')}.`);
const { create, misses } = SUBJECTS[subject];

async function measure(name) {
  assert(Object.hasOwn(CALLS, name), `The call is one of ${Object.keys(CALLS).join(', ')}.`);
  const decode = await create(CALLS[name]);
  const samples = CALLS[name].samples();
  const texts = samples.map(({ text }) => text);
  const repeats = Math.max(texts.length, Math.round(Number(values.bytes) / texts[0].length));
  const decoded = [];
  function time() {
    const start = performance.now();
    for (let at = 0; at < repeats; at++) decoded[at % texts.length] = decode(texts[at % texts.length]);
    return ((performance.now() - start) * 1000) / repeats;
  }

  for (let round = 0; round < WARM_UP_SAMPLES && !isQuick(); round++) time();
  const times = [];
  for (const start = performance.now(); wantsSample(times.length, start); ) times.push(time());

  const isRight = samples.every(({ meant }, at) => isDeepStrictEqual(decoded[at], meant));
  assert.equal(isRight, !misses.includes(name), `Whether ${subject} gives what the ${name} call means`);
  const outcome = isRight ? 'right' : decoded[0] === undefined ? 'refused' : 'wrong';
  return { name, bytes: texts.at(-1).length, microseconds: median(times), outcome };
}

const results = [];
for (const name of names.length > 0 ? names : Object.keys(CALLS)) results.push(await measure(name));
console.log(JSON.stringify(results));
