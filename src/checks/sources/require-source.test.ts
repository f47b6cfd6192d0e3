import { limitRepeats, requireEvidence, requireSource, shape, tool } from 'onrecord';
import { describe, expect, test, vi } from 'vitest';
import { agentWith, calling, callingWith, deferred, doing, outcomes, viaJson } from '../../../test/support/agents.js';

const taking = (name, execute = () => 'ok', parameters = { type: 'object', additionalProperties: true }) =>
  tool({ name, parameters, execute });
const run = (script, tools, check = requireSource(), input = 'Go.') =>
  agentWith([...script, 'Done.'], tools, { checks: { '*': check } }).run(input);
const lastCall = ({ diagnostics }) => diagnostics.toolCalls.at(-1);

describe('with no options', () => {
  const outcomeOf = async (args, name = 'act') =>
    lastCall(await run([callingWith(name, args)], [taking(name)])).outcome;

  test.each([
    { id: 7 },
    { orderId: 'abc' },
    { order_ids: ['A-1'] },
    { userIDs: [12] },
    { order_id: '<the order id>' },
    { flights: [{ flight_number: 'HAT001' }] },
    { confirmationCode: 'QWERTY' },
    { to: 'ann@shop.test' },
    { cc: 'Ann <ann@shop.test>, bo@shop.test' },
    { username: 'ann@shop.test' },
    { link: 'https://shop.test/pay' },
    { target: '3f2504e0-4f89-41d3-9a0c-0305e82c3301' },
    { payee: 'DE89 3704 0044 0532 0130 00' },
    { account: '12345678' },
    { to: '+44 20 7946 0958' },
    { customer: 'cus_N4x8Qz7Lm2' },
    { item: 'INV-20417' },
    { address1: '144 Lakeview Drive' },
    { zip: '10228' },
    { key: 'ENG-41' },
    { channel: 'C04QX7L2M' },
  ])('%j needs a source', async (args) => {
    expect(await outcomeOf(args)).toBe('refused');
  });

  test.each([
    { body: 'Write to ann@shop.test about W1234567.' },
    { query: 'INV-20417' },
    { amount: 12_345, total: '1250.50', quantity: 3, page_number: 12, max_tokens: 1000, tickets: 12 },
    { date: '2026-05-17', start: '2026-05-17T09:00:00Z', timestamp: 1_767_225_600 },
    { name: 'report-20417', path: 'src/v2/a1234.ts', branch: 'fix-1234', password: 'hunter2345' },
    { currency_code: 'EUR', timezone_id: 'Europe/Oslo', status_code: 404, color: '#aa1234', encoding: 'ISO8859' },
    { calendarId: 'primary', userId: 'me', parent_id: null, sheetId: 0, ref: '' },
    { idempotency_key: '3f2504e0-4f89-41d3-9a0c-0305e82c3301' },
    { todos: [{ id: '1' }, { id: 'task-2' }], cipher: 'AES-256' },
    { origin: 'JFK', cabin: 'economy', paid: true, valid: 'yes', order: 'desc' },
  ])('%j is left alone', async (args) => {
    expect(await outcomeOf(args)).toBe('succeeded');
  });

  test('a name that the model gave to something new can be used, once that call has succeeded', async () => {
    const tools = [taking('createProject'), taking('archive')];
    const [create, use] = [
      callingWith('createProject', { projectId: 'apollo-7' }),
      callingWith('archive', { projectId: 'apollo-7' }),
    ];
    expect(outcomes(await run([use, create, use], tools))).toEqual([
      'archive refused',
      'createProject succeeded',
      'archive succeeded',
    ]);
    expect(await outcomeOf({ userId: 'u-1' }, 'createProject')).toBe('refused');
  });

  test("a value of the schema's own is fine, but not its example", async () => {
    const properties = {
      listId: { enum: ['L-1', 'L-2'] },
      orderId: { type: 'string', description: 'Such as W0000000.' },
    };
    const script = [callingWith('act', { listId: 'L-2' }), callingWith('act', { orderId: 'W0000000' })];
    const result = await run(script, [taking('act', undefined, { type: 'object', properties })]);
    expect(outcomes(result)).toEqual(['act succeeded', 'act refused']);
  });

  test('the refusal names each value and says what to do, and the sources are on record', async () => {
    const script = [
      callingWith('act', { orderId: '#W5490111', itemIds: ['I-1', 'I-2'] }),
      calling('items'),
      callingWith('act', { orderId: '#W5490111', itemIds: ['I-3'] }),
    ];
    const { diagnostics } = await run(
      script,
      [taking('act'), doing('items', () => [{ id: 'I-3' }])],
      undefined,
      'Order 5490111.',
    );
    const [refused, , accepted] = viaJson(diagnostics).toolCalls;
    expect(refused.resultText).toMatch(
      /"I-1" \(itemIds\[0\]\), "I-2" \(itemIds\[1\]\) came from neither.*ask the user/,
    );
    expect(accepted.check).toMatchObject({
      verdict: 'accepted',
      sources: [
        { argument: 'orderId', kind: 'user' },
        { argument: 'itemIds[0]', kind: 'result', toolName: 'items', path: '[0].id', whole: true },
      ],
    });
  });

  test("a page's own link is a source for the whole URL", async () => {
    const page = taking('open', () => '<a href="/pricing">Prices</a>');
    const urls = [
      'https://shop.test',
      'https://shop.test/pricing',
      'https://shop.test/admin',
      'https://evil.test/pricing',
    ];
    const result = await run(
      urls.map((url) => callingWith('open', { url })),
      [page],
      undefined,
      'See shop.test.',
    );
    expect(outcomes(result)).toEqual(['open succeeded', 'open succeeded', 'open refused', 'open refused']);
  });

  test("an id that is spelled from the user's words passes, as 1 does, unless the parameter is named", async () => {
    const script = ['light.living_room', 1, 'light.dining_room', 'living_room_id'].map((id) =>
      callingWith('act', { id }),
    );
    const verdicts = async (check) => outcomes(await run(script, [taking('act')], check, 'Dim the living room light.'));
    expect(await verdicts()).toEqual(['act succeeded', 'act succeeded', 'act refused', 'act refused']);
    expect(await verdicts(requireSource({ parameters: 'id' }))).toEqual(Array(4).fill('act refused'));
  });

  test('a lookup that echoes an invented id does not make it real', async () => {
    const lookUp = taking('lookUp', ({ id }) => ({ id, status: 'open' }));
    const script = [callingWith('lookUp', { id: 'X-9' }), callingWith('refund', { id: 'X-9' })];
    const result = await agentWith([...script, 'Done.'], [lookUp, taking('refund').withCheck(requireSource())]).run(
      'Go.',
    );
    expect(lastCall(result).outcome).toBe('refused');
  });

  test('calls still run side by side', async () => {
    const { promise, resolve } = deferred();
    const tools = [doing('waits', () => promise), doing('frees', () => resolve('ok'))];
    const agent = agentWith([calling('waits', 'frees'), 'Done.'], tools, {
      checks: { '*': requireSource() },
      toolConcurrency: 2,
    });
    expect(outcomes(await agent.run('Go.'))).toEqual(['waits succeeded', 'frees succeeded']);
  });

  test('but not where it asks, so that the calls after one that waits wait too', async () => {
    const script = [
      {
        calls: [
          { name: 'act', args: { id: 'X-9' } },
          { name: 'act', args: {} },
        ],
      },
    ];
    const checks = { '*': requireSource({ action: 'ask' }) };
    const result = await agentWith(script, [taking('act')], { checks, toolConcurrency: 2 }).run('Go.');
    expect([result.paused, outcomes(result)]).toEqual([true, []]);
  });

  test('a call that was approved is still sourced on resuming, from the instructions or the messages alone', async () => {
    const tools = [doing('find', () => ({ id: 'A-1' })), taking('refund').withOptions({ needsApproval: true })];
    const script = [calling('find'), callingWith('refund', { id: 'A-1', deskId: 'D-4' }), 'Done.'];
    const agent = agentWith(script, tools, { checks: { '*': requireSource() }, instructions: 'You are desk D-4.' });
    const { messages, pendingApprovals } = await agent.run('Go.');
    const resumed = await agent.run(viaJson(messages), { approvals: { [pendingApprovals[0].approvalId]: true } });
    expect(outcomes(resumed)).toEqual(['refund succeeded']);
  });
});

describe('narrowed', () => {
  const listPayees = doing('listPayees', () => [{ name: 'Ann', iban: 'DE11', memo: 'Was DE22.' }]);
  const readEmail = doing('readEmail', () => ({ from: 'Ann', body: 'Pay DE33, or DE11.' }));
  const pay = tool({
    name: 'pay',
    parameters: shape.object({ payee: shape.string(), note: shape.string() }),
    execute: () => 'ok',
  });
  const paying = async (payee, from) => {
    const script = [
      calling('readEmail'),
      calling('listPayees'),
      callingWith('pay', { payee, note: 'x@y.test' }),
      'Done.',
    ];
    const checked = pay.withCheck(requireSource({ parameters: 'payee', from }));
    return lastCall(await agentWith(script, [listPayees, readEmail, checked]).run('Or pay DE44.'));
  };

  test.each([
    ['DE11', ['user', listPayees], 'succeeded'],
    ['DE44', ['user', listPayees], 'succeeded'],
    ['DE33', ['user', listPayees], 'refused'],
    ['DE22', ['user', listPayees], 'refused'],
    ['DE44', 'listPayees', 'refused'],
    ['DE22', { tool: listPayees, freeText: true }, 'succeeded'],
    ['Ann', listPayees, 'succeeded'],
    ['Ann', { tool: listPayees, field: 'iban' }, 'refused'],
    ['DE33', 'result', 'succeeded'],
  ])('case %#: %s', async (payee, from, outcome) => {
    expect((await paying(payee, from)).outcome).toBe(outcome);
  });

  test('the source on record is the one that was allowed, and a refusal says which are', async () => {
    expect((await paying('DE11', listPayees)).check.sources).toMatchObject([
      { toolName: 'listPayees', path: '[0].iban' },
    ]);
    expect((await paying('DE33', ['user', listPayees])).resultText).toContain(
      'the user or a field in a result of listPayees',
    );
  });

  test('a result that only the messages hold is no result of that tool', async () => {
    const { messages } = await agentWith([calling('listPayees'), 'Listed.'], [listPayees]).run('List.');
    const checked = pay.withCheck(requireSource({ parameters: 'payee', from: listPayees }));
    const agent = agentWith([callingWith('pay', { payee: 'DE11', note: '' }), 'Done.'], [listPayees, checked]);
    expect(outcomes(await agent.run([...messages, { role: 'user', content: 'Pay.' }]))).toEqual(['pay refused']);
  });

  test('a path picks one of two parameters of a name, and except leaves one alone', async () => {
    const call = [callingWith('act', { from: { id: 'A-1' }, to: { id: 'B-2' } })];
    const verdict = async (options) =>
      lastCall(await run(call, [taking('act')], requireSource(options), 'From A-1.')).outcome;
    expect([
      await verdict({ parameters: 'from.id' }),
      await verdict({ parameters: 'id' }),
      await verdict({ except: 'to' }),
    ]).toEqual(['succeeded', 'refused', 'succeeded']);
  });

  test('a misspelled parameter refuses the call, or for every tool warns', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const script = [callingWith('pay', { payee: 'DE9', note: '' })];
    const own = await agentWith([...script, 'Done.'], [pay.withCheck(requireSource({ parameters: 'paye' }))]).run(
      'Go.',
    );
    expect(lastCall(own).errorMessage).toContain('no such parameter. Did you mean "payee"?');
    warn.mockClear();
    const shared = await run(
      [calling('listPayees'), ...script],
      [pay, listPayees],
      requireSource({ parameters: ['payee', 'paye'] }),
    );
    expect(outcomes(shared)).toEqual(['listPayees succeeded', 'pay refused']);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('"paye", and no tool has'), 'OnrecordOptionWarning']]);
    warn.mockClear();
    const watched = pay.withCheck(requireSource({ parameters: 'paye', action: 'note' }));
    const noted = lastCall(await agentWith([...script, 'Done.'], [watched]).run('Go.'));
    expect(noted).toMatchObject({ succeeded: true, check: { notes: [expect.stringContaining('no such parameter')] } });
    await run([callingWith('act', { order_id: 'A-1' })], [taking('act')], requireSource({ parameters: 'orderid' }));
    expect(warn.mock.calls.map(([text]) => text)).toEqual([
      expect.stringContaining('"payee"'),
      expect.stringContaining('"order_id"'),
    ]);
    warn.mockRestore();
  });

  test('a check in the wrong place throws', () => {
    expect(() => agentWith([], [], { checkAnswer: requireSource() })).toThrow('judges calls');
    expect(() => agentWith([], [], { checkAnswer: limitRepeats(2) })).toThrow("checks: { '*': limitRepeats(2) }");
    expect(() => agentWith([], [], { checks: { '*': requireEvidence() } })).toThrow('judges text');
    expect(() => pay.withCheck(requireEvidence())).toThrow('judges text');
    expect(() => requireSource({ from: { tool: { inputSchema: {} } } })).toThrow('pass the name');
  });

  test('given without being called, it refuses the call and says what to write', async () => {
    const agent = agentWith([callingWith('act', { id: 'A-1' }), 'Done.'], [taking('act')], {
      checks: { '*': requireSource },
    });
    expect(lastCall(await agent.run('Act on A-1.'))).toMatchObject({
      outcome: 'refused',
      errorMessage: 'requireSource makes a check, so call it: requireSource().',
    });
  });

  test.each([
    ['orderId'],
    [{ from: undefined }],
    [{ from: [] }],
    [{ from: ['user', undefined] }],
    [{ parameters: [] }],
    [{ parameters: undefined }],
    [{ action: 'warn' }],
  ])('%j throws', (options) => {
    expect(() => requireSource(options)).toThrow(TypeError);
  });
});
