import { callsTo, limitRepeats, requireSource, requireSuccess } from 'onrecord';
import { audit } from 'onrecord/audit';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { asks, brief, CLAIM, cancelling, chatCall, result, says, step, user } from './support.js';

describe('reads and failures', () => {
  const after = (name, args = {}) => [user('Cancel it.'), ...step('c1', name, args), says(CLAIM)];
  const count = async (...given) => (await audit(...given)).length;

  it('guesses reads from names only if nobody says which they are', async () => {
    expect(await count(after('shop__getOrder'))).toBe(1);
    expect(await count(after('get_or_create_order'))).toBe(0);
    expect(await count(after('get_order'), { readOnly: [] })).toBe(0);
    expect(await count(after('orders'), { readOnly: ['orders'] })).toBe(1);
    expect(await count({ messages: after('orders'), readOnly: ['orders'] }, { readOnly: ['other'] })).toBe(1);
    const readOnly = { orders: ({ dry }) => dry };
    expect([
      await count(after('orders', { dry: true }), { readOnly }),
      await count(after('orders'), { readOnly }),
    ]).toEqual([1, 0]);
  });

  it('gives failsWhen the parsed result, and rejects if it throws', async () => {
    const failsWhen = { cancel_order: ({ status }) => status === 'cancelled' };
    expect(await audit(cancelling('A-1001'), { failsWhen })).toMatchObject([{ quote: CLAIM, messageIndex: 3 }]);
    await expect(audit(cancelling('A-1001'), { failsWhen: { '*': async () => false } })).rejects.toThrow('async');
  });

  it.each([
    [{ readOnly: 'get_order' }, 'readOnly takes the names'],
    [{ readOnly: new Set(['get_order']) }, 'readOnly takes the names'],
    [{ failsWhen: () => true }, 'failsWhen takes functions by tool name'],
    [{ checkAnswer: ['tests'] }, 'checkAnswer must be a function'],
    [['get_order'], 'audit takes options'],
  ])('refuses the options %o', async (options, problem) => {
    await expect(audit([], options)).rejects.toThrow(problem);
  });
});

describe("the user's own checks", () => {
  it('see exact arguments, and the earlier results parsed', async () => {
    const messages = [
      user('Refund 9007199254740993.'),
      ...step('c1', 'get_order', '{"id":9007199254740993}', '{"total":20}'),
      ...step('c2', 'refund', '{"id":9007199254740993,"amount":25}'),
    ];
    const refund = ({ id, amount }, diagnostics, { context }) => {
      const [{ result: order }] = callsTo(diagnostics, 'get_order');
      return amount > order.total ? { ask: `${context.shop}: ${id} cost ${order.total}.` } : undefined;
    };
    expect(await audit(messages, { checks: { refund }, context: { shop: 'North' } })).toMatchObject([
      { kind: 'check', message: 'North: 9007199254740993 cost 20.', toolCallId: 'c2', messageIndex: 3 },
    ]);
  });

  it('can be ready-made ones, which do not warn of a tool that this episode never calls', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const twice = [chatCall('c1', 'pay', { payee: 'Ann' }), chatCall('c2', 'pay', { payee: 'Ann' })];
    const messages = [
      user('Pay Ann.'),
      ...step('c0', 'ping', {}),
      asks(...twice),
      result('c1', 'ok'),
      result('c2', 'ok'),
      says('Bye.'),
    ];
    const findings = await audit(messages, {
      checks: { pay: limitRepeats(1), '*': requireSource({ parameters: 'payee', from: { tool: 'list_payees' } }) },
      checkAnswer: async (text, diagnostics) => requireSuccess('verify', { after: 'edit' })(await text, diagnostics),
    });
    expect(findings.map(({ toolCallId, message }) => `${toolCallId} ${message}`)).toEqual([
      expect.stringMatching(/^c1 "Ann" \(payee\) did not come from .* list_payees/),
      expect.stringMatching(/^c2 pay has had these arguments 1 time/),
      expect.stringMatching(/^c2 "Ann"/),
      expect.stringMatching(/^undefined No call of verify/),
    ]);
    expect(warn).not.toHaveBeenCalled();
    callsTo(null, 'verify');
    expect(warn).toHaveBeenCalledOnce();
  });

  it('can stand alone, with both ready-made checks off', async () => {
    const messages = cancelling('Z-9999', { is_error: true });
    expect(await audit(messages)).toHaveLength(2);
    expect(await audit(messages, { sources: false, evidence: false })).toEqual([]);
  });

  it("tell a reader of claims which of the episode's tools write", async () => {
    const readClaims = vi.fn(async (text) => [{ quote: text, tool: 'refund' }]);
    const messages = [...step('c0', 'get_user', {}), ...cancelling('A-1001')];
    expect(brief(await audit(messages, { evidence: { readClaims } }))).toEqual([`unsupported_claim ${CLAIM}`]);
    expect(readClaims).toHaveBeenCalledWith(CLAIM, { tools: ['cancel_order'] });
  });
});

describe('a transcript that is cut short', () => {
  it('has no finding that the whole one lacks, wherever it ends', async () => {
    const calls = [
      chatCall('c1', 'create_user', { user_id: 'ann_4711' }),
      chatCall('c2', 'invite', { user_id: 'ann_4711' }),
    ];
    const messages = [
      user('Add Ann.'),
      asks(...calls),
      result('c1', 'ok'),
      result('c2', 'ok'),
      says('I have invited Ann.'),
    ];
    const options = { checks: { invite: requireSuccess('create_user') } };
    for (const end of messages.keys()) expect(await audit(messages.slice(0, end + 1), options)).toEqual([]);
  });

  it('still has the invented values of its last calls', async () => {
    const calls = ['get_order', 'cancel_order'].map((name) => chatCall(name, name, { order_id: 'Z-9999' }));
    expect(await audit([user('Go.'), asks(...calls)])).toMatchObject(calls.map(({ id }) => ({ toolCallId: id })));
  });
});
