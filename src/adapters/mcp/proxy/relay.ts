import { UNKNOWN_MARK } from '../../../tools/unknown-mark.js';
import { protectResult } from '../client/exact-numbers.js';
import { ErrorCode, errorText, isRequest, type LooseMessage, messagesIn, refusalText } from '../wire/json-rpc.js';
import { spanAt } from '../wire/json-spans.js';
import { type Edit, edited, type LineSink } from '../wire/lines.js';
import { LongLines } from '../wire/outline.js';
import { type Line, parseLine, readLine, textAt } from '../wire/read-line.js';
import { Catalog } from './catalog.js';
import { ClientOutput } from './client-output.js';
import { askedIn, heardFromClient, heardFromServer } from './heard.js';
import { type OpenRequest, OpenRequests } from './open-requests.js';
import { envelopeOf, OwnRequests } from './own-requests.js';
import { type GuardOptions, SourceGuard } from './source-guard.js';
import { unwrapArguments } from './unwrap-call.js';

/** About what holding a line costs besides its bytes. */
const LINE_OVERHEAD = 1024;
const WARNING = 'The call may or may not have taken effect. Find out what happened before you repeat it.';
const TOO_MANY = 'The request was not sent, since the MCP server has left too many unanswered.';

/** Where a relay's output goes. */
export interface RelayEnds {
  toServer(bytes: Buffer): void;
  serverIsReading(): boolean;
  toClient(bytes: Buffer): void;
  log(text: string): void;
  /** Says that `heldBytes` has gone down. */
  released(): void;
}

/** A line from the client, with the request that each of its messages opened, if it did. */
interface ClientLine extends Line {
  readonly requests: readonly (OpenRequest | undefined)[];
  /** Its requests are more than can be kept track of. */
  readonly isTooMany: boolean;
}

function toolCalledBy({ method, params }: LooseMessage): string | undefined {
  const hasArguments = method === 'tools/call' && params?.arguments !== undefined;
  return hasArguments && typeof params.name === 'string' ? params.name : undefined;
}

/**
 * Passes lines between a client and a server as they are, except for the arguments of calls that need unwrapping, and
 * the calls that its guard refuses, if it has one. It answers each request that the server will not.
 */
export class Relay {
  readonly #ends: RelayEnds;
  readonly #catalog: Catalog;
  readonly #guard: SourceGuard | undefined;
  readonly #output: ClientOutput;
  readonly #own: OwnRequests;
  readonly #unanswered = new OpenRequests();
  readonly #longFromClient = new LongLines();
  readonly #longFromServer = new LongLines();
  /** Ends when all that the client has sent so far is with the server. */
  #forwarded: Promise<void> = Promise.resolve();
  #held = 0;
  /** The catalog version at which the server failed to list its tools. Later calls don't wait for the list again. */
  #unlistedVersion: number | undefined;
  #lastLineAnswered = false;
  /** The error message for requests, once the server has exited. */
  #whyGone: string | undefined;

  constructor(ends: RelayEnds, guarding?: GuardOptions) {
    this.#ends = ends;
    this.#catalog = new Catalog(ends.log, () => this.#guard?.listed());
    this.#guard = guarding && new SourceGuard(guarding, this.#catalog);
    this.#output = new ClientOutput(ends.toClient);
    this.#own = new OwnRequests(ends.toServer, (result) => this.#guard?.introduce(result));
  }

  /** The bytes buffered because of the client's messages. Stop reading from the client while this is large. */
  get heldBytes(): number {
    return this.#held + this.#output.waitingBytes;
  }

  /** Takes what the client writes. */
  readonly fromClient: LineSink = {
    line: (bytes) => {
      const line = this.#track(bytes);
      if (this.#whyGone !== undefined) return;
      // The server may need the answer to a request of its own before it can list its tools.
      const isAnswer = line.messages.length > 0 && line.messages.every(({ method }) => method === undefined);
      if (isAnswer || (this.#held === 0 && this.#callOfUnknownTool(line) < 0)) this.#forward(line);
      else this.#inTurn(bytes, () => this.#learnFor(line).then(() => this.#forward(line)));
    },
    overflow: (bytes, isFirst) => {
      if (isFirst) this.#ends.log('a message is too large to be read, and is passed on as sent');
      const outline = this.#longFromClient.push(bytes);
      const line = outline && this.#track(outline);
      const forward = (): void => {
        if (this.#whyGone !== undefined) return;
        this.#ends.toServer(bytes);
        // A server that lacks more than the line's end can't have run it.
        if (line && (this.#ends.serverIsReading() || bytes.length <= '\r\n'.length)) this.#markSent(line);
      };
      if (this.#held === 0) forward();
      else this.#inTurn(bytes, forward);
    },
  };

  /** Takes what the server writes. */
  readonly fromServer: LineSink = {
    line: (bytes) => {
      const messages = parseLine(bytes);
      if (this.#own.takes(messages[0])) return;
      const answered = this.#hear(messages);
      if (this.#guard) this.#overhear(this.#guard, bytes, messages, answered);
      this.#output.pass(bytes);
    },
    overflow: (bytes, isFirst) => {
      if (isFirst) this.#guard?.lose('a message from the server is too large to be read');
      const outline = this.#longFromServer.push(bytes);
      if (outline) this.#hear(parseLine(outline));
      this.#output.pass(bytes);
    },
  };

  /** Takes the end of the client's input. Resolves when nothing of it is held back. */
  clientEnded(): Promise<void> {
    const outline = this.#longFromClient.end();
    const line = outline && this.#track(outline);
    if (line) this.#inTurn(line.bytes, () => this.#markSent(line));
    return this.#forwarded;
  }

  /** Answers each open request with an error, and each later one, since the server never will. */
  serverEnded(reason: string, serverStarted: boolean): void {
    const outline = this.#longFromServer.end();
    if (outline) this.#hear(parseLine(outline));
    this.#whyGone = reason;
    this.#own.end();
    this.#output.end(this.#lastLineAnswered);
    this.#failUnanswered(reason, serverStarted);
  }

  #failUnanswered(reason: string, serverStarted: boolean): void {
    for (const { idText, mayHaveRun } of this.#unanswered.takeAll()) {
      this.#output.answer(
        mayHaveRun && serverStarted
          ? errorText(idText, ErrorCode.server, `${reason} ${WARNING}`, UNKNOWN_MARK)
          : errorText(idText, ErrorCode.notSent, reason),
      );
    }
  }

  #inTurn({ length }: Buffer, step: () => void | Promise<void>): void {
    this.#held += length + LINE_OVERHEAD;
    this.#forwarded = this.#forwarded.then(step).then(() => {
      this.#held -= length + LINE_OVERHEAD;
      this.#ends.released();
    });
  }

  #track(bytes: Buffer): ClientLine {
    const line = readLine(bytes);
    const isTooMany = this.#unanswered.isFull;
    const requests = line.messages.map((message, index) => {
      if (message.method === 'notifications/cancelled') this.#unanswered.take(message.params?.requestId);
      if (!isRequest(message)) return undefined;
      const listVersion = message.method === 'tools/list' ? this.#catalog.version : undefined;
      const request = { id: message.id, idText: textAt(line, index, 'id') as string, listVersion };
      this.#unanswered.add(request);
      return request;
    });
    if (this.#whyGone !== undefined) this.#failUnanswered(this.#whyGone, false);
    return { ...line, requests, isTooMany };
  }

  #markSent({ messages, requests }: ClientLine): void {
    for (const [index, request] of requests.entries()) {
      if (request) request.mayHaveRun = messages[index]?.method === 'tools/call';
    }
  }

  /** Gives the request that each of the server's messages answers, if it does. */
  #hear(messages: readonly LooseMessage[]): (OpenRequest | undefined)[] {
    const answered = messages.map(({ id, method, result }) => {
      if (method === 'notifications/tools/list_changed') this.#catalog.clear();
      const request = method === undefined ? this.#unanswered.take(id) : undefined;
      if (request?.listVersion !== undefined) this.#catalog.learn(result, request.listVersion);
      return request;
    });
    this.#lastLineAnswered = answered.some(Boolean);
    return answered;
  }

  /** The index of the first call whose tool's schema is missing, or -1. */
  #callOfUnknownTool({ messages }: Line): number {
    if (this.#unlistedVersion === this.#catalog.version) return -1;
    return messages.findIndex((message) => {
      const name = toolCalledBy(message);
      return name !== undefined && !this.#catalog.has(name);
    });
  }

  /** Asks for the list itself where the client has not, or not since it changed. The client sees nothing of that. */
  async #learnFor(line: Line): Promise<void> {
    const index = this.#callOfUnknownTool(line);
    if (index < 0) return;
    const envelope = envelopeOf(line, index);
    const isListed = await this.#catalog.reload((cursor) => this.#own.listTools(cursor, envelope));
    if (isListed || this.#whyGone !== undefined) return;
    this.#unlistedVersion = this.#catalog.version;
    this.#ends.log('the server did not list its tools, so calls are passed on as sent until it does');
  }

  #forward(line: ClientLine): void {
    if (this.#whyGone !== undefined) return;
    const { bytes, messages, text, spans, requests } = line;
    const edits: Edit[] = [];
    const refused = new Set<number>();
    const answers: string[] = [];
    const refuse = (index: number, answer: (idText: string) => string): void => {
      const request = requests[index];
      refused.add(index);
      if (request && this.#unanswered.remove(request)) answers.push(answer(request.idText));
    };
    for (const [index, message] of messages.entries()) {
      if (line.isTooMany && requests[index]) {
        refuse(index, (id) => errorText(id, ErrorCode.notSent, TOO_MANY));
        continue;
      }
      const name = toolCalledBy(message);
      const span = name === undefined ? undefined : spanAt(text, spans[index], 'params', 'arguments');
      const sent = span && bytes.toString('utf8', span.start, span.end);
      const unwrapped = name === undefined || sent === undefined ? undefined : this.#unwrapped(name, sent);
      const refusal = this.#guard && this.#guarded(this.#guard, line, index, unwrapped ?? sent);
      if (refusal !== undefined) refuse(index, (id) => refusalText(id, refusal, envelopeOf(line, index) !== undefined));
      else if (span && unwrapped !== undefined) edits.push({ ...span, text: unwrapped });
    }
    this.#markSent(line);
    if (refused.size === 0) {
      this.#ends.toServer(edited(bytes, edits));
      return;
    }
    // The rest of a batch goes on as a batch, and the refusals come back as another.
    const rest = spans.flatMap((span, index) => (refused.has(index) ? [] : edited(bytes, edits, span).toString()));
    if (rest.length > 0) this.#ends.toServer(Buffer.from(`[${rest.join()}]\n`));
    const isBatch = text.trimStart().startsWith('[');
    if (answers.length > 0) this.#output.answer(isBatch ? `[${answers.join()}]` : answers.join());
  }

  /** The text to send in place of a call's arguments, if they need unwrapping. */
  #unwrapped(name: string, sent: string): string | undefined {
    const unwrap = this.#catalog.unwrapperFor(name);
    const { text, note } = unwrap ? unwrapArguments(sent, unwrap) : {};
    if (note) this.#ends.log(`${name}: ${note}`);
    return text;
  }

  /** Shows the guard a message from the client, and gives its refusal. */
  #guarded(guard: SourceGuard, line: ClientLine, index: number, sent: string | undefined): string | undefined {
    const message = line.messages[index] as LooseMessage;
    this.#own.discover(line, index);
    try {
      for (const heard of heardFromClient(message)) guard.hear(heard);
    } catch {
      guard.lose("the user's answer to a form could not be read");
    }
    const request = line.requests[index];
    const asked = request && askedIn(message, sent);
    if (asked) this.#unanswered.remember(request, asked);
    const name = toolCalledBy(message);
    return name === undefined || sent === undefined ? undefined : guard.refusalOf(name, sent);
  }

  /** Shows the guard the server's answers, before the client can act on them. */
  #overhear(
    guard: SourceGuard,
    bytes: Buffer,
    messages: readonly LooseMessage[],
    answered: readonly (OpenRequest | undefined)[],
  ): void {
    let exact: readonly LooseMessage[] | undefined;
    for (const [index, request] of answered.entries()) {
      const asked = request?.asked;
      if (asked === 'lost') guard.lose('too many large calls were open at once for one answer to be read');
      if (typeof asked !== 'object') continue;
      if (asked.opens) guard.introduce(messages[index]?.result);
      try {
        exact ??= messagesIn(JSON.parse(protectResult(bytes.toString())));
        for (const heard of heardFromServer(asked, exact[index] as LooseMessage)) guard.hear(heard);
      } catch {
        guard.lose(`the server's answer to ${asked.toolName ?? asked.method} could not be read`);
      }
    }
  }
}
