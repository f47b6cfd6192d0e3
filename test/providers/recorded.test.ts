import { Agent, shape, tool } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { runIn, serve } from './harness.js';
import { hasPublicData, listData, readData } from './public-data.js';

const inSanFrancisco = [{ location: 'San Francisco' }];
const inFahrenheit = [{ location: 'San Francisco, CA', unit: 'fahrenheit' }];

// File, package, tool, each call's arguments, and tokens: input, output, cached, reasoning. All are read off the files.
// Google and xAI report reasoning apart from the output, so there the output is the sum of the two.
const recordings = [
  ['openai-chat-no-args.json', 'openai chat', 'get_user_country', [{}], [68, 12, 0, 0]],
  [
    'openai-chat-tool-call.json',
    'openai chat',
    'final_result',
    [{ city: 'Mexico City', country: 'Mexico' }],
    [89, 36, 0, 0],
  ],
  ['openai-chat-tool-call.sse', 'openai chat', 'get_capital', [{ country: 'UK' }], [53, 15, 0, 0]],
  ['openai-client-tool-search.2.json', 'openai responses', 'get_weather', inFahrenheit, [461, 26, 0, 0]],
  ['openai-client-tool-search.2.chunks.txt', 'openai responses', 'get_weather', inFahrenheit, [467, 26, 0, 0]],
  ['azure-tool-call.1.json', 'azure', 'weather', inSanFrancisco, [45, 24, 0, 0]],
  ['azure-tool-call.1.chunks.txt', 'azure', 'weather', inSanFrancisco, [45, 24, 0, 0]],
  ['anthropic-json-other-tool.1.json', 'anthropic', 'weather', inSanFrancisco, [843, 28, 0, 0]],
  ['anthropic-json-other-tool.1.chunks.txt', 'anthropic', 'weather', inSanFrancisco, [843, 28, 0, 0]],
  ['anthropic-tool-no-args.json', 'anthropic', 'updateIssueList', [{}], [602, 93, 0, 0]],
  ['anthropic-tool-no-args.chunks.txt', 'anthropic', 'updateIssueList', [{}], [565, 48, 0, 0]],
  ['google-tool-call.json', 'google', 'weather', inSanFrancisco, [29, 15 + 893, 0, 893]],
  ['google-tool-call.chunks.txt', 'google', 'weather', inSanFrancisco, [29, 15 + 45, 0, 45]],
  [
    'google-stream-tool-call-arguments.chunks.txt',
    'google',
    'getWeather',
    [{ location: 'Boston' }, ...inSanFrancisco],
    [26, 23 + 132, 0, 132],
  ],
  ['groq-tool-call.json', 'groq', 'weather', [{}], [218, 15, 0, 0]],
  ['groq-tool-call.chunks.txt', 'groq', 'weather', [{}], [210, 15, 0, 0]],
  ['mistral-tool-call.json', 'mistral', 'weather', inSanFrancisco, [124, 22, 0, 0]],
  ['mistral-tool-call.chunks.txt', 'mistral', 'weather', inSanFrancisco, [124, 22, 0, 0]],
  [
    'mistral-incremental-tool-call.chunks.txt',
    'mistral',
    'webSearchTool',
    [{ query: 'current Berlin weather' }],
    [171, 14, 128, 0],
  ],
  ['deepseek-tool-call.json', 'deepseek', 'weather', inSanFrancisco, [339, 92, 320, 48]],
  ['deepseek-tool-call.chunks.txt', 'deepseek', 'weather', inSanFrancisco, [339, 83, 320, 39]],
  // These are in the chat completions format, which xAI's own package no longer speaks.
  ['xai-tool-call.json', 'openai-compatible', 'weather', inSanFrancisco, [291, 26 + 189, 244, 189]],
  ['xai-tool-call.chunks.txt', 'openai-compatible', 'weather', inSanFrancisco, [291, 26 + 196, 290, 196]],
];

const otherReaders = {
  'openai chat': ['openai-compatible', 'openai chat v3'],
  'openai responses': ['openai responses v3'],
  anthropic: ['anthropic v3'],
};
const finalText = 'openai-chat-final-text.sse';

const paths = () =>
  [...listData('provider-responses'), ...listData('provider-responses-openai-chat')].filter((path) =>
    /\.(json|txt|sse)$/.test(path),
  );
const read = (file) => readData(paths().find((path) => path.endsWith(`/${file}`)));

async function replay(file, name, toolName, next = { text: 'Done.' }) {
  const { server, model } = await serve(name, [{ recorded: read(file) }, next]);
  const received = [];
  const keys = ['location', 'unit', 'city', 'country', 'query'];
  const parameters = shape.object(Object.fromEntries(keys.map((key) => [key, shape.optional(shape.string())])));
  const tools = [
    tool({ name: toolName, description: 'Looks it up.', parameters, execute: (args) => received.push(args) }),
  ];
  const result = await runIn(
    file.endsWith('.json') ? 'run' : 'stream',
    new Agent({ name: 'replay', model, tools }),
    'Go.',
  );
  return { ...result, received, sentBack: server.requests[1] };
}

describe.skipIf(!hasPublicData)('recorded responses', () => {
  test('none is left out', () => {
    expect(
      paths()
        .map((path) => path.split('/').at(-1))
        .sort(),
    ).toEqual([...recordings.map(([file]) => file), finalText].sort());
  });

  const cases = recordings.flatMap(([file, name, ...rest]) =>
    [name, ...(otherReaders[name] ?? [])].map((reader) => [file, reader, ...rest]),
  );
  test.each(cases)('%s, read by %s, gives the right call and tokens', async (file, name, toolName, calls, counts) => {
    const { received, diagnostics, sentBack, text } = await replay(file, name, toolName);
    const [inputTokens, outputTokens, cachedInputTokens, reasoningTokens] = counts;
    expect(received).toEqual(calls);
    expect(diagnostics.chatCompletions[0].tokens).toEqual({
      inputTokens,
      outputTokens,
      cachedInputTokens,
      reasoningTokens,
      totalTokens: inputTokens + outputTokens,
    });
    expect(sentBack.toolResults.map((result) => result.text)).toEqual(calls.map((_, index) => `${index + 1}`));
    expect(text).toBe('Done.');
  });

  test('two recorded streams replay a whole run', async () => {
    const { text, diagnostics } = await replay('openai-chat-tool-call.sse', 'openai chat', 'get_capital', {
      recorded: read(finalText),
    });
    expect(text).toBe('The capital of the UK is London.');
    expect(diagnostics.totalTokenUsage).toMatchObject({
      inputTokens: 53 + 78,
      outputTokens: 15 + 9,
      totalTokens: 68 + 87,
    });
  });

  test.each([
    ['google-tool-call.json', 'weather'],
    ['google-tool-call.chunks.txt', 'weather'],
    ['google-stream-tool-call-arguments.chunks.txt', 'getWeather'],
  ])('the thought signature in %s goes back with its call', async (file, toolName) => {
    const [, signature] = /"thoughtSignature": ?"([^"]+)"/.exec(read(file));
    const { sentBack } = await replay(file, 'google', toolName);
    expect(sentBack.body.contents[1].parts[0]).toMatchObject({
      functionCall: { name: toolName },
      thoughtSignature: signature,
    });
  });

  test.each(['deepseek-tool-call.json', 'deepseek-tool-call.chunks.txt'])(
    'the reasoning in %s goes back with its call',
    async (file) => {
      const pieces = [...read(file).matchAll(/"reasoning_content": ?("(?:[^"\\]|\\.)*")/g)].map(([, piece]) =>
        JSON.parse(piece),
      );
      const { sentBack } = await replay(file, 'deepseek', 'weather');
      expect(pieces.join('')).toContain('San Francisco');
      expect(sentBack.body.messages[1].reasoning_content).toBe(pieces.join(''));
    },
  );
});
