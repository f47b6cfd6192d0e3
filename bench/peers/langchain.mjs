// LangChain's `createAgent`, with no checkpointer, and the model of the workload as a chat model.
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, AIMessageChunk } from '@langchain/core/messages';
import { ChatGenerationChunk } from '@langchain/core/outputs';
import { createAgent as createGraph, tool } from 'langchain';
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
} from '../subjects/workload.mjs';

for (const prefix of ['LANGSMITH', 'LANGCHAIN']) {
  process.env[`${prefix}_TRACING`] = 'false';
  process.env[`${prefix}_TRACING_V2`] = 'false';
}

const usage = { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS, total_tokens: INPUT_TOKENS + OUTPUT_TOKENS };

class InstantModel extends BaseChatModel {
  #steps;

  constructor(steps) {
    super({});
    this.#steps = steps;
  }

  _llmType() {
    return 'instant';
  }

  bindTools() {
    return this;
  }

  #reply(messages) {
    const step = (messages.length - 2) / 2;
    return step === this.#steps ? { text: answerTo(messages.at(-1).content) } : { text: '', call: callAt(step) };
  }

  async _generate(messages) {
    const { text, call } = this.#reply(messages);
    // Here the model parses the arguments. Behind the other interfaces, the framework does.
    const calls = call ? [{ type: 'tool_call', id: call.id, name: SEARCH.name, args: JSON.parse(call.text) }] : [];
    return {
      generations: [{ text, message: new AIMessage({ content: text, tool_calls: calls, usage_metadata: usage }) }],
    };
  }

  async *_streamResponseChunks(messages, _options, runManager) {
    const { call } = this.#reply(messages);
    const calls = call ? [{ type: 'tool_call_chunk', index: 0, id: call.id, name: SEARCH.name, args: call.text }] : [];
    const closing = { content: '', tool_call_chunks: calls, usage_metadata: usage };
    for await (const fields of streamOf([...DELTAS.map((content) => ({ content })), closing])) {
      const chunk = new ChatGenerationChunk({ text: fields.content, message: new AIMessageChunk(fields) });
      yield chunk;
      await runManager?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
    }
  }
}

export function createTools(execute) {
  const { name, description, parameters: schema } = SEARCH;
  return [tool(execute, { name, description, schema })];
}

export function createAgent({ steps, tools }) {
  const agent = createGraph({ model: new InstantModel(steps), systemPrompt: INSTRUCTIONS, tools });
  const input = () => ({ messages: [{ role: 'user', content: PROMPT }] });
  const recursionLimit = 2 * steps + 2;
  return {
    run: () => agent.invoke(input(), { recursionLimit }),
    async stream(onText) {
      let state;
      const stream = await agent.stream(input(), { recursionLimit, streamMode: ['messages', 'values'] });
      for await (const [mode, value] of stream) {
        if (mode === 'values') state = value;
        else if (value[0].type === 'ai') onText(value[0].content);
      }
      return state;
    },
    outcome: ({ messages }) => ({
      text: messages.at(-1).text,
      tokens: messages.reduce((sum, message) => sum + (message.usage_metadata?.total_tokens ?? 0), 0),
    }),
  };
}
