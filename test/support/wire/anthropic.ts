import {
  type Body,
  pieces,
  type Reply,
  raw,
  resultText,
  stringifyWithRaw,
  textOf,
  type WireFormat,
  wordOf,
} from './wire-format.js';

const stopReasons = { stop: 'end_turn', 'tool-calls': 'tool_use', length: 'max_tokens', 'content-filter': 'refusal' };

const envelope = ({ id, model }: Reply) => ({
  id: `msg_${id}`,
  type: 'message',
  role: 'assistant',
  model,
  stop_sequence: null,
});

// This API always reports usage, and counts cached tokens apart from the rest of the input.
const usageOf = ({ usage }: Reply) => ({
  input_tokens: (usage?.input ?? 0) - (usage?.cached ?? 0) - (usage?.written ?? 0),
  cache_creation_input_tokens: usage?.written,
  cache_read_input_tokens: usage?.cached ?? 0,
  output_tokens: usage?.output ?? 0,
});

/** Each content block: whole, as a stream opens it, and the deltas that fill it. */
function blocksOf({
  reasoning,
  signature = 'signature',
  text,
  calls,
  native = [],
}: Reply): { whole: Body; start: Body; deltas: Body[] }[] {
  const thinking = {
    whole: { type: 'thinking', thinking: reasoning, signature },
    start: { type: 'thinking', thinking: '' },
    deltas: [
      ...pieces(reasoning).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
      { type: 'signature_delta', signature },
    ],
  };
  const answer = {
    whole: { type: 'text', text },
    start: { type: 'text', text: '' },
    deltas: pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
  };
  return [
    ...(reasoning === undefined ? [] : [thinking]),
    ...native.map((block) => ({
      whole: block,
      start: block.input ? { ...block, input: {} } : block,
      deltas: pieces(JSON.stringify(block.input)).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
    })),
    ...(text === undefined ? [] : [answer]),
    ...calls.map(({ id, name, args }) => ({
      whole: { type: 'tool_use', id, name, input: raw(args) },
      start: { type: 'tool_use', id, name, input: {} },
      deltas: pieces(args).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
    })),
  ];
}

/** Anthropic's Messages API. */
export const anthropic: WireFormat = {
  path: /\/messages/,

  read({ tools = [], messages }) {
    const blocks = (type: string) =>
      messages.flatMap((message: Body) => message.content).filter((block: Body) => block.type === type);
    return {
      tools: tools.map(({ name, description, input_schema, strict }: Body) => ({
        name,
        description,
        schema: input_schema,
        strict,
      })),
      userTexts: messages
        .filter((message: Body) => message.role === 'user')
        .map((message: Body) => textOf(message.content))
        .filter((text: string) => text !== ''),
      toolCalls: blocks('tool_use').map(({ id, name, input }: Body) => ({ id, name, args: input })),
      toolResults: blocks('tool_result').map((block: Body) => ({
        id: block.tool_use_id,
        text: resultText(block.content),
      })),
    };
  },

  whole: (reply) =>
    stringifyWithRaw({
      ...envelope(reply),
      content: blocksOf(reply).map((block) => block.whole),
      stop_reason: wordOf(reply, stopReasons),
      usage: usageOf(reply),
    }),

  events: (reply) =>
    [
      {
        type: 'message_start',
        message: { ...envelope(reply), content: [], stop_reason: null, usage: { ...usageOf(reply), output_tokens: 0 } },
      },
      ...blocksOf(reply).flatMap(({ start, deltas }, index) => [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: wordOf(reply, stopReasons), stop_sequence: null },
        usage: usageOf(reply),
      },
      { type: 'message_stop' },
    ].map((event) => JSON.stringify(event)),
};
