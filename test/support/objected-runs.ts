// Runs in which checks refuse, ask and note, for the tests of everything that reads a record.
import { Agent, type AgentOptions, requireSource, shape, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { READS_ALL_TEXT } from '../../src/tools/named-checks.js';

/** Every reason and text holds this, so that a test can look for it, or have it redacted. */
export const WORD = 'sk-hunter2hunter2';

const parameters = shape.object({ verdicts: shape.array(shape.string()), reason: shape.optional(shape.string()) });
const verdictAt =
  (index: number) =>
  ({ verdicts }) =>
    verdicts[index] && { [verdicts[index]]: `To ${verdicts[index]} ${index}: ${WORD}` };

/** Its checks give the verdicts that its arguments name. */
export const pay = tool({ name: 'pay', parameters, execute: () => 'Paid.' })
  .withCheck(verdictAt(0))
  .withCheck(verdictAt(1));
export const look = tool({ name: 'look', readOnly: true, execute: () => 'Seen.' });

/** A call of `pay` that gets these verdicts. */
export const paying = (...verdicts: string[]) => ({ name: 'pay', args: { verdicts, reason: 'rent' } });

/** Refuses text that starts with "False", and notes text that starts with "Odd", beside calls too. */
export const checkAnswer = Object.assign(
  (text: string) => {
    if (text.startsWith('False')) return { refuse: `Untrue: ${WORD}` };
    return text.startsWith('Odd') ? { note: `Strange: ${WORD}` } : undefined;
  },
  { [READS_ALL_TEXT]: true },
);

/** An agent with those tools and that check, whose model plays a script. */
export function checkedAgent(
  name: string,
  script: Parameters<typeof scriptedModel>[0],
  options?: Partial<AgentOptions>,
) {
  return new Agent({ name, model: scriptedModel(script), tools: [pay, look], checkAnswer, ...options });
}

/** Three refusals, one ask and four notes, of which one refusal and one note are on calls of a sub-agent. */
export async function caughtRun() {
  const helper = checkedAgent('helper', [{ calls: [paying('note', 'refuse')] }, 'Could not.']);
  const tools = [pay, look, helper.asTool({ description: 'Helps.' })];
  const script = [
    { text: `False start ${WORD}`, calls: [paying('ask'), paying('note', 'note'), { name: 'look' }] },
    { text: `Odd aside ${WORD}`, calls: [{ name: 'helper', args: { input: 'Pay.' } }] },
    `False claim ${WORD}`,
    `Odd answer ${WORD}`,
  ];
  const agent = checkedAgent('caught', script, { tools });
  return { agent, tools, run: (await agent.run('Pay the rent.', { approve: () => true })).diagnostics };
}

/** A run that has paused at an ask in its sub-agent, and can be resumed. */
export async function pausedRun() {
  const helper = checkedAgent('helper', [{ calls: [paying('ask')] }, 'Paid.']);
  const script = [{ calls: [{ name: 'helper', args: { input: 'Pay.' } }] }, 'Done.'];
  const agent = checkedAgent('paused', script, { tools: [helper.asTool({ description: 'Helps.', canPause: true })] });
  const { messages, diagnostics: run, pendingApprovals } = await agent.run('Pay the rent.');
  const approvals = (approved: boolean) => ({ [pendingApprovals[0].approvalId]: approved });
  return {
    agent,
    run,
    resume: (approved = true) => agent.run(messages, { approvals: approvals(approved), history: [run] }),
  };
}

/** A run whose second call has its source on record. The word is a key in both the source's path and the argument's. */
export async function sourcedRun() {
  const list = tool({ name: 'list', readOnly: true, execute: () => ({ [WORD]: [{ id: 'ORD-1234' }] }) });
  const ship = tool({ name: 'ship', parameters: { type: 'object' }, execute: () => 'Shipped.' });
  const script = [
    { calls: [{ name: 'list' }] },
    { calls: [{ name: 'ship', args: { [WORD]: { id: 'ORD-1234' } } }] },
    'Done.',
  ];
  const agent = checkedAgent('sourced', script, { tools: [list, ship], checks: { '*': requireSource() } });
  return { agent, run: (await agent.run('Ship it.')).diagnostics };
}
