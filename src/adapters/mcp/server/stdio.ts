import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { ErrorCode, errorText, type LooseMessage, messagesIn } from '../wire/json-rpc.js';
import { LineSplitter, MAX_MESSAGE_BYTES } from '../wire/lines.js';
import { claimStdout } from './claim-stdout.js';
import { ClientCalls } from './client-calls.js';
import { parseKeepingArguments } from './exact-arguments.js';
import type { ServeOptions, StdioServer } from './options.js';
import { protocolServer } from './protocol-server.js';
import { serviceFor } from './service.js';

/** How long the last requests have after the end of the input, as when they were piped in from a shell. */
const LAST_ANSWERS_MS = 1000;

/** Like the SDK's own, but it keeps the text of arguments, and answers a line that it can't read. */
class ExactStdioTransport implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  readonly #write = claimStdout();
  readonly #unanswered = new Set<unknown>();
  readonly #onClosed: () => void;
  #lastAnswers: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(onClosed: () => void) {
    this.#onClosed = onClosed;
  }

  async start(): Promise<void> {
    const lines = new LineSplitter({
      line: (bytes) => this.#receive(bytes.toString().trim()),
      overflow: (_, isFirst) => {
        if (isFirst) this.#reject(null, ErrorCode.invalidRequest, `A message is at most ${MAX_MESSAGE_BYTES} bytes.`);
      },
    });
    process.stdin.on('data', (chunk: Buffer) => lines.push(chunk));
    process.stdin.once('end', () => {
      lines.flush();
      this.#lastAnswers = setTimeout(() => void this.close(), this.#unanswered.size > 0 ? LAST_ANSWERS_MS : 0);
    });
    for (const stream of [process.stdin, process.stdout]) stream.on('error', () => void this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.#write(`${JSON.stringify(message)}\n`);
    if (!('method' in message)) this.#unanswered.delete(message.id);
    if (this.#lastAnswers && this.#unanswered.size === 0) await this.close();
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#lastAnswers);
    process.stdin.destroy();
    this.onclose?.();
    this.#onClosed();
  }

  #receive(line: string): void {
    if (line === '') return;
    try {
      for (const message of messagesIn(parseKeepingArguments(line))) this.#deliver(message);
    } catch (error) {
      this.#reject(null, ErrorCode.parse, `Each line must be one JSON-RPC message. ${(error as Error).message}`);
    }
  }

  #deliver(loose: LooseMessage): void {
    const { id, method, params } = loose;
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(loose);
    } catch {
      this.#reject(id ?? null, ErrorCode.invalidRequest, 'This is not a JSON-RPC 2.0 message.');
      return;
    }
    if (method === 'notifications/cancelled') this.#unanswered.delete(params?.requestId);
    else if (method !== undefined && id !== undefined) this.#unanswered.add(id);
    this.onmessage?.(message);
  }

  #reject(id: unknown, code: number, message: string): void {
    void this.#write(`${errorText(JSON.stringify(id), code, message)}\n`);
  }
}

/** Serves the one client at the other end of stdin and stdout, in whichever protocol revision it opens with. */
export function startStdio(options: ServeOptions): StdioServer {
  const service = serviceFor(options);
  const calls = new ClientCalls(service);
  let close = async (): Promise<void> => {};
  const closed = new Promise<void>((resolve) => {
    const transport = new ExactStdioTransport(() => resolve(calls.close()));
    ({ close } = serveStdio(() => protocolServer(service, calls), { transport }));
  });
  return { closed, close: () => close().then(() => closed) };
}
