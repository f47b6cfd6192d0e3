import { compactRecord, requireSource, reviveDiagnostics, reviveHistory, shape, tool } from 'onrecord';
import { expect, test } from 'vitest';
import { agentWith, callingWith, viaJson } from '../../../test/support/agents.js';

/** A chat that is kept by hand, as JSON. Each turn looks up the order that the first message named. */
async function chatOf(turns, edit = (messages) => messages) {
  const find = tool({
    name: 'find',
    parameters: shape.object({ orderId: shape.int64() }),
    execute: () => 'r'.repeat(500),
  });
  const script = ({ prompt }) =>
    prompt.at(-1).role === 'user' ? callingWith('find', { orderId: 77001 }) : 'a'.repeat(500);
  const agent = agentWith(script, [find.withCheck(requireSource())], { instructions: 'Help.' });
  const [records, live] = [[], []];
  let messages = [{ role: 'user', content: 'My order is 77001.' }];
  for (let turn = 0; turn < turns; turn++) {
    const input = [...edit(viaJson(messages), turn), { role: 'user', content: `Question ${turn}.` }];
    const result = await agent.run(input, { history: records });
    expect(result.diagnostics.toolCalls[0].succeeded).toBe(true);
    records.push(JSON.stringify(compactRecord(result.diagnostics)));
    live.push(result.diagnostics);
    messages = result.messages;
  }
  return { records, live };
}

test('compact records grow as the chat does', async () => {
  const { records } = await chatOf(60);
  expect(records.join('').length).toBeLessThan(records.slice(0, 6).join('').length * 10.5);
});

test('they come back whole, in any order, also where earlier messages were dropped or changed', async () => {
  const edit = (messages, turn) =>
    turn === 3
      ? messages.toSpliced(1, 4)
      : turn === 4
        ? messages.with(1, { role: 'user', content: 'Edited.' })
        : messages;
  const { records, live } = await chatOf(6, edit);
  const revived = reviveHistory(records.toReversed());
  expect(viaJson(revived)).toEqual(viaJson(live));
  expect(revived.map((run) => run.chatCompletions[1].requestMessages)).toEqual(
    live.map((run) => run.chatCompletions[1].requestMessages),
  );
});

test('one without the record that it builds on is refused, and that is named', async () => {
  const { records, live } = await chatOf(3);
  expect(() => reviveHistory(records.toSpliced(1, 1))).toThrow(
    `builds on the run "${live[1].runId}", which is missing`,
  );
  expect(() => reviveDiagnostics(records[2])).toThrow('reviveHistory');
  expect(() => compactRecord(records[0])).toThrow("takes a run's record");
});
