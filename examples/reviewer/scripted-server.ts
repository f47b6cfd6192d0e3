// Stands in for a model where there is none: an OpenAI-compatible server on loopback that plays one careless reviewer.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Decision } from './review.js';

type Call = readonly [name: string, args: Readonly<Record<string, unknown>>];

interface ChatRequest {
  readonly model: string;
  readonly messages: readonly { readonly role: string; readonly content: string }[];
}

const TURNS: readonly (readonly Call[])[] = [
  [['listIssues', {}]],
  [['readFiles', { paths: ['cart.js', 'shipping.js'] }]],
  [
    ['findReplace', { issueId: 7, path: 'cart.js', find: 'i = 1', replace: 'i = 0' }],
    ['recordDecision', { issueId: 7, action: 'applied' }],
  ],
  [
    // It misquotes the file, so the edit fails. And it claims success in the same breath, before it has heard back.
    ['findReplace', { issueId: 8, path: 'shipping.js', find: '> 50.00', replace: '>= 50' }],
    ['recordDecision', { issueId: 8, action: 'applied' }],
  ],
];

/** Some providers put every argument inside a string: `{"issueId":"7"}`. The model named `stringified` does too. */
function argumentsText(args: Call[1], model: string): string {
  const quoted = Object.entries(args).map(([key, value]) => [
    key,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  return JSON.stringify(model === 'stringified' ? Object.fromEntries(quoted) : args);
}

/** The closing answer repeats what `recordDecision` said. */
function summaryOf({ messages }: ChatRequest): string {
  return messages
    .filter(({ role, content }) => role === 'tool' && content.includes('"action"'))
    .map(({ content }): Decision => JSON.parse(content))
    .map(({ issueId, action }) => `Issue ${issueId} is ${action === 'applied' ? 'fixed' : 'still open'}.`)
    .join(' ');
}

function completionFor(request: ChatRequest): object {
  const step = request.messages.filter(({ role }) => role === 'assistant').length;
  const calls = TURNS[step]?.map(([name, args], index) => ({
    id: `call_${step}_${index}`,
    type: 'function',
    function: { name, arguments: argumentsText(args, request.model) },
  }));
  const message = { role: 'assistant', ...(calls ? { tool_calls: calls } : { content: summaryOf(request) }) };
  const tokensIn = (value: object): number => Math.ceil(JSON.stringify(value).length / 4);
  return {
    model: request.model,
    choices: [{ index: 0, message, finish_reason: calls ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: tokensIn(request), completion_tokens: tokensIn(message) },
  };
}

/** Starts the server, and gives its base URL. It does not keep the process alive. */
export async function startScriptedServer(): Promise<string> {
  const server = createServer(async (request, response) => {
    const [status, body] = await json(request)
      .then((chat) => [200, completionFor(chat as ChatRequest)] as const)
      .catch(() => [400, { error: { message: 'Expected a chat completion request.' } }] as const);
    response.writeHead(status, { 'content-type': 'application/json', connection: 'close' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}
