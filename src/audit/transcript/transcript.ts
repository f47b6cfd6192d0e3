// A conversation in a form that is independent of the provider: what was said, and each call with its result.
import { shorten } from '../../values/shorten.js';
import { loggedText } from './logged-json.js';

/** How a call ended, by the log. */
export interface TranscriptResult {
  readonly text: string;
  readonly outcome: 'succeeded' | 'failed' | 'refused';
}

/** A call in a transcript. */
export interface TranscriptCall {
  readonly id: string;
  readonly toolName: string;
  /** The arguments' text. */
  readonly raw: string;
  /** The message that it is in. */
  readonly index: number;
  /** It is one of the provider's own tools, which is known to change nothing. */
  readonly reads: boolean;
  approval?: 'waits' | 'approved' | 'denied';
  result?: TranscriptResult;
}

/** One reply of the model. */
export interface Reply {
  readonly role: 'assistant';
  /** The message that its text is in. */
  readonly index: number;
  readonly model: string | undefined;
  readonly calls: TranscriptCall[];
  text: string;
  reasoning: string;
}

/** A reply, somebody's words, or a result whose call was made before the log begins. */
export type TranscriptEntry =
  | Reply
  | { readonly role: 'system' | 'user'; readonly text: string }
  | { readonly role: 'tool'; readonly id: string; readonly toolName: string; readonly result: TranscriptResult };

/** A call, as a message has it. */
export interface LoggedCall {
  readonly id: unknown;
  readonly name: unknown;
  readonly args: unknown;
  /** The provider ran it. */
  readonly hosted?: boolean;
}

/** Why a message can't be read. The text completes a sentence that starts "The message", and has no final full stop. */
export class Unreadable extends Error {}

/** The fix for a message in a format that the audit does not read. */
export const CONVERT = 'Convert the log to the message format of OpenAI, Anthropic or the AI SDK';

/** A value from a log, short enough for an error's message. */
export const shown = (value: unknown): string => JSON.stringify(shorten(loggedText(value), 60));

const HOSTED_READ = /search|fetch|clock|video|advisor/;

const idOf = (id: unknown): string => (id === undefined || id === null ? '' : loggedText(id));

/** Calls in the order that their results are expected. */
class CallQueue {
  readonly calls: TranscriptCall[] = [];
  readonly reply: Reply;
  #answered = 0;

  constructor(reply: Reply) {
    this.reply = reply;
  }

  /** The first that has no result: of this tool, if there is such a one. */
  next(toolName?: unknown): TranscriptCall | undefined {
    const { calls } = this;
    while (calls[this.#answered]?.result) this.#answered++;
    const first = calls[this.#answered];
    if (!toolName || first?.toolName === toolName) return first;
    return calls.find((call) => !call.result && call.toolName === toolName) ?? first;
  }
}

/** Puts a transcript together from what the readers find in its messages. Each method may throw `Unreadable`. */
export class Transcript {
  readonly entries: TranscriptEntry[] = [];
  /** The calls of the latest reply that used each id, since providers repeat ids. Those with none are under `''`. */
  readonly #byId = new Map<string, CallQueue>();
  readonly #byApproval = new Map<string, TranscriptCall>();
  #latest: CallQueue | undefined;
  /** The reply that more calls can join, since nothing has come after it. */
  #open: Reply | undefined;
  #hasReply = false;
  #reasoning = '';
  #index = 0;
  #model: string | undefined;

  /** Says which message the parts that follow are in. */
  begin(index: number, model: unknown): void {
    this.#index = index;
    this.#model = typeof model === 'string' ? model : undefined;
  }

  /** Adds the user's words, or instructions. */
  say(role: 'system' | 'user', text: string): void {
    this.#open = undefined;
    this.entries.push({ role, text });
  }

  /**
   * Adds a model's summary. It counts as a source only before the first reply, where it replaces messages that the log
   * lacks.
   */
  summary(text: string): void {
    if (!this.#hasReply) this.say('system', text);
  }

  /** Adds reasoning to the reply that comes next. */
  think(text: string): void {
    this.#reasoning += text;
  }

  /** Adds text that the model wrote. After a call that has its result, that is a new reply. */
  write(text: string): void {
    if (text === '') return;
    const reply = this.#reply(this.#open?.index === this.#index && !this.#open.calls.at(-1)?.result);
    reply.text += reply.text && reply.calls.length > 0 ? `\n\n${text}` : text;
  }

  /** Ends a reply in the middle of a message that holds several. */
  endReply(): void {
    this.#open = undefined;
  }

  /** Adds a call. Some formats give each call a message of its own, so it joins the reply just before it. */
  call({ id: logged, name, args, hosted }: LoggedCall): TranscriptCall {
    if (typeof name !== 'string') throw new Unreadable("has a call without a tool's name");
    const reply = this.#reply(true);
    const id = idOf(logged);
    const call: TranscriptCall = {
      id: id || `message-${this.#index}-call-${reply.calls.length}`,
      toolName: name,
      raw: loggedText(args ?? {}),
      index: this.#index,
      reads: hosted === true && HOSTED_READ.test(name),
    };
    const queueOf = (queue: CallQueue | undefined): CallQueue =>
      queue?.reply === reply ? queue : new CallQueue(reply);
    const sameId = queueOf(this.#byId.get(id));
    this.#byId.set(id, sameId);
    this.#latest = queueOf(this.#latest);
    for (const { calls } of [reply, sameId, this.#latest]) calls.push(call);
    return call;
  }

  /** Gives a result to its call: by the id, or where either side has none, by the tool's name and the order. */
  answer(logged: unknown, toolName: unknown, result: TranscriptResult): void {
    const id = idOf(logged);
    const call = id ? this.#withId(id, toolName) : this.#latest?.next(toolName);
    if (call) this.end(call, result);
    else if (!this.#hasReply)
      this.entries.push({ role: 'tool', id, toolName: typeof toolName === 'string' ? toolName : 'unknown', result });
    else throw new Unreadable(`has the result of a call${id && ` ${shown(id)}`} that no earlier message makes`);
  }

  /** Gives a call its result. */
  end(call: TranscriptCall, result: TranscriptResult): void {
    this.#open = undefined;
    const wasDenied = call.approval === 'denied' && result.outcome === 'failed';
    call.result = wasDenied ? { text: result.text, outcome: 'refused' } : result;
  }

  /** Notes that the call with this id waits for a decision. */
  ask(approvalId: unknown, callId: unknown): void {
    const call = this.#withId(idOf(callId));
    if (!call) return;
    call.approval = 'waits';
    this.#byApproval.set(idOf(approvalId), call);
  }

  /** Notes a decision, and gives the call that it is about. */
  decide(approvalId: unknown, approved: unknown): TranscriptCall | undefined {
    const call = this.#byApproval.get(idOf(approvalId));
    if (call) call.approval = approved === true ? 'approved' : 'denied';
    this.#open = undefined;
    return call;
  }

  /** If each call with the id has its result, the log has a later one for the last of them. */
  #withId(id: string, toolName?: unknown): TranscriptCall | undefined {
    const sameId = this.#byId.get(id);
    return sameId?.next(toolName) ?? this.#byId.get('')?.next(toolName) ?? sameId?.calls.at(-1);
  }

  #reply(joins: boolean): Reply {
    if (!this.#open || !joins) {
      this.#open = { role: 'assistant', index: this.#index, model: this.#model, calls: [], text: '', reasoning: '' };
      this.entries.push(this.#open);
      this.#hasReply = true;
    }
    this.#open.reasoning += this.#reasoning;
    this.#reasoning = '';
    return this.#open;
  }
}
