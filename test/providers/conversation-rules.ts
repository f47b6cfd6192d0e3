/** What each provider refuses in a request's history, written apart from the dialects so that it can judge them. */
import type { ModelRequest } from '../support/model-server.js';
import type { Body } from '../support/wire/wire-format.js';
import { failed, refusals } from './provider-rules.js';

/** What a server has handed out itself. It takes no other signature or item back. */
export interface Issued {
  readonly signatures: readonly string[];
  readonly hasItems: boolean;
}

/** The replies since the user last began a turn. */
function openTurn(messages: Body[], startsTurn: (message: Body) => boolean): Body[] {
  return messages.slice(messages.findLastIndex(startsTurn) + 1).filter(({ role }) => role !== 'user');
}

function anthropic({ body: { messages, thinking }, toolCalls }: ModelRequest, { signatures }: Issued): string[] {
  const blocks = messages.flatMap(({ content }) => content);
  const [opening] = openTurn(messages, ({ role, content }) => role === 'user' && content[0].type !== 'tool_result');
  const served = blocks.filter(({ type }) => type === 'server_tool_use');
  return failed({
    'empty message': messages.some(({ content }) => content.length === 0),
    'blank text': blocks.some(({ type, text }) => type === 'text' && !text.trim()),
    'foreign signature': blocks.some(({ type, signature }) => type === 'thinking' && !signatures.includes(signature)),
    'turn begins without thinking': thinking?.type === 'enabled' && opening && opening.content[0].type !== 'thinking',
    'call id': toolCalls.some(({ id }) => !/^[\w-]+$/.test(id)) || served.some(({ id }) => !id.startsWith('srvtoolu_')),
  });
}

function bedrock({ body, model, toolCalls }: ModelRequest, { signatures }: Issued): string[] {
  const { messages, additionalModelRequestFields: { thinking } = {} } = body;
  const blocks = messages.flatMap(({ content }) => content);
  const reasoning = blocks.flatMap((block) => block.reasoningContent?.reasoningText ?? []);
  const [opening] = openTurn(messages, ({ role, content }) => role === 'user' && !content[0].toolResult);
  return failed({
    'blank text': blocks.some(({ text }) => text?.trim() === ''),
    'foreign signature': reasoning.some(({ signature }) => !signatures.includes(signature)),
    'reasoning for a model without': reasoning.length > 0 && !model.includes('claude'),
    'turn begins without thinking': thinking?.type === 'enabled' && opening && !opening.content[0].reasoningContent,
    'call id': toolCalls.some(({ id }) => !/^[\w.:-]{1,64}$/.test(id)),
  });
}

const UNSIGNED = 'skip_thought_signature_validator';

function gemini({ body: { contents }, model }: ModelRequest, { signatures }: Issued): string[] {
  const turn = openTurn(contents, ({ role, parts }) => role === 'user' && !parts[0].functionResponse);
  const firstCalls = turn.flatMap(({ parts }) => parts.find((part) => part.functionCall) ?? []);
  const sent = contents.flatMap(({ parts }) => parts).flatMap((part) => part.thoughtSignature ?? []);
  return failed({
    'empty message': contents.some(({ parts }) => parts.length === 0),
    'foreign signature': sent.some((signature) => ![...signatures, UNSIGNED].includes(signature)),
    'unsigned call': model.includes('gemini-3') && firstCalls.some((part) => !part.thoughtSignature),
    'two replies in a row': contents.some(({ role }, at) => role === 'model' && contents[at + 1]?.role !== 'user'),
  });
}

function responses({ body: { input }, model, toolCalls }: ModelRequest, { signatures, hasItems }: Issued): string[] {
  const items = input.filter(({ id }) => /^(?:rs|msg|fc|ws|srvtoolu)_/.test(id));
  return failed({
    "another account's item": items.some(({ id }) => !hasItems || id.startsWith('srvtoolu')),
    'foreign signature': input.some((item) => item.encrypted_content && !signatures.includes(item.encrypted_content)),
    'call id': !model.includes('grok') && toolCalls.some(({ id }) => id.length > 64),
  });
}

function chat({ body: { messages }, model, toolCalls }: ModelRequest): string[] {
  const replies = messages.filter(({ role }) => role === 'assistant');
  const calling = openTurn(messages, ({ role }) => role === 'user').filter((message) => message.tool_calls);
  const mistral = model.includes('mistral');
  return failed({
    'empty message': replies.some(({ content, tool_calls }) => !content?.length && !tool_calls),
    'call id': toolCalls.some(({ id }) => (mistral ? !/^[a-z\d]{9}$/i.test(id) : model === 'gpt-4o' && id.length > 40)),
    'user after results':
      mistral && messages.some(({ role }, at) => role === 'user' && messages[at - 1]?.role === 'tool'),
    'reasoning for a model without':
      /mistral|llama/.test(model) && replies.some((reply) => reply.reasoning || Array.isArray(reply.content)),
    'call without reasoning': model.includes('deepseek') && calling.some((reply) => reply.reasoning_content == null),
    'unsigned call': model.includes('gemini-3') && calling.some(({ tool_calls: [call] }) => !call.extra_content),
  });
}

/** Why the provider would refuse a request. Empty if it would not. */
export function refusalsOf(request: ModelRequest, issued: Issued): string[] {
  const { format, model, tools, toolCalls, toolResults } = request;
  const family = model.includes('claude') ? 'anthropic' : model.includes('gemini') ? 'gemini' : 'openai';
  return [
    ...tools.flatMap((tool) => refusals(family, tool)),
    ...failed({
      'calls and results do not pair':
        String(toolCalls.map(({ id }) => id)) !== String(toolResults.map(({ id }) => id)),
      'name of an earlier call': toolCalls.some(({ name }) => !/^[\w-]{1,64}$/.test(name)),
    }),
    ...{ anthropic, bedrock, gemini, responses, chat }[format](request, issued),
  ];
}
