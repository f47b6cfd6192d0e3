/** Holds every route against its row of the table in docs/providers.md. */
import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { startModelServer, type Turn } from '../support/model-server.js';
import { payBy, paying, type Route, routes, TITLE } from './routes.js';

const read = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

const rows = read('docs/providers.md')
  .split('\n\n')
  .find((block) => block.startsWith('| Package | Long id |'))
  .split('\n')
  .slice(2)
  .map((line) => line.slice(2, -2).split(' | '));

const rowOf = ({ like }: Route): string[] => rows.find(([name]) => name.toLowerCase() === like.replace(' v3', ''));

/** The finish reasons that a package's source names in the function that maps them, and others that its API has. */
function wordsIn(file: string, ...others: string[]): string[] {
  const [mapping] = /^(?:export )?function map(?:\w+Reason|ToUnified)\(.*?^\}$/ms.exec(read(`node_modules/${file}`));
  const named = [...mapping.matchAll(/case ['"](\w+)['"]/g)].map(([, word]) => word);
  expect(named.length).toBeGreaterThan(1);
  return [...named, ...others, 'newer_than_any_package'];
}

const chat = wordsIn('@ai-sdk/openai/src/chat/map-openai-finish-reason.ts');
const responses = wordsIn(
  '@ai-sdk/openai/src/responses/map-openai-responses-finish-reason.ts',
  'completed',
  'incomplete',
  'failed',
);
const gemini = wordsIn(
  '@ai-sdk/google/src/map-google-finish-reason.ts',
  'UNEXPECTED_TOOL_CALL',
  'MISSING_THOUGHT_SIGNATURE',
  'TOO_MANY_TOOL_CALLS',
);
const finishReasons = {
  'OpenAI chat': chat,
  'OpenAI Responses': responses,
  Azure: responses,
  'Azure chat': chat,
  Anthropic: wordsIn('@ai-sdk/anthropic/src/map-anthropic-stop-reason.ts'),
  Google: gemini,
  Vertex: gemini,
  Bedrock: wordsIn(
    '@ai-sdk/amazon-bedrock/src/map-amazon-bedrock-finish-reason.ts',
    'model_context_window_exceeded',
    'malformed_tool_use',
  ),
  Mistral: wordsIn('@ai-sdk/mistral/src/map-mistral-finish-reason.ts'),
  Groq: wordsIn('@ai-sdk/groq/src/map-groq-finish-reason.ts'),
  xAI: wordsIn('@ai-sdk/xai/src/responses/map-xai-responses-finish-reason.ts'),
  DeepSeek: wordsIn('@ai-sdk/deepseek/src/chat/map-deepseek-finish-reason.ts'),
  OpenRouter: wordsIn('@openrouter/ai-sdk-provider/dist/index.js', 'error'),
  'openai-compatible': wordsIn('@ai-sdk/openai-compatible/src/chat/map-openai-compatible-finish-reason.ts'),
  Gateway: responses,
};

/** The reasons that say where a reply stopped. Text that is complete may run after one, so they get text that is not. */
const LIMIT = /length|max_|incomplete|content_filter|refusal|context_window/;

let firstTurn: Turn | undefined;
const server = await startModelServer(() => {
  const turn = firstTurn ?? { text: 'Done.' };
  firstTurn = undefined;
  return turn;
});
afterAll(server.close);

async function paidAfter(route: Route, args: string, word?: string): Promise<object[]> {
  firstTurn = { ...paying(args), word };
  const { paid, error } = await payBy(route, server);
  if (firstTurn) throw new Error('The model was never asked.', { cause: error });
  return paid;
}

test('the table has a row for each package, and no other', () => {
  expect(new Set(routes.map(rowOf))).toEqual(new Set(rows));
});

describe.each(routes)(TITLE, (route) => {
  const [name, id, amount, cut, python, lettingRun] = rowOf(route);
  const isExact = (cell: string): boolean => cell === 'exact' || (cell === 'streamed' && route.streamed);

  test('gives the tool the exact value, or makes no call', async () => {
    const cells = [
      [id, '{"id":9007199254740993}', { id: '9007199254740993' }],
      [amount, '{"amount":1234567890.1234567891}', { amount: '1234567890.1234567891' }],
      [cut, '{"dryRun": tr', {}],
      [python, '{"dryRun": True}', { dryRun: 'true' }],
    ] as const;
    for (const [cell, args, exact] of cells)
      expect(await paidAfter(route, args), args).toEqual(isExact(cell) ? [exact] : []);
  });

  test('makes the last call only after a finish reason that says it is whole', async () => {
    const ran = [];
    for (const word of finishReasons[name]) {
      // An API that holds arguments as an object closes it wherever the model stopped.
      const args = LIMIT.test(word) && isExact(python) ? '{"id":1,"dryRun": tr' : '{"id":1}';
      for (const paid of await paidAfter(route, args, word)) ran.push([word, paid]);
    }
    const expected = lettingRun.match(/\w+/g).map((word) => [word, { id: '1' }]);
    expect(ran.sort()).toEqual(expected.sort());
  });
});
