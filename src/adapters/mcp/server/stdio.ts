import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { ErrorCode, errorText, isRequest, type LooseMessage, messagesIn } from '../wire/json-rpc.js';
import { LineSplitter, MAX_MESSAGE_BYTES } from '../wire/lines.js';
import { LongLines } from '../wire/outline.js';
import { type Line, readLine, textAt } from '../wire/read-line.js';
import { claimStdout } from './claim-stdout.js';
import { ClientCalls } from './client-calls.js';
import { parseKeepingArguments } from './exact-arguments.js';
import type { ServeOptions, StdioServer } from './options.js';
import { protocolServer } from './protocol-server.js';
import { serviceFor } from './service.js';

/** How long the last requests have after the end of the input, as when they were piped in from a shell. */
const LAST_ANSWERS_MS = 1000;
/** With this much unread by the client, no more requests are read. */
const MAX_UNREAD = 2 * MAX_MESSAGE_BYTES;
const TOO_LARGE = `The request was not read. A message is at most ${MAX_MESSAGE_BYTES} bytes.`;

/** Like the SDK's own, but it keeps the text of arguments, and answers a line that it can't read. */
class ExactStdioTransport implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  readonly #stdout = claimStdout();
  readonly #unanswered = new Set<unknown>();
  readonly #calls: ClientCalls;
  readonly #onClosed: () => void;
  #unread = 0;
  #lastAnswers: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;

  constructor(calls: ClientCalls, onClosed: () => void) {
    this.#calls = calls;
    this.#onClosed = onClosed;
  }

  async start(): Promise<void> {
    const longLines = new LongLines();
    const lines = new LineSplitter({
      line: (bytes) => this.#receive(bytes),
      overflow: (bytes) => this.#rejectLong(longLines.push(bytes)),
    });
    process.stdin.on('data', (chunk: Buffer) => lines.push(chunk));
    process.stdin.once('end', () => {
      lines.flush();
      this.#rejectLong(longLines.end());
      this.#lastAnswers = setTimeout(() => void this.close(), this.#unanswered.size > 0 ? LAST_ANSWERS_MS : 0);
    });
    for (const stream of [process.stdin, process.stdout]) stream.on('error', () => void this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await this.#write(JSON.stringify(message));
    if (!('method' in message)) this.#unanswered.delete(message.id);
    if (this.#lastAnswers && this.#unanswered.size === 0) await this.close();
  }

  close(): Promise<void> {
    // The calls end first, because the SDK sends no answer once it has heard of the close.
    this.#closed ??= this.#calls.close().then(() => {
      clearTimeout(this.#lastAnswers);
      process.stdin.destroy();
      this.onclose?.();
      this.#onClosed();
    });
    return this.#closed;
  }

  async #write(line: string): Promise<void> {
    this.#unread += line.length;
    if (this.#unread > MAX_UNREAD) process.stdin.pause();
    await this.#stdout(`${line}\n`);
    this.#unread -= line.length;
    if (this.#unread <= MAX_UNREAD) process.stdin.resume();
  }

  #receive(bytes: Buffer): void {
    const text = bytes.toString().trim();
    if (text === '') return;
    let messages: LooseMessage[];
    try {
      messages = messagesIn(parseKeepingArguments(text));
    } catch (error) {
      this.#reject('null', ErrorCode.parse, `Each line must be one JSON-RPC message. ${(error as Error).message}`);
      return;
    }
    let line: Line | undefined;
    for (const [index, message] of messages.entries()) {
      if (this.#deliver(message)) continue;
      line ??= readLine(bytes);
      const id = ['string', 'number'].includes(typeof message.id) ? textAt(line, index, 'id') : undefined;
      this.#reject(id ?? 'null', ErrorCode.invalidRequest, 'This is not a JSON-RPC 2.0 message.');
    }
  }

  /** False if it is no valid message. */
  #deliver(loose: LooseMessage): boolean {
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(loose);
    } catch {
      return false;
    }
    if (loose.method === 'notifications/cancelled') this.#unanswered.delete(loose.params?.requestId);
    else if (isRequest(loose)) this.#unanswered.add(loose.id);
    this.onmessage?.(message);
    return true;
  }

  /** Answers each request of a line that was too long, by its id: a client would wait for ever on an error without one. */
  #rejectLong(outline: Buffer | undefined): void {
    if (!outline) return;
    const line = readLine(outline);
    const ids = line.messages.flatMap((message, index) => (isRequest(message) && textAt(line, index, 'id')) || []);
    for (const id of ids.length > 0 ? ids : ['null']) this.#reject(id, ErrorCode.invalidRequest, TOO_LARGE);
  }

  #reject(idText: string, code: number, message: string): void {
    void this.#write(errorText(idText, code, message));
  }
}

/** Serves the one client at the other end of stdin and stdout, in whichever protocol revision it opens with. */
export function startStdio(options: ServeOptions): StdioServer {
  const service = serviceFor(options);
  const calls = new ClientCalls(service);
  let close = async (): Promise<void> => {};
  const closed = new Promise<void>((resolve) => {
    const transport = new ExactStdioTransport(calls, resolve);
    ({ close } = serveStdio(() => protocolServer(service, calls), { transport }));
  });
  return {
    closed,
    async close() {
      await calls.close();
      await close();
      await closed;
    },
  };
}
