// Secrets, the forms in which a record can hold one, and a search for them that shares no code with redaction.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fail, toolContent } from 'onrecord';
import type { Redact, RunStore } from 'onrecord/store';

export const SEED = Number(process.env.REDACTION_SEED ?? 14);

const ALPHABET = [...'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'];
const AWKWARD = ['-', '"', "'", '\\', '/', ' ', '+', '%', '@', '\n', 'é', '😀', '}', ','];
const PATTERN = /sk_[a-z\d]{12}[^a-z\d]{1,2}[a-z\d]{12}_z/gi;

/** A source of secrets and of choices, which gives the same ones for the same seed. */
export function dice(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit: number): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  const pick = <T>(items: readonly T[]): T => items[below(items.length)] as T;
  const word = () => Array.from({ length: 12 }, () => pick(ALPHABET)).join('');
  return { below, pick, secret: () => `sk_${word()}${pick(AWKWARD)}${word()}_z` };
}
export type Dice = ReturnType<typeof dice>;

/** Each kind of rule, made to hit these secrets. A pattern and a function need all of a secret to know it. */
export const RULES = {
  string: (secrets: string[]): Redact => secrets,
  pattern: (): Redact => PATTERN,
  function: (): Redact => (text) => text.replace(PATTERN, '[redacted]'),
  field: (): Redact => ({ field: 'key' }),
};
export type RuleKind = keyof typeof RULES;

/** One form of a secret, and the kinds of rule that are not meant to find it there. */
export type Form<T> = readonly [name: string, make: (secret: string, dice: Dice) => T, exempt?: RuleKind[]];

const quoted = (secret: string) => JSON.stringify(secret);
const inJson = (secret: string) => `{"key":${quoted(secret)}}`;
const asEscapes = (text: string) =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const noise = ({ below }: Dice) => Buffer.from(Array.from({ length: below(7) }, () => 128 + below(128)));
const amidNoise = (secret: string, dice: Dice) =>
  Buffer.concat([noise(dice), Buffer.from(inJson(secret)), noise(dice)]);
const base64 = (secret: string, dice: Dice) => amidNoise(secret, dice).toString('base64');
/** An echo, before the field that shows it to be a secret. */
const echoed = (echo: string, secret: string) => `{"url":${quoted(echo)},"conn":${inJson(secret)}}`;

/** What a model may send as a call's arguments. */
export const CALLS: Form<string>[] = [
  ['JSON', inJson],
  ['JSON in JSON', (secret) => quoted(inJson(secret))],
  ['\\u escapes', (secret) => `{"${asEscapes('key')}":"${asEscapes(secret)}"}`],
  ['a bare key', (secret) => `{key: ${quoted(secret)}}`],
  ['a Python literal', (secret) => `{'key': '${quoted(secret).slice(1, -1).replace("'", "\\'")}'}`, ['function']],
  ['a nested value', (secret) => `{"b":${quoted(secret)},"key":{"a":[${quoted(secret)}]}}`],
  ['a cut after the secret', (secret, { below }) => `{"key":${quoted(secret)},"b":"xyz`.slice(0, -1 - below(8))],
  ['a cut inside the secret', (secret, { below }) => inJson(secret).slice(0, 19 + below(19))],
  ['a cut inside its escapes', (secret, { below }) => `{"key":"${asEscapes(secret)}`.slice(0, 80 + below(100))],
  ['a cut in JSON in JSON', (secret, { below }) => quoted(inJson(secret)).slice(0, 23 + below(19))],
  ['a stray quote', (secret) => `{"key":"ab"${secret}"}`],
  ['a stray quote and brace', (secret) => `{"key":"ab"} ${secret}"}`],
  ['a stray quote and comma', (secret) => `{"key":"ab",${secret}","b":"x"}`],
  ['doubled quotes', (secret) => `{"key":"${quoted(secret)}"}`, ['function']],
  ['no quotes', (secret) => `{"key": Bearer ${secret}}`],
  ['no colon', (secret) => `{"key" ${quoted(secret)}}`],
  ['no comma', (secret) => `{"b":"x" "key":${quoted(secret)} "c":1}`],
  ['escaped quotes alone', (secret) => quoted(inJson(secret)).slice(1, -1)],
  ['an escape that is none', (secret) => `{"key":"\\q ${quoted(secret).slice(1)}}`],
];

/** Any text. */
export const TEXTS: Form<string>[] = [
  ...CALLS,
  ['prose', (secret) => `It is ${secret}, so send ${inJson(secret)}.`],
  ['an earlier echo', (secret) => echoed(`db://u:${secret}@h`, secret)],
  ['a URL', (secret) => echoed(`https://h/?k=${encodeURIComponent(secret)}`, secret), ['function']],
  ['a URL in a URL', (secret) => echoed(encodeURIComponent(encodeURIComponent(secret)), secret), ['function']],
  ['a form', (secret) => echoed(`${new URLSearchParams({ k: secret })}`, secret), ['function']],
  ['a shortened quote', (secret) => echoed(`Got ${secret.slice(0, 27)}…`, secret), ['pattern', 'function']],
  ['hex', (secret) => echoed(Buffer.from(secret).toString('hex'), secret), ['pattern', 'function']],
  ["a Buffer's JSON", (secret) => echoed(JSON.stringify(Buffer.from(secret)), secret)],
  ['base64', base64],
  ['base64url', (secret, dice) => amidNoise(secret, dice).toString('base64url')],
  ['wrapped base64', (secret, dice) => `${'QUJD'.repeat(12)}${base64(secret, dice)}`.replace(/.{76}/g, '$&\r\n')],
  ['a data URL', (secret, dice) => `data:text/plain;base64,${base64(secret, dice)}`],
  ['basic authentication', (secret) => echoed(`Basic ${Buffer.from(`u:${secret}`).toString('base64')}`, secret)],
  [
    'base64 after a path',
    (secret, { below }) => echoed(`/${'p'.repeat(below(4))}/${Buffer.from(secret).toString('base64')}`, secret),
    ['pattern', 'function'],
  ],
];

class Account {
  key: string;
  constructor(key: string) {
    this.key = key;
  }
}

function padded(secret: string, dice: Dice): ArrayBuffer {
  const bytes = amidNoise(secret, dice);
  const whole = new Uint8Array(Math.ceil(bytes.length / 8) * 8);
  whole.set(bytes);
  return whole.buffer;
}

const VIEWS = [DataView, Uint8Array, Uint8ClampedArray, Int16Array, Uint32Array, Float64Array, BigInt64Array];

/** Any value that is no text. */
export const VALUES: Form<unknown>[] = [
  ['an object', (secret) => ({ url: `db://u:${secret}@h`, conn: { key: secret } })],
  ['a key', (secret) => [{ [secret]: 1 }, { key: secret }]],
  ['an object with $', (secret) => ({ $: secret, key: secret })],
  ['an instance', (secret) => [secret, new Account(secret)]],
  ['a Map', (secret) => new Map<unknown, unknown>([[[secret], secret]]).set('key', secret)],
  ['a Set', (secret) => [secret, { key: new Set([secret]) }]],
  ['a shared object', (secret) => ((shared) => ({ shared, key: shared }))({ inner: secret })],
  ['a cycle', (secret) => ((node) => Object.assign(node, { self: node }))({ echo: secret, key: secret })],
  ['an error', (secret) => new Error(secret, { cause: Object.assign(new TypeError(secret), { key: secret }) })],
  ['a failure', (secret) => fail(secret, { data: [secret], cause: { key: secret } })],
  ['a URL object', (secret) => [new URL(`https://h/?k=${encodeURIComponent(secret)}`), { key: secret }], ['function']],
  ['a RegExp', (secret) => [new RegExp(secret.replace(/[\\+}]/, '\\$&')), { key: secret }], ['function']],
  ['a Buffer', amidNoise],
  ['a Buffer in the field', (secret) => [secret, { key: Buffer.from(secret) }]],
  ['UTF-16 bytes', (secret) => [Buffer.from(secret, 'utf16le'), { key: secret }], ['pattern', 'function']],
  ["a Buffer's toJSON", (secret, dice) => amidNoise(secret, dice).toJSON()],
  ['an ArrayBuffer', padded],
  ...VIEWS.map((View): Form<unknown> => [`a ${View.name}`, (secret, dice) => new View(padded(secret, dice))]),
  ['a file', (secret, dice) => toolContent([{ type: 'file', data: amidNoise(secret, dice), mediaType: 'a/b' }])],
];

/** The messages that can hold a text. */
export const MESSAGES: ((text: string) => object)[] = [
  (text) => ({ role: 'system', content: text }),
  (text) => ({ role: 'user', content: 'Hi.', providerOptions: { host: { note: text } } }),
  ...[
    (text: string) => ({ type: 'text', text }),
    (text: string) => ({ type: 'reasoning', text }),
    (text: string) => ({ type: 'image', image: text }),
    (text: string) => ({ type: 'file', data: text, mediaType: 'a/b' }),
    (text: string) => ({ type: 'file', data: 'AAAA', filename: text, mediaType: 'a/b' }),
    (text: string) => ({ type: 'reasoning-file', data: text, mediaType: 'a/b' }),
    (text: string) => ({ type: 'custom', kind: 'a.b', [text]: 1 }),
    (text: string) => ({ type: 'tool-call', toolCallId: 'c', toolName: 't', input: { text }, providerExecuted: true }),
    (text: string) => ({ type: 'tool-approval-response', approvalId: 'a', approved: true, by: text, reason: text }),
    ...[
      (text: string) => ({ type: 'error-text', value: text }),
      (text: string) => ({ type: 'json', value: { type: text } }),
      (text: string) => ({ type: 'execution-denied', reason: text }),
      (text: string) => ({ type: 'content', value: [{ type: 'text', text }] }),
      (text: string) => ({ type: 'content', value: [{ type: 'file-url', url: text }] }),
      (text: string) => ({ type: 'content', value: [{ type: 'file', data: { type: 'data', data: text } }] }),
    ].map((output) => (text: string) => ({
      type: 'tool-result',
      toolCallId: 'c',
      toolName: 't',
      output: output(text),
    })),
  ].map((part) => (text: string) => ({ role: 'assistant', content: [part(text)] })),
];

const WINDOW = 8;

/** Pieces of a secret, as they read in text and in base64 at each alignment. */
function tracesOf(secret: string): string[] {
  return [secret.slice(3, 15), secret.slice(-14, -2)].flatMap((word) => {
    const inBase64 = (bytes: Buffer) =>
      [0, 1, 2].map((skip) =>
        bytes
          .subarray(skip, skip + 9)
          .toString('base64url')
          .slice(0, WINDOW + 4),
      );
    const bytes = Buffer.from(word);
    const texts = [word, ...inBase64(bytes), ...inBase64(Buffer.from(word, 'utf16le'))];
    return texts.flatMap((text) => [0, 2, 4].map((at) => text.slice(at, at + WINDOW)));
  });
}

/** The secrets of which some text has a trace, each with the text around it. */
export function tracesIn(haystack: string, secrets: readonly string[]): Map<string, string> {
  const owners = new Map(secrets.flatMap((secret) => tracesOf(secret).map((trace) => [trace, secret] as const)));
  const text = haystack
    .replace(/\0+/g, '')
    .replace(/(?:\\+u00|%(?:25)*)([3-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/(?:[3-7][\da-f]){8,}/g, (hex) => `${hex} ${Buffer.from(hex, 'hex')}`)
    .replace(/(?:\d{2,3},){8,}/g, (list) => `${Buffer.from(list.split(',').map(Number))}`)
    .replaceAll('+', '-')
    .replaceAll('/', '_');
  const found = new Map<string, string>();
  const isSeen = new Set<string>();
  for (const { 0: run, index } of text.matchAll(/[\w-]{8,}/g)) {
    if (isSeen.has(run)) continue;
    isSeen.add(run);
    for (let at = 0; at + WINDOW <= run.length; at++) {
      const secret = owners.get(run.slice(at, at + WINDOW));
      if (secret) found.set(secret, text.slice(Math.max(0, index + at - 80), index + at + 60));
    }
  }
  return found;
}

/** Every byte of every file in a store's folder, the write-ahead log too, which has what was overwritten since. */
export function bytesOf({ path }: RunStore): string {
  if (!existsSync(`${path}-wal`)) throw new Error('The store has no log. Was it closed?');
  const files = readdirSync(dirname(path)).map((name) => join(dirname(path), name));
  return files.map((file) => (statSync(file).isFile() ? readFileSync(file, 'latin1') : '')).join('\n');
}
