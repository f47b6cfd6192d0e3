import { createHash } from 'node:crypto';
import { Agent, fail, type RunDiagnostics, recordRun, shape, toMarkdown, tool, toolContent } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { openStore, type Redact } from 'onrecord/store';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isFailure } from '../../src/diagnostics/failure.js';
import { startCollector } from '../../src/otel/fixtures/collector.js';
import { Redactor } from '../../src/redaction/redaction.js';
import { reviveValue, saveAllFields } from '../../src/values/saved-value.js';
import { closing, recording, runReturning, scratchPath } from '../store/support.js';
import { bytesOf } from './plants.js';

const SECRET = 'sk_live_Zq81hunterXv93LmNoPq7R';
const KEY = { field: 'key' };

async function runCalling(args: string, execute: () => unknown = () => 'Fine.') {
  const parameters = shape.object({ key: shape.optional(shape.boolean()) });
  const tools = [tool({ name: 't', parameters, execute })];
  const model = scriptedModel([{ calls: [{ name: 't', args }] }, 'Done.']);
  return { tools, ...(await new Agent({ name: 'clerk', model, tools }).run('Go.')) };
}

test.each<[string, Redact, string, string]>([
  ['the start of a secret in cut-off JSON', SECRET, '{"a":"Use sk_li', '{"a":"Use [redacted]'],
  ['a secret that is cut off in an escape', `${SECRET}é`, `?a=${SECRET}%C3`, '?a=[redacted]'],
  ['the start of a secret in a cut-off reply', SECRET, 'It is sk_live_Zq81h', 'It is [redacted]'],
  ['not a start that other keys share', SECRET, 'Keys start with sk_live_', 'Keys start with sk_live_'],
  ['both of two secrets that overlap', ['abcdef', 'defghi'], 'abcdefghi', '[redacted]'],
  ['nothing inside a mark', ['red', 'ted]'], '[redacted] red', '[redacted] [redacted]'],
  ['all of a cut-off string from a pattern', /BEGIN.*END/s, '{"a":1,"b":"BEGIN x]', '{"a":1,"b":"[redacted]'],
  ['a cut-off number from a pattern', /4111\d{12}/, '{"card":41111111', '{"card":[redacted]'],
  ['a match that is percent-encoded', /\w+@h/, '?to=ada%40h&a=%20', '?to=[redacted]&a=%20'],
  ['the rest of a call after a stray quote', KEY, '{"a":1,"key":"ab"cd",\n"b":2}', '{"a":1,"key":"[redacted]"'],
  ['only the rest of the line in other text', KEY, 'Send {"key":"a"b"}\nNow.', 'Send {"key":"[redacted]"\nNow.'],
  ['only the value in JSON lines', KEY, '{"key":1,"a":2}\n{"b":3}', '{"key":"[redacted]","a":2}\n{"b":3}'],
  ['only within a string of valid JSON', KEY, '{"a":"{key: b c}","d":1}', '{"a":"{key: [redacted]","d":1}'],
  ['not the name of a type', KEY, '{"key":{"type":"string"},"a":"string"}', '{"key":"[redacted]","a":"string"}'],
  ['all of a token that has base64 parts', [/ey\w+\.\w+/, KEY], `${btoa('{"key":"ab"}')}.signed`, '[redacted]'],
])('hides %s', (_, redact, text, expected) => {
  expect(new Redactor(redact).text(text)).toBe(expected);
});

test('hides what JSON.parse and a parser of the host quote of a broken text', () => {
  const redactor = new Redactor(SECRET);
  expect(() => JSON.parse(`{"key":${SECRET}}`)).toThrow(
    expect.toSatisfy(({ message }) => message.includes('sk_live') && !redactor.text(message).includes('sk_live')),
  );
  const cut = `{"key":"${SECRET.slice(0, 20)}`;
  expect(redactor.json([cut, `Text: ${cut}. Try again.`])).toEqual([
    '{"key":"[redacted]',
    'Text: {"key":"[redacted]. Try again.',
  ]);
});

test('hides a value that is too short for an echo, where a refusal quotes it', async () => {
  const store = recording({ redact: KEY });
  const { diagnostics } = await runCalling('{"key":"q#7z"}');
  expect(diagnostics.toolCalls[0]?.resultText).toContain('q#7z');
  expect(bytesOf(store)).not.toContain('q#7z');
});

test('leaves megabytes of an image as they are', () => {
  const redactor = new Redactor([SECRET, /\bsk_live_\w+/, KEY]);
  const image = createHash('shake128', { outputLength: 7_500_000 }).digest('base64');
  expect(redactor.text(image) === image).toBe(true);
});

describe('an echo', () => {
  test('is hidden before its field in a result with more values than are remembered', () => {
    const keys = Array.from({ length: 3000 }, (_, index) => `secret-${index}-x`);
    const redacted = new Redactor(KEY).json({ echoes: keys, rows: keys.map((key) => ({ key })) });
    expect(JSON.stringify(redacted)).not.toContain('secret-');
  });

  test('is hidden for the last 1,000 values, and memory does not grow beyond twice that', () => {
    const redactor = new Redactor([KEY, SECRET]);
    for (let index = 0; index < 2000; index++) redactor.json({ key: `value-${index}-x` });
    expect(redactor.text(`value-999-x value-1000-x ${SECRET}`)).toBe('value-999-x [redacted] [redacted]');
  });

  test('in an earlier entry is hidden if the record is saved whole', async () => {
    const { diagnostics } = await recordRun(
      { agentName: 'clerk', inputMessages: [{ role: 'user', content: SECRET }] },
      (run) => {
        run.startToolCall({ toolName: 'a' }).succeed(`db://u:${SECRET}@h`);
        run.startToolCall({ toolName: 'b' }).succeed({ key: SECRET });
        return run;
      },
    );
    const store = closing(openStore(scratchPath(), { redact: KEY }));
    store.save(diagnostics);
    expect(store.get(diagnostics.runId)?.toolCalls[0]?.result).toBe('db://u:[redacted]@h');
    expect(bytesOf(store)).not.toContain('hunter');
  });

  test('is kept out of spans where its field is in a part of the error that is not exported', async () => {
    onTestFinished(traceRuns({ content: true, redact: KEY }));
    const { received } = await startCollector();
    await runCalling('{}', () => Promise.reject(Object.assign(new Error(`No ${SECRET}`), { key: SECRET })));
    const { wire } = await received();
    expect(wire).toContain('No [redacted]');
    expect(wire).not.toContain('hunter');
  });
});

test.each([
  ['bytes', () => ({ kept: Buffer.from('harmless bytes'), file: Buffer.from(`a ${SECRET} b`) })],
  ['a file', () => toolContent(['See.', { type: 'file', data: Buffer.from(SECRET), mediaType: 'text/plain' }])],
])('a record with a secret in %s still prints and replays', async (_, execute) => {
  const store = recording({ redact: SECRET });
  const { diagnostics, tools } = await runCalling('{}', execute);
  const stored = store.get(diagnostics.runId) as RunDiagnostics;
  expect(JSON.stringify(stored.toolCalls[0]?.result)).toContain('"[redacted]"');
  expect(toMarkdown(stored)).toContain('Done.');
  expect((await replay(stored, tools)).difference).toBeNull();
});

describe("a plain object's toJSON", () => {
  const account = () => ({ user: 'ada', since: new Date(0), password: SECRET });
  function withoutPassword(this: ReturnType<typeof account>) {
    const { password: _, ...rest } = this;
    return rest;
  }
  const hidden = () => Object.defineProperty(account(), 'toJSON', { value: withoutPassword });

  test.each([
    ['as a method', () => ({ ...account(), toJSON: withoutPassword })],
    ['that is not enumerable', hidden],
    ['that is inherited', () => Object.assign(Object.create({ toJSON: withoutPassword }), account())],
  ])('%s keeps from the store what it keeps from the model, with no rule', async (_, make) => {
    const store = recording();
    const { diagnostics, tools } = await runCalling('{}', () => [make()]);
    const stored = store.get(diagnostics.runId) as RunDiagnostics;
    expect(stored.toolCalls[0]?.resultText).toBe('[{"user":"ada","since":"1970-01-01T00:00:00.000Z"}]');
    expect(stored.toolCalls[0]?.result).toEqual([{ user: 'ada', since: new Date(0) }]);
    expect(bytesOf(store)).not.toContain('hunter');
    expect((await replay(stored, tools)).difference).toBeNull();
  });

  test("does not apply to a durable run's context, which its tools need whole", () => {
    expect(reviveValue(saveAllFields(hidden()))).toEqual(account());
  });

  test('does not turn a failure or a record inside a result into JSON', async () => {
    const inner = await runReturning(new Map([['key', 1n]]));
    const store = recording({ redact: KEY });
    const { runId } = await runReturning([fail('No.', { data: 1n }), inner]);
    const [failure, record] = (store.get(runId)?.toolCalls[0]?.result ?? []) as [unknown, RunDiagnostics];
    expect(isFailure(failure) && failure.data).toBe(1n);
    expect(record.toolCalls[0]?.result).toEqual(new Map([['key', '[redacted]']]));
  });
});
