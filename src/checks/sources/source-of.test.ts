import { Decimal, fail, inFlightDiagnostics, recordRun, sourceOf, tool } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, callingWith, doing, viaJson } from '../../../test/support/agents.js';

const taking = (name, execute) => tool({ name, parameters: { type: 'object', additionalProperties: true }, execute });
const recordOf = async (script, tools, input = 'Go.', options = {}) =>
  (await agentWith([...script, 'Done.'], tools).run(input, options)).diagnostics;
const helper = (script, tools = []) => agentWith(script, tools, { name: 'helper' }).asTool({ description: 'Helps.' });

describe('what people type', () => {
  const typed = (text, value) =>
    recordRun({ agentName: 'chat', inputMessages: [{ role: 'user', content: text }] }, ({ diagnostics }) =>
      sourceOf(value, diagnostics),
    );

  test.each([
    ['It is order #W123.', 'W123'],
    ['It is order W123.', '#W123'],
    ['it is w123, I think', '#W123'],
    ['It is W 123', 'W123'],
    ['flight hat 136 please', 'HAT136'],
    ['Order 42?', 42],
    ['(42)', '42'],
    ['Orders 41,42,43', 42],
    ['Orders 101,102,103', 102],
    ['No.42', 42],
    ['id=42&x=1', 42],
    ['See https://shop.test/orders/42/items', 42],
    ['**A-17**', 'a-17'],
    ['_A-17_', 'A-17'],
    ['A‑17, with a dash that does not break', 'A-17'],
    ['I am mia\\_li\\_3668', 'mia_li_3668'],
    ['My card is 4111 1111 1111 1111.', '4111111111111111'],
    ['My card is 4111111111111111.', '4111-1111-1111-1111'],
    ['4111-1111-1111-1111 12/25', '4111 1111 1111 1111'],
    ['to DE89 3704 0044 0532 0130 00 today', 'DE89370400440532013000'],
    ['Pay DE89 3704 0044 0532 0130 00 50 EUR', 'DE89370400440532013000'],
    ['Pay BE68 5390 0754 7034 1000 EUR', 'BE68 5390 0754 7034'],
    ['to GB29 NWBK 6016 1331 9268 19', 'GB29NWBK60161331926819'],
    ['Call (415) 555-0132.', '+14155550132'],
    ['Call +1 415 555 0132.', '4155550132'],
    ['Call 415.555.0132', '415-555-0132'],
    ['Write to <Ann.Lee@Shop.test>.', 'ann.lee@shop.test'],
    ['Open shop.test/help', 'https://shop.test/help/'],
    ['Open https://www.shop.test/help.', 'https://shop.test/help'],
    ['Pay $1,250.50', new Decimal('1250.5')],
    ['Pay 125,000 yen', 125_000],
    ['Account 9007199254740993', 9007199254740993n],
    ['订单号１２３４５请退款', 12_345],
    ['I live at 144  Lakeview\nDrive', '144 Lakeview Drive'],
    ['请退款给张伟', '张伟'],
    ['Revert 9fceb02d0ae598e95dc970b74767f19372d61af8', '9fceb02'],
    ['Open /Retro-1f2e3d4c5b6a47988a9b0c1d2e3f4a5b', '1f2e3d4c-5b6a-4798-8a9b-0c1d2e3f4a5b'],
    ['Block AA-1B-2C-3D-4E-5F', 'aa:1b:2c:3d:4e:5f'],
  ])('%j holds %s', async (text, value) => {
    expect(await typed(text, value)).toMatchObject({ kind: 'user', whole: false });
  });

  test.each([
    ['Order 420', 42],
    ['Order 142', '42'],
    ['Order 42', 420],
    ['Order A-42', 42],
    ['Order A42', '42'],
    ['42.5 kg', 42],
    ['3.42', 42],
    ['at 12:42', 42],
    ['on 2024-05-17', 17],
    ['on 5/17', 17],
    ['$1,250', 250],
    ['42 0', 420],
    ['4.2', 42],
    ['42', -42],
    ['42', '4.2'],
    ['Order 0042', 42],
    ['Order 123', 'W123'],
    ['Order W1234', 'W123'],
    ['gift_card_123', 'card_123'],
    ['4111 1111 1111 1111', '411111111111'],
    ['4111 1111 1111 1111', '4111 1111 1111'],
    ['DE89 3704 0044 0532 0130 00', 'DE89 3704 0044 0532'],
    ['DE89 3704 0044 0532 0130 00', '3704'],
    ['joann@shop.test', 'ann@shop.test'],
    ['jo.ann@shop.test', 'ann@shop.test'],
    ['ann@shop.test.evil.test', 'ann@shop.test'],
    ['ann.lee@shop.test', 'annlee@shop.test'],
    ['ann@shop.test', 'https://shop.test'],
    ['https://myshop.test', 'https://shop.test'],
    ['Account 9007199254740993', 9007199254740992n],
    ['Anything', ''],
  ])('%j does not hold %s', async (text, value) => {
    expect(await typed(text, value)).toBeNull();
  });

  test('a value is found anywhere in a long text, and a part of one nowhere', async () => {
    const ids = Array.from({ length: 3000 }, (_, index) => `ID-${index}7`);
    await recordRun(
      { agentName: 'chat', inputMessages: [{ role: 'user', content: ids.join(' and then ') }] },
      (run) => {
        expect(ids.filter((id) => !sourceOf(id, run.diagnostics))).toEqual([]);
        expect(sourceOf('ID-2999', run.diagnostics)).toBeNull();
      },
    );
  });
});

describe('the kinds of source', () => {
  const orders = doing('orders', () => ({ orders: [{ id: 'A-1', note: 'See A-2.' }], cards: { card_7: {} } }));

  test('a result has its call and path, and says whether the value was a whole field', async () => {
    const record = await recordOf([calling('orders')], [orders]);
    const [{ id, sequence }] = record.toolCalls;
    const call = { kind: 'result', toolName: 'orders', toolCallId: id, sequence, runId: record.runId };
    for (const saved of [record, viaJson(record)]) {
      expect(sourceOf('A-1', saved)).toEqual({ ...call, path: 'orders[0].id', whole: true });
      expect(sourceOf('A-2', saved)).toEqual({ ...call, path: 'orders[0].note', whole: false });
      expect(sourceOf('card_7', saved)).toEqual({ ...call, path: 'cards.card_7', whole: true });
    }
  });

  test('the first source counts', async () => {
    expect(sourceOf('A-1', await recordOf([calling('orders')], [orders], 'Find A-1.')).kind).toBe('user');
  });

  test('the instructions and the context are sources, and the insides of a client are not', async () => {
    class Pool {
      options = { port: 5432 };
    }
    class User {
      id = 'u-9';
    }
    const context = { user: new User(), shops: new Set(['S-3']), pool: new Pool() };
    const { diagnostics } = await agentWith(['Hello.'], [], { instructions: 'The desk is D-4.' }).run('Hi.', {
      context,
    });
    expect(sourceOf('D-4', diagnostics)).toMatchObject({ kind: 'instructions', whole: false });
    expect(sourceOf('D-4', viaJson(diagnostics)).kind).toBe('instructions');
    expect(sourceOf('u-9', diagnostics)).toMatchObject({ kind: 'context', path: 'user.id', whole: true });
    expect(sourceOf('S-3', diagnostics).path).toBe('shops[0]');
    expect(sourceOf(5432, diagnostics)).toBeNull();
    expect(JSON.stringify(diagnostics)).not.toContain('u-9');
  });

  test('an earlier turn is a result with its history, and only messages without', async () => {
    const first = await agentWith([calling('orders'), 'Found.'], [orders]).run('I am u-1.');
    const next = [...first.messages, { role: 'user', content: 'Go on.' }];
    const withHistory = await recordOf([], [], next, { history: [viaJson(first.diagnostics)] });
    expect(sourceOf('A-1', withHistory)).toMatchObject({ kind: 'result', runId: first.diagnostics.runId });
    expect(sourceOf('u-1', withHistory)).toMatchObject({ kind: 'user', runId: first.diagnostics.runId });
    expect(sourceOf('A-1', await recordOf([], [], next))).toMatchObject({ kind: 'messages', toolName: 'orders' });
    const edited = JSON.parse(JSON.stringify(next).replace('A-1', 'A-9'));
    expect(sourceOf('A-9', await recordOf([], [], edited, { history: [first.diagnostics] }))).toBeNull();
  });

  test('a snapshot does not see what came after it', async () => {
    let early;
    const look = doing('look', () => {
      early = inFlightDiagnostics.current;
    });
    const record = await recordOf([calling('look'), calling('orders')], [look, orders]);
    expect([sourceOf('A-1', record)?.kind, sourceOf('A-1', early)]).toEqual(['result', null]);
  });

  test('it takes one value', async () => {
    expect(sourceOf('A-1', null)).toBeNull();
    expect(() => sourceOf(['A-1'], null)).toThrow('Call it for each part');
  });
});

describe('what a model wrote is no source', () => {
  const echo = taking('echo', (args) => ({ found: `#${args.id}`, owner: 'u-5' }));

  test('in its text, or in the feedback that quotes it', async () => {
    const checkAnswer = (text) => (text.includes('X-9') ? { refuse: `Not this: ${text}` } : undefined);
    const first = await agentWith(['It is X-9.', 'Sorry.'], [], { checkAnswer }).run('Go.');
    expect(sourceOf('X-9', first.diagnostics)).toBeNull();
    expect(sourceOf('X-9', await recordOf([], [], [...first.messages, { role: 'user', content: 'Well?' }]))).toBeNull();
  });

  test('when a result repeats it, whether the call worked or not', async () => {
    const missing = taking('missing', ({ id }) => fail(`There is no ${id}. Try X-10.`));
    const script = [callingWith('echo', { id: 'x-8' }), callingWith('missing', { id: 'X-9' })];
    const record = await recordOf(script, [echo, missing]);
    expect(['X-8', 'X-9', 'u-5', 'X-10'].map((id) => sourceOf(id, record)?.toolName)).toEqual([
      undefined,
      undefined,
      'echo',
      'missing',
    ]);
  });

  test('but an id that happens to equal the page that was asked for is no echo', async () => {
    const list = taking('list', ({ page }) => ({ page, items: [{ id: 2 }] }));
    expect(sourceOf(2, await recordOf([callingWith('list', { page: 2 })], [list])).path).toBe('items[0].id');
  });

  test("in a sub-agent's task or answer, although what its tools found is one", async () => {
    const below = helper([callingWith('echo', { id: 'X-7' }), 'It is X-9, of u-5.'], [echo]);
    const first = await agentWith([callingWith('helper', { input: 'Find X-7.' }), 'Found.'], [below]).run('Go.');
    for (const record of [first.diagnostics, viaJson(first.diagnostics)]) {
      expect([sourceOf('X-7', record), sourceOf('X-9', record)]).toEqual([null, null]);
      expect(sourceOf('u-5', record)).toMatchObject({ toolName: 'echo', runId: first.diagnostics.subRuns[0].runId });
    }
    expect(sourceOf('X-7', viaJson(first.diagnostics).subRuns[0])).toBeNull();
    expect(
      sourceOf('X-9', await recordOf([], [below], [...first.messages, { role: 'user', content: 'So?' }])),
    ).toBeNull();
  });

  test('when a tool or a pipeline passes it on', async () => {
    const wrapper = doing('wrapper', async () => ({
      id: 'C-1',
      said: (await agentWith(['It is X-9.']).run('About T-3.')).text,
    }));
    const record = await recordOf([calling('wrapper')], [wrapper]);
    expect(['X-9', 'C-1', 'T-3'].map((id) => sourceOf(id, record)?.kind)).toEqual([
      undefined,
      'result',
      'instructions',
    ]);
    await recordRun({ agentName: 'pipeline' }, async (run) => {
      const { text } = await agentWith(['Use X-9.']).run('About A-1.');
      await agentWith(['Fine.']).run(`Review: ${text}`);
      expect([sourceOf('A-1', run.diagnostics).kind, sourceOf('X-9', run.diagnostics)]).toEqual(['user', null]);
    });
  });

  test('in a summary that replaces the conversation', async () => {
    const prepareStep = ({ step }) =>
      step === 1 ? { messages: [{ role: 'user', content: 'So far: X-8.' }] } : undefined;
    const agent = agentWith([callingWith('echo', { id: 'X-8' }), 'Done.'], [echo], { prepareStep });
    expect(sourceOf('X-8', (await agent.run('Go.')).diagnostics)).toBeNull();
  });

  test("a sub-agent's tool sees the user of the run above", async () => {
    const look = doing('look', () => sourceOf('A-1', inFlightDiagnostics.current).kind);
    const script = [callingWith('helper', { input: 'Find A-1.' })];
    const record = await recordOf(script, [helper([calling('look'), 'Done.'], [look])], 'It is A-1.');
    expect(record.subRuns[0].toolCalls[0].result).toBe('user');
  });
});
