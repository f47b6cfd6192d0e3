// Mistakes that give no message, by their headings on the page.
import { requireEvidence, tool } from 'onrecord';
import { expect } from 'vitest';
import { CLAIM, carefulDesk, desk, LIST } from './desk.js';
import { orders, projectWith } from './in-projects.js';

export const symptoms: Record<string, () => unknown> = {
  "The model gets a tool's old description or parameters": async () => {
    const project = projectWith({ 'orders.ts': orders() });
    // The query makes each import read the file again.
    const required = async (query: string) =>
      (await project.load(`orders.gen.ts?${query}`)).refund.inputSchema.required;
    project.generate();
    project.write('orders.ts', orders('orderId: string, amount: number'));
    expect(await required('stale')).toEqual(['orderId']);
    project.generate();
    expect(await required('fresh')).toEqual(['orderId', 'amount']);
  },

  'The run returns no text, and the tool never ran': async () => {
    const agent = carefulDesk();
    const { text, paused, messages, diagnostics, pendingApprovals } = await agent.run('Refund A-1057.');
    expect({ text, paused, calls: diagnostics.toolCalls }).toEqual({ text: '', paused: true, calls: [] });
    const approvals = { [pendingApprovals[0].approvalId]: true };
    expect(await agent.run(messages, { history: [diagnostics], approvals })).toMatchObject({
      text: CLAIM,
      diagnostics: { toolCalls: [{ outcome: 'succeeded' }] },
    });
  },

  'A false claim passes `requireEvidence`': async () => {
    const afterLookup = (readOnly: boolean) => {
      const tools = [tool({ name: 'listOrders', readOnly, execute: () => [{ id: 'A-1057' }] })];
      return desk([LIST, CLAIM, 'Sorry.'], { tools, checkAnswer: requireEvidence() }).run('Refund my lamp.');
    };
    expect((await afterLookup(false)).text).toBe(CLAIM);
    expect((await afterLookup(true)).text).toBe('Sorry.');

    const insisting = (options) => desk(() => CLAIM, { checkAnswer: requireEvidence(options) }).run('Refund my lamp.');
    expect((await insisting({})).text).toBe(CLAIM);
    await expect(insisting({ failRun: true })).rejects.toMatchObject({ reason: 'answer_refused' });
  },
};
