import type { RunState } from '../agent/run/run-state.js';
import type { ChatKeeper } from '../agent/run/start-run.js';
import { messagesOfTurn, type Turn } from '../agent/run/turn.js';
import type { CallEnd, OpenCall } from '../diagnostics/live/open-call.js';
import { completionToJson, saveField, type ToolCallJson, toolCallToJson } from '../diagnostics/record/entries.js';
import { feedbackOn } from '../diagnostics/record/feedback.js';
import { mapFields, RUN_PROGRESS, RUN_START } from '../diagnostics/record/fields.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { RunLog } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type { StateJson } from '../journal/entry-format.js';
import type { ChatRequest, Progress, RunNews, Splice } from './chat-entries.js';
import { asConversationError, type Lease } from './chat-log.js';
import type { ConversationError } from './conversation-error.js';
import { summaryAfter } from './summary.js';

/** What a `RunKeeper` needs to save a run. */
export interface Keeping {
  readonly lease: Lease;
  readonly request: ChatRequest;
  readonly leaseMs: number;
  readonly approvalExpiryMs: number | undefined;
  /** Stops the run, since it can no longer be saved. */
  abort(error: ConversationError): void;
}

/** How much of one run's logs has been saved. */
interface Saved {
  readonly completions: number;
  readonly calls: number;
  readonly states: number;
}

function stateOf(log: RunLog): StateJson {
  return mapFields(snapshot(log, Date.now()), RUN_PROGRESS, saveField);
}

/** Saves a live run as it goes on: at its start, before and after each call at any depth, and at its end. */
export class RunKeeper implements ChatKeeper {
  readonly #keeping: Keeping;
  readonly #saved = new Map<RunLog, Saved>();
  readonly #suspended: number[] = [];
  #state: RunState | undefined;
  #messages: readonly Message[] = [];
  #turn: Turn | undefined;
  #intents: ToolCallJson[] = [];
  #writes: Promise<unknown> = Promise.resolve();
  #heartbeat: ReturnType<typeof setInterval> | undefined;
  #failure: ConversationError | undefined;
  #ended = false;

  constructor(keeping: Keeping) {
    this.#keeping = keeping;
  }

  onStart(state: RunState): void {
    const { lease, leaseMs } = this.#keeping;
    this.#state = state;
    this.#messages = state.log.head.inputMessages;
    const beat = (): void => void this.#inTurn(() => lease.write({ type: 'step' }));
    this.#heartbeat = setInterval(beat, leaseMs / 3).unref();
    // A run that resumes a pause saves nothing before its first call. If it dies sooner, the chat is still paused.
    if (!state.turn) void this.#save();
  }

  beforeCall(call: OpenCall, ifLost: CallEnd): Promise<boolean> {
    this.#intents.push(toolCallToJson(call.entryFor(ifLost)));
    return this.#save();
  }

  async afterCall(call: OpenCall): Promise<void> {
    if (call.entry) await this.#save();
    else this.#suspended.push(call.sequence);
  }

  /**
   * Saves the rest of an ended run, and unlocks the conversation. Returns the error if any of the run could not be
   * saved.
   */
  async end(): Promise<ConversationError | undefined> {
    const { lease, request, approvalExpiryMs } = this.#keeping;
    const state = this.#state;
    const ending = this.#inTurn(() => {
      if (!state) return lease.release({ type: 'end', summary: lease.state.summary });
      const summary = summaryAfter(
        lease.state.summary,
        { ...state.log.head, ...stateOf(state.log) },
        request,
        approvalExpiryMs,
      );
      const messages = this.#spliceTo(state.conversation);
      return lease.release({ type: 'end', ...this.#news(), messages, suspended: this.#suspended, summary });
    });
    this.#ended = true;
    clearInterval(this.#heartbeat);
    // If the end can't be saved, the next request marks the run as interrupted.
    if (!(await ending)) lease.abandon();
    return this.#failure;
  }

  #save(): Promise<boolean> {
    return this.#inTurn(async () => {
      const progress = { ...this.#news(), ...this.#openTurn() };
      if (progress.runs?.length || progress.intents?.length || progress.messages)
        await this.#keeping.lease.write({ type: 'step', ...progress });
    });
  }

  /** Queues a write. Each entry builds on the earlier ones, so after one write fails, the rest are skipped. */
  #inTurn(write: () => Promise<void>): Promise<boolean> {
    if (this.#ended) return Promise.resolve(false);
    const written = this.#writes.then(async () => {
      try {
        if (!this.#failure) await write();
      } catch (error) {
        this.#failure = asConversationError(error);
        this.#keeping.abort(this.#failure);
      }
      return !this.#failure;
    });
    this.#writes = written;
    return written;
  }

  #news(): Progress {
    const request = this.#saved.size === 0 ? this.#keeping.request : undefined;
    return { request, runs: this.#newsOf((this.#state as RunState).log), intents: this.#intents.splice(0) };
  }

  #newsOf(log: RunLog): RunNews[] {
    const { head, parent, completions, calls, states } = log;
    const saved = this.#saved.get(log);
    const now = { completions: completions.length, calls: calls.length, states: states.length };
    this.#saved.set(log, now);
    const below = log.subRuns.flatMap(({ value }) => this.#newsOf(value));
    if (saved?.completions === now.completions && saved.calls === now.calls && saved.states === now.states)
      return below;
    const own: RunNews = {
      runId: head.runId,
      head: saved ? undefined : mapFields(parent ? head : { ...head, inputMessages: undefined }, RUN_START, saveField),
      completions: completions.slice(saved?.completions).map(({ value }) => completionToJson(value)),
      calls: calls.slice(saved?.calls).map(({ value }) => toolCallToJson(value)),
      state: saved?.states === now.states ? undefined : stateOf(log),
    };
    return [own, ...below];
  }

  /**
   * Messages are saved once for each reply that asks for calls. An answer is therefore never saved before its checks
   * have run.
   */
  #openTurn(): Pick<Progress, 'messages' | 'turnFrom'> {
    const { turn, messages, log } = this.#state as RunState;
    if (!turn || turn === this.#turn) return {};
    this.#turn = turn;
    const feedback = turn.objection === undefined ? [] : [feedbackOn('text', turn.objection)];
    const open = messagesOfTurn({ ...turn, objection: undefined, followedBy: turn.followedBy ?? feedback });
    return { messages: this.#spliceTo(messages.concat(open)), turnFrom: log.completions.at(-1)?.value.sequence ?? 0 };
  }

  #spliceTo(messages: readonly Message[]): Splice {
    const before = this.#messages;
    const differs = (message: Message, index: number): boolean =>
      message !== before[index] && JSON.stringify(message) !== JSON.stringify(before[index]);
    const first = messages.findIndex(differs);
    const keep = first < 0 ? messages.length : first;
    this.#messages = messages;
    return { keep, add: messages.slice(keep) };
  }
}
