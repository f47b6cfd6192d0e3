import type { Span } from '../../../values/json-tokens.js';
import { UNKNOWN_MARK } from '../../host/unknown-mark.js';
import { ErrorCode, errorText, type LooseMessage, messagesIn } from '../wire/json-rpc.js';
import { messageSpans, spanAt } from '../wire/json-spans.js';
import type { LineSink } from '../wire/lines.js';
import { Catalog } from './catalog.js';
import { unwrapArguments } from './unwrap-call.js';

/** How long a call is held for the server to list its tools. */
const LIST_TIMEOUT_MS = 10_000;
const ENVELOPE_KEY = /^io\.modelcontextprotocol\/(protocolVersion|clientInfo|clientCapabilities)$/;
const WARNING = 'The call may or may not have taken effect. Find out what happened before you repeat it.';

/** Where a relay's output goes. */
export interface RelayEnds {
  toServer(bytes: Buffer): void;
  toClient(bytes: Buffer): void;
  log(text: string): void;
}

interface Line {
  readonly bytes: Buffer;
  readonly messages: readonly LooseMessage[];
  /** The bytes with one character each, so that a place in one is the same place in the other. */
  readonly text: string;
  readonly spans: readonly Span[];
}

interface OpenRequest {
  /** The id as it was written. */
  readonly idText: string;
  readonly listVersion: number | undefined;
  /** It is a call, and the server has been sent it. */
  mayHaveRun?: boolean;
}

function parse(bytes: Buffer): LooseMessage[] {
  try {
    return messagesIn(JSON.parse(bytes.toString()));
  } catch {
    return [];
  }
}

function toolCalledBy({ method, params }: LooseMessage): string | undefined {
  const hasArguments = method === 'tools/call' && params?.arguments !== undefined;
  return hasArguments && typeof params.name === 'string' ? params.name : undefined;
}

/** Passes lines between a client and a server as they are, except for the arguments of calls that need unwrapping. */
export class Relay {
  readonly #ends: RelayEnds;
  readonly #catalog: Catalog;
  /** The client's requests that await an answer, by id. */
  readonly #unanswered = new Map<unknown, OpenRequest>();
  readonly #ownPrefix = `onrecord-${crypto.randomUUID()}-`;
  #ownCount = 0;
  #own: { readonly id: string; settle(result?: LooseMessage['result']): void } | undefined;
  /** Ends when all that the client has sent so far is with the server. */
  #forwarded: Promise<void> = Promise.resolve();
  #held = 0;
  /** The version of the list that the server would not give, so that not every call waits for it in vain. */
  #unlistedVersion: number | undefined;
  #clientIsMidLine = false;
  #serverIsGone = false;

  constructor(ends: RelayEnds) {
    this.#ends = ends;
    this.#catalog = new Catalog(ends.log);
  }

  /** Takes what the client writes. */
  readonly fromClient: LineSink = {
    line: (bytes) => {
      const messages = parse(bytes);
      const text = messages.length > 0 ? bytes.toString('latin1') : '';
      const line: Line = { bytes, messages, text, spans: text ? messageSpans(text) : [] };
      this.#track(line);
      // The server may need the answer to a request of its own before it can list its tools.
      const isAnswer = messages.length > 0 && messages.every(({ method }) => method === undefined);
      if (isAnswer || (this.#held === 0 && !this.#callOfUnknownTool(line))) this.#forward(line);
      else this.#inTurn(() => this.#learnFor(line).then(() => this.#forward(line)));
    },
    overflow: (bytes, isFirst) => {
      if (isFirst) this.#ends.log('a message is too large to be read, and is passed on as sent');
      if (this.#held === 0) this.#ends.toServer(bytes);
      else this.#inTurn(() => this.#ends.toServer(bytes));
    },
  };

  /** Takes what the server writes. */
  readonly fromServer: LineSink = {
    line: (bytes) => {
      const messages = parse(bytes);
      const id = messages[0]?.id;
      if (typeof id === 'string' && id.startsWith(this.#ownPrefix)) {
        if (id === this.#own?.id) this.#own.settle(messages[0]?.result);
        return;
      }
      for (const message of messages) this.#hear(message);
      this.#toClient(bytes);
    },
    overflow: (bytes) => this.#toClient(bytes),
  };

  /** Resolves when nothing from the client is held back. */
  flushed(): Promise<void> {
    return this.#forwarded;
  }

  /** Answers each open request with an error, since the server never will. */
  failUnanswered(reason: string, serverStarted: boolean): void {
    this.#serverIsGone = true;
    this.#own?.settle();
    for (const { idText, mayHaveRun } of this.#unanswered.values()) {
      const error =
        mayHaveRun && serverStarted
          ? errorText(idText, ErrorCode.server, `${reason} ${WARNING}`, UNKNOWN_MARK)
          : errorText(idText, ErrorCode.server, reason);
      this.#toClient(Buffer.from(`${this.#clientIsMidLine ? '\n' : ''}${error}\n`));
    }
  }

  #toClient(bytes: Buffer): void {
    this.#clientIsMidLine = bytes.at(-1) !== 0x0a;
    this.#ends.toClient(bytes);
  }

  #inTurn(step: () => void | Promise<void>): void {
    this.#held++;
    this.#forwarded = this.#forwarded.then(step).then(() => void this.#held--);
  }

  #track({ bytes, messages, text, spans }: Line): void {
    for (const [index, { id, method, params }] of messages.entries()) {
      if (method === 'notifications/cancelled') this.#unanswered.delete(params?.requestId);
      if (method === undefined || (typeof id !== 'string' && typeof id !== 'number')) continue;
      const span = spanAt(text, spans[index], 'id');
      const listVersion = method === 'tools/list' ? this.#catalog.version : undefined;
      this.#unanswered.set(id, { idText: bytes.toString('utf8', span?.start, span?.end), listVersion });
    }
  }

  #hear({ id, method, result }: LooseMessage): void {
    if (method === 'notifications/tools/list_changed') this.#catalog.clear();
    if (method !== undefined) return;
    const listVersion = this.#unanswered.get(id)?.listVersion;
    if (listVersion !== undefined) this.#catalog.learn(result, listVersion);
    this.#unanswered.delete(id);
  }

  #callOfUnknownTool({ messages }: Line): LooseMessage | undefined {
    if (this.#unlistedVersion === this.#catalog.version) return undefined;
    return messages.find((message) => {
      const name = toolCalledBy(message);
      return name !== undefined && !this.#catalog.has(name);
    });
  }

  /** Asks for the list itself where the client has not, or not since it changed. The client sees nothing of that. */
  async #learnFor(line: Line): Promise<void> {
    const call = this.#callOfUnknownTool(line);
    if (!call) return;
    const envelope = Object.entries(call.params?._meta ?? {}).filter(([key]) => ENVELOPE_KEY.test(key));
    const _meta = envelope.length > 0 ? Object.fromEntries(envelope) : undefined;
    if ((await this.#catalog.reload((cursor) => this.#askForPage({ cursor, _meta }))) || this.#serverIsGone) return;
    this.#unlistedVersion = this.#catalog.version;
    this.#ends.log('the server did not list its tools, so calls are passed on as sent until it does');
  }

  async #askForPage(params: object): Promise<LooseMessage['result']> {
    if (this.#serverIsGone) return undefined;
    const id = `${this.#ownPrefix}${this.#ownCount++}`;
    return new Promise((resolve) => {
      const settle = (result?: LooseMessage['result']): void => {
        clearTimeout(timer);
        resolve(result);
      };
      const timer = setTimeout(settle, LIST_TIMEOUT_MS);
      this.#own = { id, settle };
      this.#ends.toServer(Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/list', params })}\n`));
    });
  }

  #forward({ bytes, messages, text, spans }: Line): void {
    const pieces: Buffer[] = [];
    let copied = 0;
    for (const [index, message] of messages.entries()) {
      const request = message.method === 'tools/call' && this.#unanswered.get(message.id);
      if (request) request.mayHaveRun = true;
      const name = toolCalledBy(message);
      const unwrap = name === undefined ? undefined : this.#catalog.unwrapperFor(name);
      const span = unwrap && spanAt(text, spans[index], 'params', 'arguments');
      if (!unwrap || !span) continue;
      const unwrapping = unwrapArguments(bytes.toString('utf8', span.start, span.end), unwrap);
      if (unwrapping.note) this.#ends.log(`${name}: ${unwrapping.note}`);
      if (unwrapping.text === undefined) continue;
      pieces.push(bytes.subarray(copied, span.start), Buffer.from(unwrapping.text));
      copied = span.end;
    }
    this.#ends.toServer(copied === 0 ? bytes : Buffer.concat([...pieces, bytes.subarray(copied)]));
  }
}
