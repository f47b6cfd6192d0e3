import { crc32 } from 'node:zlib';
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

const stopReasons = {
  stop: 'end_turn',
  'tool-calls': 'tool_use',
  length: 'max_tokens',
  'content-filter': 'content_filtered',
};

function usageOf({ usage }: Reply): Body {
  const { input = 0, output = 0, cached = 0, written } = usage ?? {};
  return {
    inputTokens: input - cached - (written ?? 0),
    cacheWriteInputTokens: written,
    cacheReadInputTokens: cached,
    outputTokens: output,
    totalTokens: input + output,
  };
}

/** Each content block: whole, as a stream opens it, and the deltas that fill it. */
function blocksOf({
  reasoning,
  signature = 'signature',
  text,
  calls,
}: Reply): { whole: Body; start?: Body; deltas: Body[] }[] {
  const thinking = {
    whole: { reasoningContent: { reasoningText: { text: reasoning, signature } } },
    deltas: [...pieces(reasoning).map((piece) => ({ text: piece })), { signature }].map((reasoningContent) => ({
      reasoningContent,
    })),
  };
  return [
    ...(reasoning === undefined ? [] : [thinking]),
    ...(text === undefined ? [] : [{ whole: { text }, deltas: pieces(text).map((piece) => ({ text: piece })) }]),
    ...calls.map(({ id: toolUseId, name, args }) => ({
      whole: { toolUse: { toolUseId, name, input: raw(args) } },
      start: { toolUse: { toolUseId, name } },
      deltas: pieces(args).map((input) => ({ toolUse: { input } })),
    })),
  ];
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const withChecksum = (...parts: Buffer[]): Buffer => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);

const STRING_HEADER = 7;
const header = (name: string, value: string): Buffer =>
  Buffer.from([name.length, ...Buffer.from(name), STRING_HEADER, 0, value.length, ...Buffer.from(value)]);

/** Amazon Bedrock's Converse API, whose streams are in AWS's binary event format. */
export const bedrock: WireFormat = {
  path: /\/converse/,

  read({ toolConfig, messages }) {
    const blocks = (kind: string) =>
      messages.flatMap((message: Body) => message.content).flatMap((block: Body) => block[kind] ?? []);
    return {
      tools: (toolConfig?.tools ?? []).map(({ toolSpec: { inputSchema, ...rest } }: Body) => ({
        ...rest,
        schema: inputSchema.json,
      })),
      userTexts: messages
        .filter((message: Body) => message.role === 'user')
        .map((message: Body) => textOf(message.content))
        .filter((text: string) => text !== ''),
      toolCalls: blocks('toolUse').map(({ toolUseId, name, input }: Body) => ({ id: toolUseId, name, args: input })),
      toolResults: blocks('toolResult').map(({ toolUseId, content }: Body) => ({
        id: toolUseId,
        text: resultText(content.length === 1 ? (content[0].text ?? content) : content),
      })),
    };
  },

  whole: (reply) =>
    stringifyWithRaw({
      output: { message: { role: 'assistant', content: blocksOf(reply).map((block) => block.whole) } },
      stopReason: wordOf(reply, stopReasons),
      usage: usageOf(reply),
    }),

  events: (reply) =>
    [
      { messageStart: { role: 'assistant' } },
      ...blocksOf(reply).flatMap(({ start, deltas }, contentBlockIndex) => [
        ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
        ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
        { contentBlockStop: { contentBlockIndex } },
      ]),
      { messageStop: { stopReason: wordOf(reply, stopReasons) } },
      { metadata: { usage: usageOf(reply) } },
    ].map((event) => JSON.stringify(event)),

  frame(event) {
    const [type, fields] = Object.entries(JSON.parse(event))[0] as [string, unknown];
    const headers = Buffer.concat([header(':message-type', 'event'), header(':event-type', type)]);
    const payload = Buffer.from(JSON.stringify(fields));
    const prelude = withChecksum(uint32(16 + headers.length + payload.length), uint32(headers.length));
    return withChecksum(prelude, headers, payload);
  },
};
