// The model of the workload behind the AI SDK's provider interface, which onrecord and the AI SDK both take.
import { answerTo, callAt, DELTAS, INPUT_TOKENS, OUTPUT_TOKENS, SEARCH, streamOf } from './workload.mjs';

const usage = {
  inputTokens: { total: INPUT_TOKENS, noCache: INPUT_TOKENS, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: OUTPUT_TOKENS, text: OUTPUT_TOKENS, reasoning: 0 },
};
const CALLED = { unified: 'tool-calls', raw: 'tool_calls' };
const STOPPED = { unified: 'stop', raw: 'stop' };
const OPENING = [
  { type: 'stream-start', warnings: [] },
  { type: 'text-start', id: 'text' },
  ...DELTAS.map((delta) => ({ type: 'text-delta', id: 'text', delta })),
  { type: 'text-end', id: 'text' },
];

/** A model that calls the tool `steps` times. It keeps no state: the length of the prompt says which step is due. */
export function providerModel(steps) {
  function reply(prompt) {
    const step = (prompt.length - 2) / 2;
    if (step === steps) return { type: 'text', text: answerTo(prompt.at(-1)) };
    const { id, text } = callAt(step);
    return { type: 'tool-call', toolCallId: id, toolName: SEARCH.name, input: text };
  }
  return {
    specificationVersion: 'v4',
    provider: 'bench',
    modelId: 'instant',
    supportedUrls: {},
    async doGenerate({ prompt }) {
      const part = reply(prompt);
      return { content: [part], finishReason: part.type === 'text' ? STOPPED : CALLED, usage, warnings: [] };
    },
    async doStream({ prompt }) {
      const part = reply(prompt);
      const closing =
        part.type === 'text'
          ? [{ type: 'finish', finishReason: STOPPED, usage }]
          : [part, { type: 'finish', finishReason: CALLED, usage }];
      return { stream: streamOf([...OPENING, ...closing]) };
    },
  };
}
