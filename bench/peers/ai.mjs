// The AI SDK's own loop.
import { generateText, stepCountIs, streamText, tool } from 'ai';
import { providerModel } from '../subjects/provider-model.mjs';
import { INSTRUCTIONS, PROMPT, SEARCH } from '../subjects/workload.mjs';

export const createTools = (execute) => ({
  [SEARCH.name]: tool({ description: SEARCH.description, inputSchema: SEARCH.parameters, execute }),
});

export function createAgent({ steps, tools }) {
  const options = {
    model: providerModel(steps),
    instructions: INSTRUCTIONS,
    prompt: PROMPT,
    tools,
    stopWhen: stepCountIs(steps + 1),
    telemetry: { isEnabled: false },
  };
  return {
    run: () => generateText(options),
    async stream(onText) {
      const result = streamText(options);
      for await (const part of result.fullStream) {
        if (part.type === 'text-delta') onText(part.text);
        else if (part.type === 'error') throw part.error;
      }
      return result;
    },
    outcome: async (result) => ({ text: await result.text, tokens: (await result.totalUsage).totalTokens }),
  };
}
