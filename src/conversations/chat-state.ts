import { reviveLog } from '../diagnostics/json/revive-record.js';
import type { RunJson } from '../diagnostics/json/save-record.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { RequestLink } from '../diagnostics/record/request-chain.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type { ApprovalRecord, RunDiagnostics } from '../diagnostics/record/types.js';
import { deepFreeze } from '../values/copy.js';
import type { ChatEntry, ChatRequest, Claim, End, Progress, Splice, Summary } from './chat-entries.js';
import { RecordSoFar } from './record-so-far.js';

/** One run of a conversation. */
export interface ChatRun {
  readonly request: ChatRequest;
  readonly record: RunDiagnostics;
}

/** A run that has written, and has not ended. */
export interface UnfinishedRun {
  readonly request: ChatRequest;
  readonly record: RecordSoFar;
  /** Set once the saved messages stop at a reply whose calls this run makes. */
  turnFrom: number | undefined;
}

/** A conversation as its journal has it. Only `apply` changes it, so it is the same in every process. */
export class ChatState {
  readonly messages: Message[] = [];
  /** The runs that have ended, oldest first. */
  readonly runs: ChatRun[] = [];
  /** The decisions that have been acted on, by approval id. */
  readonly decided = new Map<string, ApprovalRecord>();
  summary: Summary | undefined;
  claim: Claim | undefined;
  unfinished: UnfinishedRun | undefined;
  /** When the last entry was written, by its writer's clock. */
  lastHeard = 0;
  /** The latest run's input, and how many messages the conversation still has in common with it. */
  #input: RequestLink | undefined;
  #inCommon = 0;

  /** All runs, including what a run in progress has saved. */
  get allRuns(): ChatRun[] {
    const { unfinished } = this;
    const running = unfinished && { request: unfinished.request, record: this.#revive(unfinished.record.json) };
    return this.runs.concat(running ?? []);
  }

  apply(entry: ChatEntry): void {
    if (entry.type === 'claim') this.claim = entry;
    else if (entry.type === 'step') this.#advance(entry);
    else if (entry.type === 'end') this.#end(entry);
    else throw new TypeError(`It has the type "${(entry as ChatEntry).type}". Upgrade onrecord.`);
    this.lastHeard = entry.at;
  }

  #advance({ request, runs = [], intents = [], messages, turnFrom }: Progress): void {
    if (request) this.#start(request);
    if (!this.unfinished) return;
    this.unfinished.record.add(runs, intents);
    this.unfinished.turnFrom = turnFrom ?? this.unfinished.turnFrom;
    if (messages) this.#splice(messages);
  }

  #start(request: ChatRequest): void {
    this.#splice({ keep: this.messages.length, add: request.said });
    const added = this.messages.slice(this.#inCommon);
    const parts = this.#input ? [[0, this.#inCommon] as const, ...added] : added;
    this.#input = { sequence: null, base: this.#input, parts };
    this.#inCommon = this.messages.length;
    this.unfinished = { request, record: new RecordSoFar(), turnFrom: undefined };
    for (const decision of request.decisions) this.decided.set(decision.approvalId, decision);
  }

  #splice({ keep, add }: Splice): void {
    if (!(keep <= this.messages.length)) throw new TypeError('It builds on messages that are missing.');
    this.messages.length = keep;
    for (const message of add) this.messages.push(deepFreeze(message));
    this.#inCommon = Math.min(this.#inCommon, keep);
  }

  #end(end: End): void {
    this.#advance(end);
    if (this.unfinished) {
      const { request, record } = this.unfinished;
      this.runs.push({ request, record: this.#revive(record.ended(this.lastHeard, end.suspended)) });
    }
    this.summary = end.summary;
    this.claim = undefined;
    this.unfinished = undefined;
  }

  #revive(json: RunJson): RunDiagnostics {
    return snapshot(reviveLog(json, undefined, [], this.#input), json.completedAt);
  }
}
