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

const finishReasons = { stop: 'STOP', 'tool-calls': 'STOP', length: 'MAX_TOKENS', 'content-filter': 'SAFETY' };

function partsOf({ reasoning, signature, text, calls, native = [] }: Reply, split: (text: string) => string[]): Body[] {
  const thoughts = reasoning === undefined ? [] : split(reasoning).map((piece) => ({ text: piece, thought: true }));
  const texts = text === undefined ? [] : split(text).map((piece) => ({ text: piece }));
  const functionCalls = calls.map(({ name, args }) => ({ functionCall: { name, args: raw(args) } }));
  const signed = functionCalls[0] ?? texts.at(-1);
  return [...thoughts, ...native, ...texts, ...functionCalls].map((part) =>
    part === signed ? { ...part, thoughtSignature: signature } : part,
  );
}

function chunk(reply: Reply, parts: Body[], last: boolean): string {
  const { usage } = reply;
  const usageMetadata = usage && {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output - (usage.reasoning ?? 0),
    thoughtsTokenCount: usage.reasoning,
    totalTokenCount: usage.input + usage.output,
  };
  return stringifyWithRaw({
    candidates: [
      { index: 0, content: { role: 'model', parts }, ...(last && { finishReason: wordOf(reply, finishReasons) }) },
    ],
    ...(last && usageMetadata && { usageMetadata }),
    modelVersion: reply.model,
    responseId: reply.id,
  });
}

/** Google's Gemini API. Its calls carry no id. */
export const gemini: WireFormat = {
  path: /:(?:generateContent|streamGenerateContent)/,

  read({ tools = [], contents }) {
    const parts = (kind: string) =>
      contents.flatMap((content: Body) => content.parts).flatMap((part: Body) => part[kind] ?? []);
    return {
      tools: tools
        .flatMap((tool: Body) => tool.functionDeclarations ?? [])
        .map(({ name, description, parameters, parametersJsonSchema }: Body) => ({
          name,
          description,
          schema: parametersJsonSchema ?? parameters,
        })),
      userTexts: contents
        .filter((content: Body) => content.role === 'user')
        .map((content: Body) => textOf(content.parts))
        .filter((text: string) => text !== ''),
      toolCalls: parts('functionCall').map(({ id, name, args }: Body) => ({ id, name, args })),
      toolResults: parts('functionResponse').map(({ id, response }: Body) => ({
        id,
        text: resultText(response.content ?? response.error ?? response),
      })),
    };
  },

  whole: (reply) =>
    chunk(
      reply,
      partsOf(reply, (text) => [text]),
      true,
    ),

  events: (reply) => [
    ...partsOf(reply, pieces).map((part) => chunk(reply, [part], false)),
    chunk(reply, [{ text: '' }], true),
  ],
};
