// The OpenAI Agents SDK, with the model of the workload behind its own model interface.
import { Agent, Runner, setTracingDisabled, tool, Usage } from '@openai/agents';
import {
  answerTo,
  callAt,
  DELTAS,
  INPUT_TOKENS,
  INSTRUCTIONS,
  OUTPUT_TOKENS,
  PROMPT,
  SEARCH,
  streamOf,
  TEXT,
} from '../subjects/workload.mjs';

setTracingDisabled(true);

const usage = { inputTokens: INPUT_TOKENS, outputTokens: OUTPUT_TOKENS, totalTokens: INPUT_TOKENS + OUTPUT_TOKENS };
const OPENING = [{ type: 'response_started' }, ...DELTAS.map((delta) => ({ type: 'output_text_delta', delta }))];
const said = (text) => ({
  type: 'message',
  role: 'assistant',
  status: 'completed',
  content: [{ type: 'output_text', text }],
});

function modelFor(steps) {
  /** `before` is what a reply holds ahead of its call. Each step adds that, the call and its result to the input. */
  function outputFor(input, before) {
    const step = (input.length - 1) / (before.length + 2);
    if (step === steps) return [said(answerTo(input.at(-1)))];
    const { id, text } = callAt(step);
    return [...before, { type: 'function_call', callId: id, name: SEARCH.name, arguments: text, status: 'completed' }];
  }
  return {
    getResponse: async ({ input }) => ({ usage: new Usage(usage), output: outputFor(input, []) }),
    getStreamedResponse({ input }) {
      const response = { id: `response_${input.length}`, usage, output: outputFor(input, [said(TEXT)]) };
      return streamOf([...OPENING, { type: 'response_done', response }]);
    },
  };
}

export const createTools = (execute) => [tool({ ...SEARCH, execute })];

export function createAgent({ steps, tools }) {
  const agent = new Agent({ name: 'bench', instructions: INSTRUCTIONS, model: modelFor(steps), tools });
  const runner = new Runner({ tracingDisabled: true });
  return {
    run: () => runner.run(agent, PROMPT, { maxTurns: steps + 1 }),
    async stream(onText) {
      const result = await runner.run(agent, PROMPT, { maxTurns: steps + 1, stream: true });
      for await (const { type, data } of result) {
        if (type === 'raw_model_stream_event' && data.type === 'output_text_delta') onText(data.delta);
      }
      await result.completed;
      return result;
    },
    outcome: (result) => ({ text: result.finalOutput, tokens: result.state.usage.totalTokens }),
  };
}
