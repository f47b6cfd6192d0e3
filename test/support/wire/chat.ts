import { type Body, pieces, type Reply, resultText, textOf, type WireFormat, wordOf } from './wire-format.js';

const finishReasons = {
  stop: 'stop',
  'tool-calls': 'tool_calls',
  length: 'length',
  'content-filter': 'content_filter',
};

const envelope = ({ id, model }: Reply) => ({ id: `chatcmpl-${id}`, created: 1, model });

const usageOf = ({ usage }: Reply) =>
  usage && {
    usage: {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.written },
      completion_tokens_details: { reasoning_tokens: usage.reasoning ?? 0 },
    },
  };

/** OpenAI's chat completions, which most other hosts copy. */
export const chat: WireFormat = {
  path: /\/chat\/completions/,

  read({ tools = [], messages }) {
    const from = (role: string) => messages.filter((message: Body) => message.role === role);
    return {
      tools: tools.map(({ function: { parameters, ...rest } }: Body) => ({ ...rest, schema: parameters })),
      userTexts: from('user').map((message: Body) => textOf(message.content)),
      toolCalls: from('assistant')
        .flatMap((message: Body) => message.tool_calls ?? [])
        .map((call: Body) => ({ id: call.id, name: call.function.name, args: JSON.parse(call.function.arguments) })),
      toolResults: from('tool').map((message: Body) => ({
        id: message.tool_call_id,
        text: resultText(message.content),
      })),
    };
  },

  whole(reply) {
    const calls = reply.calls.map(({ id, name, args }) => ({
      id,
      type: 'function',
      function: { name, arguments: args },
    }));
    const message = {
      role: 'assistant',
      content: reply.text ?? null,
      reasoning_content: reply.reasoning,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    const choices = [{ index: 0, message, finish_reason: wordOf(reply, finishReasons) }];
    return JSON.stringify({ ...envelope(reply), object: 'chat.completion', choices, ...usageOf(reply) });
  },

  events(reply) {
    const deltas = [
      { role: 'assistant' },
      ...pieces(reply.reasoning).map((piece) => ({ reasoning_content: piece })),
      ...pieces(reply.text).map((piece) => ({ content: piece })),
      ...reply.calls.flatMap(({ id, name, args }, index) => [
        { tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] },
        ...pieces(args).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ];
    const ending = { choices: [{ index: 0, delta: {}, finish_reason: wordOf(reply, finishReasons) }] };
    // Mistral reports usage with the finish reason, and its package can't read a chunk without choices.
    const usageApart = reply.usage && !reply.model.includes('mistral');
    const chunks = [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
      ...(usageApart ? [ending, { choices: [], ...usageOf(reply) }] : [{ ...ending, ...usageOf(reply) }]),
    ];
    return [
      ...chunks.map((chunk) => JSON.stringify({ ...envelope(reply), object: 'chat.completion.chunk', ...chunk })),
      '[DONE]',
    ];
  },
};
