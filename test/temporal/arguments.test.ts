import { Agent, shape, tool } from 'onrecord';
import { describe, expect, it, vi } from 'vitest';
import { byStep, calls, useFleet } from './fleet.js';
import { temporalCommand } from './servers.mjs';

const NOTICE = 'Note: to takes a string. You sent an array or object, so the tool got its JSON text as one string.';
const parameters = shape.object({ to: shape.string() });
const mailWith = (options = {}) => tool({ name: 'mail', parameters, execute: ({ to }) => to, ...options });
const mailing = ['mail', { to: ['a', 'b'] }];
const told = ({ messages }) =>
  messages.filter(({ role }) => role === 'tool').flatMap(({ content }) => content.map(({ output }) => output.value));

describe.skipIf(!temporalCommand)('arguments in a durable run (need the temporal command)', () => {
  const fleet = useFleet();

  /** Starts a run on a worker that keeps nothing in memory, so that every step reads the journal. */
  async function start(asked, options) {
    const agent = new Agent({ name: 'a', model: byStep(calls(...asked), 'Done.'), ...options });
    const served = await fleet.serve(agent, { maxCachedRuns: 0, maxCachedWorkflows: 0 });
    return { ...served, run: await served.runs.start(agent, 'Go.') };
  }

  describe.concurrent('a list for a string', () => {
    it('becomes its JSON text, and the model is told so', async () => {
      const result = await (await start([mailing], { tools: [mailWith()] })).run.result();
      expect(told(result)).toEqual([`${NOTICE}\n\n["a","b"]`]);
      expect(result.diagnostics.toolCalls).toMatchObject([{ notice: NOTICE, result: '["a","b"]' }]);
    });

    it('is told of for a call that waited for approval, and for one held behind it', async () => {
      const tools = [mailWith({ name: 'post', needsApproval: true }), mailWith()];
      const { run } = await start([['post', mailing[1]], mailing], { tools });
      const [{ approvalId }] = await run.waitForApprovals();
      await run.decide({ [approvalId]: true });
      expect(told(await run.result())).toEqual(Array(2).fill(`${NOTICE}\n\n["a","b"]`));
    });

    it.each([false, true])('is told of once when the worker stops in the call (idempotent: %s)', async (idempotent) => {
      const execute = vi.fn(() => 'Sent.').mockImplementationOnce(() => new Promise(() => {}));
      const { run, stop, again } = await start([mailing], { tools: [mailWith({ execute, idempotent })] });
      await vi.waitFor(() => expect(execute).toHaveBeenCalled(), { timeout: 40_000 });
      await stop();
      await again();
      const result = await run.result();
      expect(told(result)[0].split(NOTICE)).toEqual(['', expect.stringContaining(idempotent ? 'Sent.' : 'cut off')]);
      expect(result.diagnostics.toolCalls[0].notice).toBe(NOTICE);
    });

    it("is told of before a sub-agent's answer", async () => {
      const tools = [new Agent({ name: 'inner', model: byStep('Found.') }).asTool({ description: 'Finds.' })];
      const { run } = await start([['inner', { input: ['a'] }]], { tools });
      expect(told(await run.result())).toEqual([`${NOTICE.replace('to takes', 'input takes')}\n\nFound.`]);
    });

    it("is refused by the agent's jsonForString, in a call and in the answer", async () => {
      const execute = vi.fn();
      const { run } = await start([], {
        model: byStep(calls(mailing), '{"to": ["a"]}', '{"to": "a"}'),
        tools: [mailWith({ execute })],
        output: parameters,
        jsonForString: 'refuse',
      });
      const result = await run.result();
      expect(told(result)).toEqual([expect.stringContaining('to: expected a string')]);
      expect(result.output).toEqual({ to: 'a' });
      expect(execute).not.toHaveBeenCalled();
    });
  });

  it('reads an absent `constructor` as undefined in the tool and in the answer', async () => {
    const team = shape.object({ constructor: shape.optional(shape.string()) });
    const { run } = await start([], {
      model: byStep(calls('race'), '{}'),
      tools: [tool({ name: 'race', parameters: team, execute: (args) => typeof args.constructor })],
      output: team,
    });
    const result = await run.result();
    expect(told(result)).toEqual(['undefined']);
    expect(result.output.constructor).toBeUndefined();
  });
});
