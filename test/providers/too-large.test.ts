import { Agent, tool } from 'onrecord';
import { replay } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import type { Turn } from '../support/model-server.js';
import { modes, type PackageName, runIn, serve, throughJson } from './harness.js';
import { lookAlikes, type SizeError, tooLarge } from './size-errors.js';

function turnOf([, status, said]: SizeError): Turn {
  return typeof said === 'string' ? { status, text: said } : { status, body: JSON.stringify(said) };
}
const from = (source: string): Turn => turnOf(tooLarge.find(([name]) => name === source) as SizeError);

/** Runs an agent whose one call has a long result, against a server that refuses any request that holds it whole. */
async function readLog(name: PackageName, mode, refusal: Turn, size: number) {
  const log = `START${'a line of a log\n'.repeat(size / 16)}END`;
  const { server, model } = await serve(name, ({ index, rawBody }) => {
    if (index === 0) return { calls: [{ name: 'readLog' }] };
    return rawBody.length > size ? refusal : { text: 'Done.' };
  });
  const agent = new Agent({
    name: 'clerk',
    model,
    tools: [tool({ name: 'readLog', execute: () => log })],
    maxRetries: 0,
  });
  const ended = await runIn(mode, agent, 'Read the log.').catch((error) => error);
  return { agent, log, requests: server.requests, text: ended.text, diagnostics: ended.diagnostics };
}

test.each(tooLarge)('a request is shortened after the error of %s', async (...error) => {
  expect((await readLog('openai-compatible', 'run', turnOf(error), 8000)).text).toBe('Done.');
});

const madeUp: SizeError[] = [
  ['a timeout', 504, 'The request took too long.'],
  ['a proxy, for headers', 431, 'Request Header Fields Too Large'],
  ['a proxy, for one image', 413, 'The image is too large.'],
  ['a host, for a name', 400, 'The tool name exceeds the maximum input length.'],
];

test.each([...lookAlikes, ...madeUp])('nothing is shortened after the error of %s', async (...error) => {
  const { requests, diagnostics } = await readLog('openai-compatible', 'run', turnOf(error), 8000);
  expect([requests.length, diagnostics.errorType]).toEqual([2, 'model_error']);
});

describe('a result of 5 MB is shortened, with no options, and the run goes on', () => {
  const nginx = '<html><head><title>413 Request Entity Too Large</title></head></html>';
  const upstream = JSON.stringify({ error: { message: 'prompt is too long: 215000 tokens > 200000 maximum' } });
  const cases: [PackageName, Turn][] = [
    ['openai chat', from('OpenAI, one long result')],
    ['openai responses', from('OpenAI Responses')],
    ['azure', from('Azure')],
    ['anthropic', from('Anthropic, bytes')],
    ['anthropic v3', from('Anthropic')],
    ['google', from('Gemini')],
    ['vertex', from('Vertex')],
    ['bedrock', from('Bedrock')],
    ['mistral', from('Mistral')],
    ['groq', from('Groq, over the whole allowance')],
    ['xai', from('xAI')],
    ['deepseek', from('DeepSeek')],
    [
      'openrouter',
      { status: 400, error: { code: 400, message: 'Provider returned error', metadata: { raw: upstream } } },
    ],
    ['gateway', from('OpenAI Responses')],
    ['openai-compatible', { status: 413, body: nginx }],
  ];

  test.each(cases.map(([name, turn], index) => [name, modes[index % 2], turn] as const))(
    '%s, in %s',
    async (name, mode, turn) => {
      const { text, requests, diagnostics, log } = await readLog(name, mode, turn, 5_000_000);
      expect(text).toBe('Done.');
      expect(diagnostics.chatCompletions.map((each) => each.tooLarge)).toEqual([undefined, true, undefined]);
      expect(requests[2].toolResults[0].text).toMatch(/START.*END/s);
      expect(diagnostics.toolCalls.map(({ result }) => result === log)).toEqual([true]);
    },
  );
});

describe('an error in a response with status 200', () => {
  const error = { type: 'invalid_request_error', code: 'context_length_exceeded', message: 'No.', param: 'input' };
  const events: [PackageName, object][] = [
    ['openai responses', { type: 'error', sequence_number: 2, error }],
    ['openai responses', { type: 'response.failed', sequence_number: 2, response: { status: 'failed', error } }],
    ['gateway', { type: 'error', sequence_number: 2, error: { ...error, message: 'Input too long' } }],
    ['bedrock', { validationException: { message: 'Input is too long for requested model.' } }],
    [
      'google',
      { error: { code: 400, status: 'INVALID_ARGUMENT', message: 'The input token count exceeds the maximum' } },
    ],
    ['openai chat', { error }],
    ['anthropic', { type: 'error', error: { type: 'invalid_request_error', message: 'prompt is too long' } }],
    ['openrouter', { error: { code: 400, message: 'Input is too long for requested model.' } }],
    ['openai-compatible', { error: 'Context size has been exceeded' }],
  ];

  test.each(events)('is recognised first in a stream, and later in it: %s %j', async (name, event) => {
    for (const after of [0, 1]) {
      const refusal = { fault: 'error', after, body: JSON.stringify(event) } as const;
      expect((await readLog(name, 'stream', refusal, 8000)).text).toBe('Done.');
    }
  });

  test.each(['openrouter', 'openai-compatible'] as const)('is recognised in a whole body: %s', async (name) => {
    const recorded = JSON.stringify({ error: { code: 400, message: 'Input is too long for requested model.' } });
    expect((await readLog(name, 'run', { recorded }, 8000)).text).toBe('Done.');
  });

  test.each(modes)("is not seen in the model's own words, when its reply can't be read in %s", async (mode) => {
    const recorded = JSON.stringify({ choices: { message: { content: 'The prompt is too long.' } } });
    expect((await readLog('openai chat', mode, { recorded }, 8000)).requests).toHaveLength(2);
  });
});

test('a run that was shortened replays', async () => {
  const { agent, diagnostics } = await readLog('anthropic', 'run', from('Anthropic'), 8000);
  const replayed = await replay(throughJson(diagnostics), agent);
  expect(replayed.difference).toBeNull();
  expect(replayed.diagnostics.chatCompletions[2].requestMessages).toEqual(
    diagnostics.chatCompletions[2].requestMessages,
  );
});
