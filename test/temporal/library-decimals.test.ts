import { Agent, shape, tool } from 'onrecord';
import { describe, expect, it } from 'vitest';
import { viaJson } from '../support/agents.js';
import { byStep, calls, useFleet } from './fleet.js';
import { temporalCommand } from './servers.mjs';

/** As Stripe's `Decimal`: its digits are out of reach. */
class Money {
  #text;
  constructor(text) {
    this.#text = text;
  }
  toString() {
    return this.#text;
  }
  toJSON() {
    return this.#text;
  }
}

const AMOUNT = '1234567890.123456789012';
const correcting = (change) => (args) => ({ correct: { ...args, ...change }, reason: 'Policy.' });

/** A tool's check, and what its function then receives. */
const cases = [
  ['no correction', () => undefined, `Money ${AMOUNT} a`],
  ['a correction of another argument', correcting({ note: 'b' }), `Money ${AMOUNT} b`],
  ['a correction of the decimal', correcting({ amount: new Money('5.1') }), 'Money 5.1 a'],
];

function payer(check) {
  const pay = tool({
    name: 'pay',
    parameters: shape.object({ amount: shape.decimalAs((text) => new Money(text)), note: shape.string() }),
    needsApproval: true,
    execute: ({ amount, note }) => `${amount.constructor.name} ${amount} ${note}`,
  });
  const model = byStep(calls(['pay', { amount: AMOUNT, note: 'a' }]), 'Done.');
  return new Agent({ name: 'payer', model, tools: [pay.withCheck(check)] });
}

describe("a library's decimal keeps its class and digits over a pause", () => {
  it.each(cases)('with %s', async (_, check, received) => {
    const agent = payer(check);
    const { messages, pendingApprovals } = await agent.run('Go.');
    const approvals = { [pendingApprovals[0].approvalId]: true };
    const { diagnostics } = await agent.run(viaJson(messages), { approvals });
    expect(diagnostics.toolCalls).toMatchObject([{ result: received }]);
  });

  describe.skipIf(!temporalCommand)('in a durable run (needs the temporal command)', () => {
    const fleet = useFleet();

    it.each(cases)('with %s', async (_, check, received) => {
      const agent = payer(check);
      const { runs } = await fleet.serve(agent, { maxCachedRuns: 0, maxCachedWorkflows: 0 });
      const run = await runs.start(agent, 'Go.');
      const [{ approvalId }] = await run.waitForApprovals();
      await run.decide({ [approvalId]: true });
      expect((await run.result()).diagnostics.toolCalls).toMatchObject([{ result: received }]);
    });
  });
});
