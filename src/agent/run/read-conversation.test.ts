import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import * as onrecord from 'onrecord';
import * as testing from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { pausedShop } from '../../../test/fixtures/paused-shop.mjs';
import { agentWith, outcomes, unanswered, viaJson } from '../../../test/support/agents.js';

class Money {
  #amount;

  constructor(amount) {
    this.#amount = amount;
  }

  read() {
    return this.#amount;
  }
}

const PLAIN = z.object({ amount: z.number() });
const OPAQUE = z.object({ amount: z.number().transform((amount) => new Money(amount)) });

function bank(amounts, parameters = PLAIN, ran = []) {
  const execute = ({ amount, ...rest }) => ran.push(Object.keys(rest).length > 0 ? rest : (amount.read?.() ?? amount));
  const pay = onrecord.tool({ name: 'pay', parameters, needsApproval: true, execute });
  const calls = amounts.map((amount) => ({ name: 'pay', args: { amount } }));
  return { ran, agent: agentWith(({ step }) => (step === 0 ? { calls } : 'Done.'), [pay]) };
}

async function pause(agent) {
  const { messages, diagnostics, pendingApprovals } = viaJson(await agent.run('Pay.'));
  return { messages, history: [diagnostics], ids: pendingApprovals.map(({ approvalId }) => approvalId) };
}

const answer = (approvalId, approved) => ({ type: 'tool-approval-response', approvalId, approved });
const answering = (...content) => ({ role: 'tool', content });

describe('a denial wins', () => {
  test.each([
    ['in approvals, over a part', (id) => [[answering(answer(id, true))], { [id]: false }], 'approvals'],
    ['in a part, over approvals', (id) => [[answering(answer(id, false))], { [id]: true }], 'message'],
    ['in a later part', (id) => [[answering(answer(id, true), answer(id, false))], {}], 'message'],
    ['in an earlier message', (id) => [[answering(answer(id, false)), answering(answer(id, true))], {}], 'message'],
  ])('%s', async (_, decisions, via) => {
    const { agent, ran } = bank([20]);
    const { messages, ids } = await pause(agent);
    const [added, approvals] = decisions(ids[0]);
    const done = await agent.run([...messages, ...added], { approvals });
    expect(ran).toEqual([]);
    expect(done.diagnostics.toolCalls).toMatchObject([{ approval: { approved: false, via } }]);
    expect(JSON.stringify(done.messages)).not.toContain('"approved":true');
  });
});

describe('an approval is used once', () => {
  test.each([
    ['its call’s part', ([, reply]) => reply.content.push(reply.content[0])],
    [
      'its parts under another id',
      ([, reply]) => reply.content.push(...reply.content.map((part) => ({ ...part, toolCallId: 'twin' }))),
    ],
    ['its whole reply', (messages) => messages.push(messages[1])],
  ])('when %s appears twice', async (_, edit) => {
    const { agent, ran } = bank([20]);
    const { messages, ids } = await pause(agent);
    edit(messages);
    const done = await agent.run(messages, { approvals: { [ids[0]]: true } });
    expect([ran, unanswered(done.messages)]).toEqual([[20], []]);
  });

  test('when the paused reply is added again to the finished conversation', async () => {
    const { agent, ran } = bank([20]);
    const { messages, ids } = await pause(agent);
    const done = await agent.run(messages, { approvals: { [ids[0]]: true } });
    await agent.run([...done.messages, messages[1], answering(answer(ids[0], true))]);
    expect(ran).toEqual([20]);
  });
});

describe.each([true, false])('with history: %s', (withHistory) => {
  const resume = (agent, { messages, history, ids }) =>
    agent.run(messages, { approvals: { [ids[0]]: true }, ...(withHistory && { history }) });

  test('an approval binds a value that only private fields hold', async () => {
    const { agent, ran } = bank([20], OPAQUE);
    const paused = await pause(agent);
    const edited = viaJson(paused);
    edited.messages[1].content[0].input.amount = 999;
    expect(outcomes(await resume(agent, edited))).toEqual(['pay refused']);
    await resume(agent, paused);
    expect(ran).toEqual([20]);
  });

  test('a call is refused if its schema has gained a default since', async () => {
    const paused = await pause(bank([20]).agent);
    const { agent, ran } = bank([20], PLAIN.extend({ currency: z.string().default('EUR') }));
    const done = await resume(agent, paused);
    expect([ran, done.diagnostics.toolCalls[0].refusal]).toEqual([[], 'approval']);
  });

  test('a pause that the first release saved resumes, with the keys that it had', async () => {
    const saved = JSON.parse(readFileSync(new URL('../../../test/fixtures/paused-v1.json', import.meta.url), 'utf8'));
    const ran = [];
    const approvals = { [saved.approvalIds[0]]: true, [saved.approvalIds[1]]: false };
    const history = withHistory ? [saved.record] : [];
    const done = await pausedShop(onrecord, testing, ran).run(saved.messages, { approvals, history });
    expect(outcomes(done)).toEqual(['refund succeeded', 'notify succeeded', 'refund refused']);
    expect(ran).toEqual(saved.ran);
  });
});

describe('paused messages that are edited at random', () => {
  const AMOUNTS = [5, 20, 5000];
  const pick = (items, at) => items[at % items.length];
  const objectsIn = (value) =>
    typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(objectsIn)] : [];
  /** Every list of messages or of parts, those of a paused sub-agent too. */
  const listsIn = (messages) => objectsIn(messages).filter((each) => each[0]?.role || each[0]?.type);
  const callsIn = (messages) => objectsIn(messages).filter((each) => each.type === 'tool-call');

  const EDITS = {
    repeat(messages, a, b) {
      const list = pick(listsIn(messages), a);
      list.splice(b % (list.length + 1), 0, viaJson(pick(list, a + b)));
    },
    reorder(messages, a, b) {
      const list = pick(listsIn(messages), a);
      list.push(...list.splice(b % list.length, 1));
    },
    drop(messages, a, b) {
      const list = pick(listsIn(messages), a);
      if (list.length > 1) list.splice(b % list.length, 1);
    },
    changeInput: (messages, a, b) =>
      Object.assign(pick(callsIn(messages), a)?.input ?? {}, { amount: pick([999, ...AMOUNTS], b) }),
    changeId(messages, a, b) {
      const parts = objectsIn(messages).filter((each) => each.toolCallId);
      Object.assign(pick(parts, a) ?? {}, { toolCallId: pick(['other', ...parts.map((each) => each.toolCallId)], b) });
    },
    approve: (messages, a, _, ids) => messages.push(answering(answer(pick(ids, a), true))),
    deny: (messages, a, _, ids) => messages.push(answering(answer(pick(ids, a), false))),
  };

  const edits = fc.array(fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(99), fc.nat(99)), { maxLength: 6 });
  const decisions = fc.array(fc.constantFrom(true, true, false, undefined), { minLength: 3, maxLength: 3 });

  test('run only approved arguments, each at most once', async () => {
    let runs = 0;
    const property = async (edited, given, opaque, nested, withHistory) => {
      const { agent: clerk, ran } = bank(AMOUNTS, opaque ? OPAQUE : PLAIN);
      const delegating = ({ step }) => (step === 0 ? { calls: [{ name: 'agent', args: { input: 'Pay.' } }] } : 'Done.');
      const agent = nested ? agentWith(delegating, [clerk.asTool({ description: 'd', canPause: true })]) : clerk;
      const { messages, history, ids } = await pause(agent);
      for (const [name, a, b] of edited) EDITS[name](messages, a, b, ids);
      const approvals = viaJson(Object.fromEntries(ids.map((id, index) => [id, given[index]])));
      const parts = objectsIn(messages).filter(({ type }) => type === 'tool-approval-response');
      const allowed = AMOUNTS.filter((_, index) => {
        const said = [
          given[index],
          ...parts.filter((part) => part.approvalId === ids[index]).map((part) => part.approved),
        ];
        return said.includes(true) && !said.includes(false);
      });
      const resume = (options) =>
        agent.run(messages, { approvals, ...options }).catch((error) => {
          // Messages in which the call no longer waits are refused whole.
          expect(error.message).toMatch(/No call in these messages waits/);
        });
      const first = await resume(withHistory ? { history } : {});
      // The same request again, as from a second click.
      if (first) await resume({ history: [...history, viaJson(first.diagnostics)] });
      expect(ran.toSorted((a, b) => a - b)).toEqual(allowed.filter((amount) => ran.includes(amount)));
      runs += ran.length;
    };
    const arbitraries = [edits, decisions, fc.boolean(), fc.boolean(), fc.boolean()];
    await fc.assert(fc.asyncProperty(...arbitraries, property), { seed: 11, numRuns: 1500 });
    // An edit can't pass by making every call fail.
    expect(runs).toBeGreaterThan(500);
  });
});
