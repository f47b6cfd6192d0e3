/**
 * A scripted model on loopback, spoken to through the real provider packages.
 *
 *     const server = await startModelServer([
 *       { calls: [{ name: 'refund', args: '{"orderId":9007199254740993}' }] },   // args: exact text, or a value
 *       { status: 429, headers: { 'retry-after': '0' } },
 *       { text: 'Done.', usage: { input: 120, output: 8 } },
 *     ]);
 *     onTestFinished(server.close);
 *     await new Agent({ name: 'clerk', model: server.model(), tools }).run('Refund it.');
 *     expect(server.requests[1].toolResults[0].text).toBe('refunded');
 *
 * A list is played in order of arrival. Runs that share a server need a function of the request, which may be async:
 *
 *     startModelServer(({ toolResults }) => (toolResults.length === 0 ? { calls: [...] } : { text: 'Done.' }));
 *
 * The request's path picks the wire format, and the request says whether to stream, so one script serves them all.
 * Any other client takes `server.url` as its base URL.
 */
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { LanguageModelV4 } from '@ai-sdk/provider';
import { anthropic } from './wire/anthropic.js';
import { bedrock } from './wire/bedrock.js';
import { chat } from './wire/chat.js';
import { gemini } from './wire/gemini.js';
import { responses } from './wire/responses.js';
import type { Body, Conversation, Reply } from './wire/wire-format.js';

const wireFormats = { chat, responses, anthropic, gemini, bedrock };

/** A wire format. */
export type Format = keyof typeof wireFormats;

/** Every wire format, for `describe.each`. */
export const formats = Object.keys(wireFormats) as Format[];

/** What the server does with one request. */
export interface Turn {
  text?: string;
  reasoning?: string;
  /** Anthropic's thinking signature, Gemini's thought signature, or OpenAI's encrypted reasoning. */
  signature?: string;
  /** A string `args` is sent as it is. Where the format embeds it (Gemini, Anthropic unstreamed), it must be JSON. */
  calls?: readonly { name: string; args?: unknown; id?: string }[];
  /** For Anthropic, Responses and Gemini: what a provider's own tool did, in that format's spelling. */
  native?: Reply['native'];
  /** 10 in and 5 out by default; null leaves it out. `input` includes `cached` and `written`; `output`, `reasoning`. */
  usage?: Reply['usage'];
  finish?: Reply['finish'];
  word?: Reply['word'];
  /** Answers with this HTTP error, and `text` as its message. */
  status?: number;
  /** The `error` in the body of that HTTP error, where its fields matter. */
  error?: object;
  /** The whole body of that HTTP error, or the whole event of the fault `error`. */
  body?: string;
  headers?: Record<string, string>;
  /**
   * `reset` drops the connection, `stall` leaves it silent, `garbage` sends what is not JSON, `end` closes the response
   * in good order, and `error` sends an error event, as an overloaded provider does.
   */
  fault?: 'reset' | 'stall' | 'garbage' | 'end' | 'error';
  /** The fault strikes after this many events (negative: that many short of the end), or halfway through a whole body. */
  after?: number;
  /** Replays a recorded response: a whole body, server-sent events, or one JSON event a line. */
  recorded?: string;
}

/** A request as it came, and in terms that are the same for every format. */
export interface ModelRequest extends Conversation {
  /** Its place in `requests`. */
  readonly index: number;
  readonly format: Format;
  readonly streamed: boolean;
  readonly model: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawBody: string;
  readonly body: Body;
  /** Resolves when the response has ended or the client has hung up. */
  readonly closed: Promise<unknown>;
}

/** The turns in order, or a function that picks one. */
export type Script = readonly Turn[] | ((request: ModelRequest) => Turn | Promise<Turn>);

/** A running server. */
export interface ModelServer {
  /** The base URL, ending in `/v1`. */
  readonly url: string;
  readonly requests: ModelRequest[];
  /** A real provider's model that talks to this server. `chat`, the default, is `@ai-sdk/openai-compatible`. */
  model(format?: Format, modelId?: string): LanguageModelV4;
  close(): Promise<void>;
}

/** A real provider's model for a server at `baseURL`, which may be in another process. */
export function modelAt(baseURL: string, format: Format = 'chat', modelId?: string): LanguageModelV4 {
  const settings = { baseURL, apiKey: 'test' };
  if (format === 'responses') return createOpenAI(settings).responses(modelId ?? 'gpt-5');
  if (format === 'anthropic') return createAnthropic(settings)(modelId ?? 'claude-sonnet-4-5');
  if (format === 'gemini') return createGoogleGenerativeAI(settings)(modelId ?? 'gemini-2.5-flash');
  if (format === 'bedrock')
    return createAmazonBedrock({ ...settings, region: 'us-east-1' })(modelId ?? 'amazon.nova-pro-v1:0');
  return createOpenAICompatible({ ...settings, name: 'scripted', includeUsage: true })(modelId ?? 'scripted-model');
}

function replyOf(turn: Turn, { index, model }: ModelRequest): Reply {
  const calls = (turn.calls ?? []).map(({ name, args = {}, id }, position) => ({
    id: id ?? `call_${index}_${position}`,
    name,
    args: typeof args === 'string' ? args : JSON.stringify(args),
  }));
  const { usage = { input: 10, output: 5 }, finish = calls.length > 0 ? 'tool-calls' : 'stop' } = turn;
  return { ...turn, id: String(index), model, calls, usage, finish };
}

/** An error in a form that every format's package reads. */
function errorBody(status: number, message: string, format?: Format): string {
  const type = status === 429 ? 'rate_limit_error' : status < 500 ? 'invalid_request_error' : 'api_error';
  const code = format === 'responses' ? 'server_error' : status;
  return JSON.stringify({ type: 'error', sequence_number: 0, error: { type, code, status: type, message } });
}

function frame(data: string): string {
  const type = /^\{"type":"([\w.]+)"/.exec(data)?.[1];
  return `${type ? `event: ${type}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}

/** The response's body in the pieces between which a fault can strike. */
function chunksOf(turn: Turn, request: ModelRequest): (string | Buffer)[] {
  const { recorded } = turn;
  const wire = wireFormats[request.format];
  if (!request.streamed) {
    const body = Buffer.from(recorded ?? wire.whole(replyOf(turn, request)));
    return [body.subarray(0, body.length >> 1), body.subarray(body.length >> 1)];
  }
  if (recorded === undefined) return wire.events(replyOf(turn, request)).map((event) => (wire.frame ?? frame)(event));
  if (/^(?:data|event):/.test(recorded)) return recorded.split(/(?<=\n\n)/);
  return [...recorded.trim().split('\n'), ...(request.format === 'chat' ? ['[DONE]'] : [])].map(frame);
}

const joined = (chunks: (string | Buffer)[]): Buffer => Buffer.concat(chunks.map((chunk) => Buffer.from(chunk)));

function respond(turn: Turn, request: ModelRequest, response: ServerResponse): void {
  const { status, fault, after } = turn;
  const contentType = request.streamed && !status ? 'text/event-stream' : 'application/json';
  const head = () => response.writeHead(status ?? 200, { 'content-type': contentType, ...turn.headers });
  if (status && turn.body !== undefined) return void head().end(turn.body);
  if (status && turn.error) return void head().end(JSON.stringify({ error: turn.error }));
  if (status) return void head().end(errorBody(status, turn.text ?? `Scripted status ${status}`));
  const chunks = chunksOf(turn, request);
  if (!fault) return void head().end(joined(chunks));

  const sent = joined(after === undefined ? [] : chunks.slice(0, request.streamed ? after : 1));
  const reset = () => response.socket?.destroy();
  if (fault === 'reset' || fault === 'stall') {
    const then = fault === 'reset' ? reset : () => {};
    // The pause lets the client read what was sent: a body that fails discards what is still queued.
    return void (after === undefined ? then() : head().write(sent, () => setImmediate(() => setTimeout(then, 25))));
  }
  const error = turn.body ?? errorBody(500, 'Overloaded', request.format);
  const tail = { end: '', garbage: '<html>Bad gateway</html>', error }[fault];
  const framed = (turn.body && wireFormats[request.format].frame) || frame;
  head().end(joined([sent, request.streamed && tail ? framed(tail) : tail]));
}

/** Starts a server on a free loopback port. A request that the script has no turn for gets a 400 that says so. */
export async function startModelServer(script: Script): Promise<ModelServer> {
  const requests: ModelRequest[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const closed = new Promise((resolve) => response.once('close', resolve));
    const path = incoming.url ?? '';
    const rawBody = await readText(incoming);
    const format = formats.find((name) => wireFormats[name].path.test(path));
    if (!format) throw new Error(`No wire format has the path ${path}`);
    const body = JSON.parse(rawBody);
    const request: ModelRequest = {
      ...wireFormats[format].read(body),
      index: requests.length,
      format,
      streamed: body.stream === true || /:streamGenerateContent|converse-stream/.test(path),
      model: body.model ?? /models?\/([^:/]+)/.exec(path)?.[1],
      headers: incoming.headers,
      rawBody,
      body,
      closed,
    };
    requests.push(request);
    const turn = typeof script === 'function' ? await script(request) : script[request.index];
    if (!turn) throw new Error(`The script has no turn for request ${request.index}`);
    respond(turn, request, response);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => {
      response.writeHead(400, { 'content-type': 'application/json' }).end(errorBody(400, `Model server: ${error}`));
    });
  });
  // On a loaded machine, closing an idle connection can race with the client's next request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    url,
    requests,
    model: (format, modelId) => modelAt(url, format, modelId),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
