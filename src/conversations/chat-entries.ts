// What a conversation appends to its journal. A run is a claim, any number of steps, and an end.
import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { RunHead } from '../diagnostics/record/run-log.js';
import type { ApprovalRecord } from '../diagnostics/record/types.js';
import type { StateJson } from '../journal/entry-format.js';
import type { Holder } from './holder.js';

const VERSION = 1;

/** A request locks the conversation. Each later entry renews the lease. */
export interface Claim {
  readonly type: 'claim';
  readonly holder: Holder;
  readonly leaseMs: number;
}

/** What a run was asked. Its input is the conversation's messages, and then `said`. */
export interface ChatRequest {
  readonly said: readonly Message[];
  readonly decisions: readonly ApprovalRecord[];
  /** The id that the browser gave its message, so that a message that is sent twice can be recognised. */
  readonly messageId?: string | undefined;
}

/** What is new on the record of one run of the tree. */
export interface RunNews {
  readonly runId: string;
  /** Only the first time. The top run's has no input. */
  readonly head?: Pick<RunHeadJson, keyof RunHead> | undefined;
  readonly completions: readonly CompletionJson[];
  readonly calls: readonly ToolCallJson[];
  readonly state?: StateJson | undefined;
}

/** The conversation becomes its first `keep` messages, and then `add`. */
export interface Splice {
  readonly keep: number;
  readonly add: readonly Message[];
}

/** What a run has done since its last entry. With nothing in it, it only renews the lease. */
export interface Progress {
  /** Only the first time. */
  readonly request?: ChatRequest | undefined;
  readonly runs?: readonly RunNews[];
  /** Calls that are about to start, in the form that they are recorded in if the process dies before they end. */
  readonly intents?: readonly ToolCallJson[];
  /**
   * Until the run ends, the saved messages stop at a reply that asks for calls. Those calls' results are on the record.
   */
  readonly messages?: Splice | undefined;
  /** The lowest sequence that those calls can have. */
  readonly turnFrom?: number | undefined;
}

/** A call that waits, with when it was first asked about. */
export type WaitingJson = StateJson['pendingApprovals'][number] & {
  readonly requestedAt: number;
  readonly expiresAt: number | null;
};

/** All that a list shows of a conversation, so that its last entry is enough. */
export interface Summary {
  readonly ownerId: string;
  readonly chatId: string;
  readonly title: string;
  readonly createdAt: number;
  readonly updatedAt: number;
  /** The latest run. */
  readonly runId: string;
  readonly waiting: readonly WaitingJson[];
}

/** The conversation is free again. A run that has not ended on record reads as interrupted. */
export interface End extends Progress {
  readonly type: 'end';
  /** The sequences of intents to ignore: their sub-agents paused, and will continue in a later run. */
  readonly suspended?: readonly number[];
  /** Absent while the conversation has had no run. */
  readonly summary: Summary | undefined;
}

/** An entry, before its time is added. */
export type ChatChange = Claim | ({ readonly type: 'step' } & Progress) | End;

/** An entry, with the time that it was written. */
export type ChatEntry = ChatChange & { readonly at: number };

/** An entry's text. */
export function writeChatEntry(change: ChatChange): string {
  return JSON.stringify({ version: VERSION, at: Date.now(), ...change });
}

/** @throws TypeError or SyntaxError if it is damaged, or newer than this release. */
export function readChatEntry(text: string): ChatEntry {
  const entry: ChatEntry & { version: unknown } = JSON.parse(text);
  if (entry.version === VERSION) return entry;
  throw new TypeError(`Its format is version ${entry.version}, and this release reads ${VERSION}. Upgrade onrecord.`);
}
