import {
  type JSONRPCMessage,
  type RequestId,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { ErrorCode, isRequest, messagesIn } from '../wire/json-rpc.js';
import { ClientCalls } from './client-calls.js';
import { refusal } from './http-refusal.js';
import { protocolServer } from './protocol-server.js';
import type { Service } from './service.js';

const MAX_TIMER_MS = 2 ** 31 - 1;

/** The same response, with a call of `done` when its body has been sent or abandoned. */
function watched(response: Response, request: Request, done: () => void): Response {
  if (!response.body) {
    done();
    return response;
  }
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  response.body.pipeTo(writable, { signal: request.signal }).then(done, done);
  return new Response(readable, response);
}

/** Refuses a request whose id is in use. The SDK would give it the answer of the earlier one, and that one none. */
class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  readonly #unanswered = new Set<unknown>();

  async answer(request: Request, parsedBody: unknown): Promise<Response> {
    const ids = messagesIn(parsedBody).flatMap((message) => (isRequest(message) ? message.id : []));
    if (new Set(ids).size < ids.length || ids.some((id) => this.#unanswered.has(id))) {
      return refusal(400, ErrorCode.invalidRequest, 'Another request with this id is under way.', ids[0]);
    }
    for (const id of ids) this.#unanswered.add(id);
    const response = await this.handleRequest(request, { parsedBody });
    if (response.status !== 200) for (const id of ids) this.#unanswered.delete(id);
    return response;
  }

  override send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    if (!('method' in message)) this.#unanswered.delete(message.id);
    return super.send(message, options);
  }
}

/** One HTTP client, from its `initialize` until it says goodbye or is given up. */
class Session {
  readonly id: string = crypto.randomUUID();
  /** When its last open request or stream ended. Undefined while there is one. */
  idleSince: number | undefined;
  readonly #calls: ClientCalls;
  readonly #transport = new SessionTransport({
    sessionIdGenerator: () => this.id,
    onsessionclosed: () => this.#endCalls(),
  });
  readonly #connected: Promise<void>;
  readonly #idleTimeoutMs: number;
  readonly #onClose: (session: Session) => void;
  #openRequests = 0;
  #timer: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;

  constructor(service: Service, idleTimeoutMs: number, onClose: (session: Session) => void) {
    const transport = this.#transport;
    this.#calls = new ClientCalls(service);
    this.#idleTimeoutMs = idleTimeoutMs;
    const server = protocolServer(service, this.#calls, (id, { isBatched }) => {
      // The SDK holds a request's stream until it is answered. Once the stream is closed, the answer only frees it.
      if (!isBatched) transport.closeSSEStream(id);
      transport.send({ jsonrpc: '2.0', id, error: { code: ErrorCode.server, message: 'Cancelled.' } }).catch(() => {});
    });
    this.#onClose = onClose;
    server.onclose = () => void this.#endCalls();
    this.#connected = server.connect(transport);
  }

  /** Answers one of its requests. */
  async handle(request: Request, parsedBody: unknown): Promise<Response> {
    this.#openRequests++;
    this.idleSince = undefined;
    clearTimeout(this.#timer);
    await this.#connected;
    const response = await this.#transport.answer(request, parsedBody);
    // Its `initialize` was turned down.
    if (this.#transport.sessionId === undefined) await this.close();
    return watched(response, request, () => this.#requestEnded());
  }

  /** Aborts its calls and ends its run. */
  async close(): Promise<void> {
    await this.#endCalls();
    await this.#transport.close();
  }

  /** Comes before the transport closes, which would leave the calls unanswered. */
  #endCalls(): Promise<void> {
    clearTimeout(this.#timer);
    this.#onClose(this);
    this.#closed ??= this.#calls.close();
    return this.#closed;
  }

  #requestEnded(): void {
    if (--this.#openRequests > 0 || this.#closed) return;
    this.idleSince = performance.now();
    if (this.#idleTimeoutMs > MAX_TIMER_MS) return;
    this.#timer = setTimeout(() => void this.close(), this.#idleTimeoutMs).unref();
  }
}

/** The open sessions, of which there are never more than `max`. */
export class Sessions {
  readonly #byId = new Map<string, Session>();
  readonly #service: Service;
  readonly #max: number;
  readonly #idleTimeoutMs: number;

  constructor(service: Service, max: number, idleTimeoutMs: number) {
    this.#service = service;
    this.#max = max;
    this.#idleTimeoutMs = idleTimeoutMs;
  }

  get(id: string): Session | undefined {
    return this.#byId.get(id);
  }

  /** A new session, or undefined if there is no room and none is idle. */
  open(): Session | undefined {
    if (this.#byId.size >= this.#max) {
      const idle = [...this.#byId.values()].filter(({ idleSince }) => idleSince !== undefined);
      const [longest] = idle.sort((a, b) => Number(a.idleSince) - Number(b.idleSince));
      if (!longest) return undefined;
      void longest.close();
    }
    const session = new Session(this.#service, this.#idleTimeoutMs, ({ id }) => this.#byId.delete(id));
    this.#byId.set(session.id, session);
    return session;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#byId.values()].map((session) => session.close()));
  }
}
