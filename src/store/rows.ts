import type { ArgumentIssue } from '../arguments/argument-error.js';
import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import type { ToolProgress } from '../diagnostics/live/events.js';
import type { ClearedCall } from '../diagnostics/live/observers.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import { type Message, textOf } from '../diagnostics/record/messages.js';
import { type ObjectionKind, objectionsToCall } from '../diagnostics/record/objections.js';
import type { ToolOutcome } from '../diagnostics/record/types.js';
import { reviveValue } from '../values/saved-value.js';
import { shorten } from '../values/shorten.js';
import { type Piece, sharedList } from './shared-lists.js';

/**
 * What is known of an unfinished call: what the model sent and, once its function starts, the decoded arguments and
 * decisions.
 */
export type CallStart = Pick<ToolCallJson, 'id' | 'toolName' | 'rawArguments'> &
  Partial<Pick<ToolCallJson, Exclude<keyof ClearedCall, 'runId' | 'sequence' | 'caller'> | 'callerSequence'>> & {
    readonly progress?: ToolProgress;
  };

/** How a completion or a call started: all that is known of it until it ends. */
export type StepStart = { readonly sequence: number; readonly startedAt: number } & (
  | { readonly kind: 'completion'; readonly model: string; readonly provider: string | null }
  | ({ readonly kind: 'call' } & CallStart)
);

/** A step's outcome once it has ended. Until then `open`, or `waiting` for a call that was set aside for approval. */
export type StepState = ToolOutcome | 'open' | 'waiting';

/** One reason why a call was unwrapped or refused: a coercion's kind, an issue's code, or a kind of refusal. */
export type Note = readonly [effect: 'unwrapped' | 'refused' | 'asked' | 'noted', reason: string, path: string];

/** The note that each kind of objection adds to a call. */
export const OBJECTION_NOTES: Readonly<Record<ObjectionKind, Note>> = {
  refuse: ['refused', 'check', ''],
  ask: ['asked', 'check', ''],
  note: ['noted', 'check', ''],
};

/** Whether a row's `notes` include this kind of objection. */
export function hasObjection(notes: string | null, kind: ObjectionKind): boolean {
  return notes?.includes(JSON.stringify(OBJECTION_NOTES[kind])) ?? false;
}

/** A row of `steps`, with what it adds to its run's counts. */
export interface StepRow {
  readonly sequence: number;
  readonly kind: StepStart['kind'];
  readonly state: StepState;
  readonly tool: string | null;
  readonly model: string | null;
  readonly notes: string | null;
  readonly startedAt: number;
  readonly json: string;
  readonly tokens: number;
  /** For a completion that has ended. Null if it is unknown. */
  readonly cost?: string | null;
  /** The new messages of a completion's request, if `json` only names them. */
  readonly shared?: Piece | undefined;
}

/**
 * A head as it is stored. A release that does not know `sharedInput` fails on it, because `inputMessages` is missing.
 */
export type HeadOnFile = RunHeadJson | (Omit<RunHeadJson, 'inputMessages'> & { readonly sharedInput: string });

/** A completion as it is stored. */
export type CompletionOnFile =
  | CompletionJson
  | (Omit<CompletionJson, 'requestMessages'> & {
      readonly sharedRequest: { readonly base: number | null; readonly parts: string };
    });

const PREVIEW_LENGTH = 200;
const MAX_NOTES = 20;

/** Replaces NUL, at which the driver would cut the text. JSON columns don't need this, since JSON escapes it. */
export function columnText(text: string): string {
  return text.replaceAll('\0', '\ufffd');
}

/** The start of a text, on one line. If it is cut, it ends with an ellipsis, which a search relies on. */
export function preview(text: string): string {
  const line = text.slice(0, PREVIEW_LENGTH * 10).replace(/\s+/g, ' ');
  const start = shorten(line.trim(), PREVIEW_LENGTH);
  return columnText(text.length > PREVIEW_LENGTH * 10 && !start.endsWith('…') ? `${start}…` : start);
}

/** What a run was asked: the last thing that a user said. */
export function lastAskedIn(messages: readonly Message[]): Message | undefined {
  return messages.findLast(({ role }) => role === 'user');
}

/** The start of the last user message. */
export function inputPreview(messages: readonly Message[]): string {
  const message = lastAskedIn(messages);
  return message?.content ? preview(textOf(message)) : '';
}

/** The issues of an `ArgumentError`, also of one that was stored and so has lost its class. */
export function issuesOf(error: unknown): readonly ArgumentIssue[] {
  const { name, issues } = (error ?? {}) as { name?: unknown; issues?: unknown };
  return name === 'ArgumentError' && Array.isArray(issues) ? issues : [];
}

function notesOf(call: Partial<ToolCallJson>): string | null {
  const notes = (call.coercions ?? []).map(({ kind, path }): Note => ['unwrapped', kind, path]);
  if (call.outcome === 'refused') {
    const issues = call.refusal === 'arguments' ? issuesOf(reviveValue(call.error ?? null)) : [];
    const refusals = issues.map(({ code, path }): Note => ['refused', code, path]);
    notes.unshift(
      ...(issues.length > 0 ? refusals.slice(0, 1000) : [['refused', call.refusal ?? 'other', ''] as const]),
    );
  }
  notes.unshift(...objectionsToCall(call).map(({ kind }) => OBJECTION_NOTES[kind]));
  if (notes.length === 0) return null;
  // The same mistake in each item of a list is one mistake.
  const general = notes.map(([effect, reason, path]) =>
    JSON.stringify([effect, reason, shorten(String(path).replace(/\[\d+\]/g, '[]'), 100)]),
  );
  return `[${[...new Set(general)].slice(0, MAX_NOTES).join()}]`;
}

/** No model asked for a call that a tool made. */
const askerOf = (call: Partial<ToolCallJson>, model: string | null): string | null =>
  call.callerSequence === undefined ? model : null;

/** The row of a step that has yet to end. `askedBy` is the model of the run's last completion. */
export function startRow(start: StepStart, askedBy: string | null): StepRow {
  const { sequence, kind, startedAt } = start;
  const [tool, model] = start.kind === 'call' ? [start.toolName, askerOf(start, askedBy)] : [null, start.model];
  const notes = start.kind === 'call' ? notesOf(start) : null;
  return { sequence, kind, state: 'open', tool, model, notes, startedAt, json: JSON.stringify(start), tokens: 0 };
}

/** The row of a call that has ended. */
export function callRow(call: ToolCallJson, askedBy: string | null): StepRow {
  const { sequence, outcome: state, toolName: tool, startedAt } = call;
  const json = JSON.stringify(call);
  return {
    sequence,
    kind: 'call',
    state,
    tool,
    model: askerOf(call, askedBy),
    notes: notesOf(call),
    startedAt,
    json,
    tokens: 0,
  };
}

/** The JSON for a run's head. A long input is returned separately as a shared list, and the JSON refers to it. */
export function headRow(head: RunHeadJson): { readonly json: string; readonly shared: Piece | undefined } {
  const { inputMessages, ...rest } = head;
  const shared = sharedList(inputMessages);
  const onFile: HeadOnFile = shared ? { ...rest, sharedInput: shared.digest } : head;
  return { json: JSON.stringify(onFile), shared };
}

/** The row of a completion that has ended. Under a host, a run's first request can repeat the whole chat. */
export function completionRow(completion: CompletionJson): StepRow {
  const { sequence, model, startedAt, succeeded, tokens } = completion;
  const { requestMessages, ...rest } = completion;
  const shared = sharedList(requestMessages.parts);
  const onFile: CompletionOnFile = shared
    ? { ...rest, sharedRequest: { base: requestMessages.base, parts: shared.digest } }
    : completion;
  return {
    sequence,
    kind: 'completion',
    state: succeeded ? 'succeeded' : 'failed',
    tool: null,
    model,
    notes: null,
    startedAt,
    json: JSON.stringify(onFile),
    tokens: tokens.totalTokens,
    cost: completion.cost ?? null,
    shared,
  };
}
