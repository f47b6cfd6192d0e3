// onrecord through its public API. The record is always on.
import assert from 'node:assert/strict';
import { Agent, tool } from 'onrecord';
import { providerModel } from './provider-model.mjs';
import { INSTRUCTIONS, PROMPT, SEARCH } from './workload.mjs';

export const createTools = (execute) => [tool({ ...SEARCH, execute })];

/**
 * @param options More of the agent's options.
 * @param runnerFor Gives the object whose `run` and `stream` start one run.
 */
export function createAgent({ steps, tools }, { options, runnerFor = (agent) => agent } = {}) {
  const model = providerModel(steps);
  const agent = new Agent({ name: 'bench', model, instructions: INSTRUCTIONS, tools, maxSteps: steps + 1, ...options });
  return {
    run: () => runnerFor(agent).run(PROMPT),
    async stream(onText) {
      const stream = runnerFor(agent).stream(PROMPT);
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
