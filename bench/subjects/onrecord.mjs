// onrecord through its public API. The record is always on.
import assert from 'node:assert/strict';
import { Agent, tool } from 'onrecord';
import { providerModel } from './provider-model.mjs';
import { INSTRUCTIONS, PROMPT, SEARCH } from './workload.mjs';

export function createAgent({ steps, execute }) {
  const agent = new Agent({
    name: 'bench',
    model: providerModel(steps),
    instructions: INSTRUCTIONS,
    tools: [tool({ ...SEARCH, execute })],
    maxSteps: steps + 1,
  });
  return {
    run: () => agent.run(PROMPT),
    async stream(onText) {
      const stream = agent.stream(PROMPT);
      for await (const event of stream) if (event.type === 'text-delta') onText(event.text);
      return stream.result;
    },
    outcome({ text, diagnostics }) {
      assert.equal(diagnostics.toolCalls.filter((call) => call.succeeded).length, steps);
      assert.equal(diagnostics.chatCompletions.length, steps + 1);
      return { text, tokens: diagnostics.totalTokenUsage.totalTokens };
    },
  };
}
