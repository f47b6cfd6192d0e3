import type { Span } from '../../../values/json-tokens.js';
import { UNKNOWN_MARK } from '../../host/unknown-mark.js';
import { protectResult } from '../client/exact-numbers.js';
import { ErrorCode, errorText, type LooseMessage, messagesIn, refusalText } from '../wire/json-rpc.js';
import { messageSpans, spanAt } from '../wire/json-spans.js';
import { type Edit, edited, type LineSink } from '../wire/lines.js';
import { Catalog } from './catalog.js';
import { type Asked, askedIn, heardFromClient, heardFromServer } from './heard.js';
import { type GuardOptions, SourceGuard } from './source-guard.js';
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
  /** Set if the guard is to hear its answer. */
  asked?: Asked | undefined;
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

/** What a request of revision 2026-07-28 or later says about its client. */
function envelopeOf({ params }: LooseMessage): object | undefined {
  const envelope = Object.entries(params?._meta ?? {}).filter(([key]) => ENVELOPE_KEY.test(key));
  return envelope.length > 0 ? Object.fromEntries(envelope) : undefined;
}

/**
 * Passes lines between a client and a server as they are, except for the arguments of calls that need unwrapping, and
 * the calls that its guard refuses, if it has one.
 */
export class Relay {
  readonly #ends: RelayEnds;
  readonly #catalog: Catalog;
  readonly #guard: SourceGuard | undefined;
  /** The proxy's own answers, while a long line from the server is under way. */
  readonly #answers: string[] = [];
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
  #discoveryId: string | undefined;
  #clientIsMidLine = false;
  #serverIsGone = false;

  constructor(ends: RelayEnds, guarding?: GuardOptions) {
    this.#ends = ends;
    this.#catalog = new Catalog(ends.log, () => this.#guard?.listed());
    this.#guard = guarding && new SourceGuard(guarding, this.#catalog);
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
        if (id === this.#discoveryId) this.#guard?.introduce(messages[0]?.result);
        return;
      }
      if (this.#guard) this.#overhear(this.#guard, bytes, messages);
      for (const message of messages) this.#hear(message);
      this.#toClient(bytes);
    },
    overflow: (bytes, isFirst) => {
      if (isFirst) this.#guard?.lose('a message from the server is too large to be read');
      this.#toClient(bytes);
    },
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
    if (this.#clientIsMidLine) return;
    for (const answer of this.#answers.splice(0)) this.#answer(answer);
  }

  #answer(text: string): void {
    if (this.#clientIsMidLine) this.#answers.push(text);
    else this.#ends.toClient(Buffer.from(`${text}\n`));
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
    const _meta = envelopeOf(call);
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
      this.#request(id, 'tools/list', params);
    });
  }

  #request(id: string, method: string, params: object): void {
    this.#ends.toServer(Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`));
  }

  #forward({ bytes, messages, text, spans }: Line): void {
    const edits: Edit[] = [];
    const refused = new Set<number>();
    const answers: string[] = [];
    for (const [index, message] of messages.entries()) {
      const name = toolCalledBy(message);
      const span = name === undefined ? undefined : spanAt(text, spans[index], 'params', 'arguments');
      const sent = span && bytes.toString('utf8', span.start, span.end);
      const unwrapped = name === undefined || sent === undefined ? undefined : this.#unwrapped(name, sent);
      const request = message.method === undefined ? undefined : this.#unanswered.get(message.id);
      const refusal = this.#guard && this.#guarded(this.#guard, message, unwrapped ?? sent, request);
      if (refusal !== undefined) {
        refused.add(index);
        if (request) answers.push(refusalText(request.idText, refusal, envelopeOf(message) !== undefined));
        this.#unanswered.delete(message.id);
        continue;
      }
      if (request && message.method === 'tools/call') request.mayHaveRun = true;
      if (span && unwrapped !== undefined) edits.push({ ...span, text: unwrapped });
    }
    if (refused.size === 0) {
      this.#ends.toServer(edited(bytes, edits));
      return;
    }
    // The rest of a batch goes on as a batch, and the refusals come back as another.
    const rest = spans.flatMap((span, index) => (refused.has(index) ? [] : edited(bytes, edits, span).toString()));
    if (rest.length > 0) this.#ends.toServer(Buffer.from(`[${rest.join()}]\n`));
    if (answers.length > 0) this.#answer(text.trimStart().startsWith('[') ? `[${answers.join()}]` : answers.join());
  }

  /** The text to send in place of a call's arguments, if they need unwrapping. */
  #unwrapped(name: string, sent: string): string | undefined {
    const unwrap = this.#catalog.unwrapperFor(name);
    const { text, note } = unwrap ? unwrapArguments(sent, unwrap) : {};
    if (note) this.#ends.log(`${name}: ${note}`);
    return text;
  }

  /** Shows the guard a message from the client, and gives its refusal. */
  #guarded(
    guard: SourceGuard,
    message: LooseMessage,
    sent: string | undefined,
    request: OpenRequest | undefined,
  ): string | undefined {
    this.#discover(message);
    for (const heard of heardFromClient(message)) guard.hear(heard);
    if (request) request.asked = askedIn(message, sent);
    const name = toolCalledBy(message);
    return name === undefined || sent === undefined ? undefined : guard.refusalOf(name, sent);
  }

  /** From revision 2026-07-28 on, a client may have the server's instructions from another process. So the proxy asks too. */
  #discover(message: LooseMessage): void {
    const _meta = this.#discoveryId === undefined && message.method !== 'server/discover' && envelopeOf(message);
    if (!_meta) return;
    this.#discoveryId = `${this.#ownPrefix}discover`;
    this.#request(this.#discoveryId, 'server/discover', { _meta });
  }

  /** Shows the guard the server's answers, before the client can act on them. */
  #overhear(guard: SourceGuard, bytes: Buffer, messages: readonly LooseMessage[]): void {
    let exact: readonly LooseMessage[] | undefined;
    for (const [index, { id, method, result }] of messages.entries()) {
      const asked = method === undefined ? this.#unanswered.get(id)?.asked : undefined;
      if (!asked) continue;
      if (asked.opens) guard.introduce(result);
      try {
        exact ??= messagesIn(JSON.parse(protectResult(bytes.toString())));
        for (const heard of heardFromServer(asked, exact[index] as LooseMessage)) guard.hear(heard);
      } catch {
        guard.lose(`the server's answer to ${asked.toolName ?? asked.method} could not be read`);
      }
    }
  }
}
