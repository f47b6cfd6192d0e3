import { runInNewContext } from 'node:vm';
import { fail, type RunDiagnostics, reviveDiagnostics, tool } from 'onrecord';
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { httpResults, TOKEN } from '../support/http-results.js';
import { type Loop, loops, watched } from './loops.js';

let http: Awaited<ReturnType<typeof httpResults>>;
beforeAll(async () => {
  http = await httpResults();
});

const ORDER = { status: 200, statusText: 'OK', data: { id: 7 } };
const UNREAD = { status: 200, statusText: 'OK', data: '[Body not read]' };

const throwing = (error: unknown) => (): never => {
  throw error;
};

/** A promise asks its value for `then`, so a Proxy that an async function can return at all lets that through. */
const strict = <T extends object>(target: T): T =>
  new Proxy(target, {
    get: (_, key) => (key in target || key === 'then' ? Reflect.get(target, key) : throwing(new Error('No key.'))()),
  });

const cases = (['onrecord', 'AI SDK', 'OpenAI Agents', 'LangChain'] as const).flatMap((name) =>
  (name === 'onrecord' ? ['own'] : ['own', 'native']).map((whose) => ({ name, whose })),
);

describe.each(cases)('$name, $whose tools', ({ name, whose }) => {
  const loop: Loop = ({ onOutput: _, ...setup }) => loops[name](setup);

  /** Calls each function as a tool. No token may reach the model or the saved record. */
  async function play(functions: Record<string, () => unknown>) {
    const names = Object.keys(functions);
    const made = Object.entries(functions).map(([name, execute]) => [
      name,
      whose === 'own' ? tool({ name, execute }) : { schema: z.object({}), execute },
    ]);
    const script = [{ calls: names.map((name) => ({ name })) }, { text: 'Done.' }];
    const run = await watched(loop, script, { streamed: false, [whose]: Object.fromEntries(made) });
    expect(run.error).toBeUndefined();
    expect(run.requests[1]?.rawBody).not.toContain(TOKEN);
    const saved = JSON.stringify(run.record);
    expect(saved).not.toContain(TOKEN);
    const { toolCalls }: RunDiagnostics = reviveDiagnostics(JSON.parse(saved));
    expect(toolCalls).toHaveLength(names.length);
    const calls = names.map((each) => toolCalls.find(({ toolName }) => toolName === each));
    const told = run.requests[1]?.toolResults.map(({ text }) => text) ?? [];
    return { calls, told, outcomes: calls.map((call) => call?.outcome) };
  }

  test('an HTTP response is its status and data, wherever it is', async () => {
    const { told, calls, outcomes } = await play({
      axios: async () => http.axios,
      overFetch: async () => http.axiosOverFetch,
      spread: async () => ({ ...http.axiosOverFetch, page: 2 }),
      listed: async () => [http.fetched],
      block: async () => [{ type: 'order', response: http.axiosOverFetch }],
      nested: async () => ({ incoming: new Map([['first', http.incoming]]) }),
      incoming: async () => http.incoming,
      parts: async () => ({ config: http.axios.config, sent: http.axios.request, request: http.request }),
    });
    expect(new Set(outcomes)).toEqual(new Set(['succeeded']));
    expect(told.toSpliced(4, 1).map((text) => JSON.parse(text))).toEqual([
      ORDER,
      ORDER,
      { ...ORDER, page: 2 },
      [UNREAD],
      { incoming: { first: UNREAD } },
      UNREAD,
      { config: '[Request]', sent: '[ClientRequest]', request: '[Request]' },
    ]);
    expect(calls[0]?.result).toEqual(ORDER);
  });

  test('an axios error never carries its request, however it leaves the tool', async () => {
    const { outcomes, calls } = await play({
      thrown: throwing(http.error),
      returned: () => http.errorOverFetch,
      response: throwing(http.errorOverFetch.response),
      wrapped: throwing(new Error('No order.', { cause: http.error })),
      failure: () => fail('No order.', { data: http.errorOverFetch.response, cause: http.error }),
      nested: () => ({ settled: [{ reason: http.errorOverFetch }] }),
      json: () => http.errorOverFetch.toJSON(),
    });
    expect(outcomes).toEqual([...Array(5).fill('failed'), 'succeeded', 'succeeded']);
    expect(calls[1]?.error).toMatchObject({ name: 'AxiosError', response: { status: 401, data: { id: 7 } } });
  });

  test('a value that is hard to read keeps its outcome and its other fields', async () => {
    class Row {
      id = 7;
    }
    const nameless = Object.defineProperty(new Error('Declined.'), 'name', { get: throwing(new Error('No name.')) });
    const { outcomes, told, calls } = await play({
      // LangChain's own `tool()` asks a result whether it is a generator, before anything of ours sees it.
      proxy: () => (name === 'LangChain' && whose === 'native' ? { id: 7 } : strict({ id: 7 })),
      instance: () => ({ row: strict(new Row()) }),
      getter: () => Object.defineProperty({ id: 7 }, 'total', { enumerable: true, get: throwing(new RangeError()) }),
      foreign: () => runInNewContext('new TypeError("The password is hunter2.")'),
      nameless: throwing(nameless),
    });
    expect(outcomes.slice(0, 3)).toEqual(['succeeded', 'succeeded', 'succeeded']);
    expect(new Set(outcomes.slice(3))).toEqual(new Set(['failed']));
    expect(told.slice(0, 4)).toEqual([
      '{"id":7}',
      '{"row":{"id":7}}',
      '{"id":7,"total":"[Unreadable: RangeError]"}',
      'The tool failed with an unexpected TypeError.',
    ]);
    expect(calls[2]?.result).toEqual({ id: 7, total: { description: 'unreadable (RangeError)' } });
  });
});
