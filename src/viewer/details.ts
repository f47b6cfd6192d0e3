import type { ArgumentIssue } from '../arguments/argument-error.js';
import { type Message, type MessagePart, partsOf } from '../diagnostics/record/messages.js';
import {
  type ObjectionKind,
  objectionsToText,
  objectionsToWaiting,
  type RecordedObjection,
  sourceText,
  titleOf,
} from '../diagnostics/record/objections.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { findRun, runsIn } from '../diagnostics/record/walk-runs.js';
import type { OpenStep, StoredTree } from '../store/read-run.js';
import { issuesOf } from '../store/rows.js';
import { describeParts } from '../tools/content.js';
import { toPlainText } from '../values/plain-json.js';
import { reviveValue } from '../values/saved-value.js';
import {
  type AgentTokens,
  type OutlineRow,
  objectionsToStep,
  runRow,
  stepRow,
  stepsOf,
  tokensByAgent,
} from './outline.js';
import { type Seen, seenBy } from './seen.js';
import { piecesOf, type SentPiece } from './sent-text.js';
import { type ValueView, viewOf } from './value-view.js';

/** A message as text. Files are named, and never loaded. */
export interface MessageView {
  readonly role: string;
  readonly parts: readonly { readonly label: string; readonly text: string; readonly code?: true }[];
}

/** The end of a conversation. */
export interface MessagesView {
  readonly messages: readonly MessageView[];
  /** How many come before these. */
  readonly earlier: number;
}

/** What a check held against a call or a text, with a heading. */
export interface ObjectionView {
  readonly kind: ObjectionKind;
  readonly title: string;
  readonly reason: string;
}

/** A run, apart from its steps. */
export interface RunDetails extends Pick<RunDiagnostics, 'outputResponse' | 'errorMessage' | 'errorType'> {
  readonly kind: 'run';
  readonly row: OutlineRow;
  readonly input: MessagesView;
  readonly pendingApprovals: readonly {
    readonly toolName: string;
    readonly arguments: ValueView;
    readonly objections: readonly ObjectionView[];
  }[];
  readonly agents: readonly AgentTokens[];
}

/** A request to a model. Until it has ended, little is known. */
export interface CompletionDetails
  extends Partial<Pick<ChatCompletionDiagnostics, 'provider' | 'responseModel' | 'finishReason' | 'errorMessage'>> {
  readonly kind: 'completion';
  readonly row: OutlineRow;
  readonly request?: MessagesView;
  readonly response?: MessageView;
  readonly error?: ValueView;
  readonly objections?: readonly ObjectionView[];
}

type CallFacts = 'coercions' | 'check' | 'approval' | 'refusal' | 'resultText' | 'errorMessage' | 'idempotencyKey';

/** A tool call. What is not known yet, or does not apply, is absent. */
export interface CallDetails extends Partial<Pick<ToolCallDiagnostics, CallFacts>> {
  readonly kind: 'call';
  readonly row: OutlineRow;
  readonly id: string;
  readonly sent: readonly SentPiece[];
  readonly issues: readonly ArgumentIssue[];
  readonly arguments?: ValueView;
  readonly originalArguments?: ValueView;
  readonly result?: ValueView;
  readonly error?: ValueView;
  readonly metrics?: ValueView;
  /** Its asks and notes. A refusal is the verdict of `check`. */
  readonly objections: readonly ObjectionView[];
  /** Where its identifiers came from, one to a line. */
  readonly sources?: string;
  readonly seen: Seen;
}

/** All that there is to show of one row of an outline. */
export type Details = RunDetails | CompletionDetails | CallDetails;

const viewIfAny = (value: unknown): ValueView | undefined => (value === undefined ? undefined : viewOf(value));

const objectionView = (objection: RecordedObjection): ObjectionView => ({
  kind: objection.kind,
  title: titleOf(objection),
  reason: objection.reason,
});

function partView(part: MessagePart): MessageView['parts'][number] {
  if (part.type === 'text' || part.type === 'reasoning')
    return { label: part.type === 'text' ? '' : 'Reasoning', text: toPlainText(part.text) };
  if (part.type === 'tool-call') return { label: `Calls ${part.toolName}`, text: toPlainText(part.input), code: true };
  if (part.type !== 'tool-result') {
    const file = 'filename' in part ? part.filename : undefined;
    return { label: String(part.type), text: [file, 'mediaType' in part && part.mediaType].filter(Boolean).join(', ') };
  }
  const { output, toolName } = part;
  const text =
    output?.type === 'content'
      ? describeParts(output.value)
      : toPlainText(output?.type === 'execution-denied' ? (output.reason ?? 'Denied.') : output?.value);
  return { label: `Result of ${toolName}`, text, code: true };
}

function messageView(message: Message): MessageView {
  return { role: String(message.role), parts: (partsOf(message) ?? []).map(partView) };
}

function messagesView(messages: readonly Message[], limit: number): MessagesView {
  return { messages: messages.slice(-limit).map(messageView), earlier: Math.max(0, messages.length - limit) };
}

function runDetails(run: RunDiagnostics, limit: number): RunDetails {
  const { outputResponse, errorMessage, errorType } = run;
  return {
    kind: 'run',
    row: runRow(run, 0),
    outputResponse,
    errorMessage,
    errorType,
    input: messagesView(run.inputMessages, limit),
    pendingApprovals: run.pendingApprovals.map((call) => ({
      toolName: call.toolName,
      arguments: viewOf(call.arguments),
      objections: objectionsToWaiting(call).map(objectionView),
    })),
    agents: tokensByAgent(run),
  };
}

function completionDetails(step: ChatCompletionDiagnostics, run: RunDiagnostics, limit: number): CompletionDetails {
  const { provider, responseModel, finishReason, errorMessage } = step;
  return {
    kind: 'completion',
    row: stepRow(step, run, 0),
    provider,
    responseModel,
    finishReason,
    errorMessage,
    request: messagesView(step.requestMessages, limit),
    response: step.response ? messageView(step.response) : undefined,
    error: viewIfAny(step.error),
    objections: objectionsToText(run, step.sequence).map(objectionView),
  };
}

function callDetails(step: ToolCallDiagnostics | (OpenStep & { kind: 'call' }), run: RunDiagnostics): CallDetails {
  const { id, coercions, check, approval, idempotencyKey } = step;
  const facts = { id, coercions, check, approval, idempotencyKey, sent: piecesOf(step.rawArguments) };
  const objections = objectionsToStep(step, run)
    .filter(({ kind }) => kind !== 'refuse')
    .map(objectionView);
  const checked = { objections, sources: check?.sources?.map(sourceText).join('\n') };
  const known = { kind: 'call', row: stepRow(step, run, 0), ...facts, ...checked, seen: seenBy(step, run) } as const;
  if ('state' in step) {
    const pending = run.pendingApprovals.find(({ toolCallId }) => toolCallId === id);
    const [args, original] = [step.arguments, step.originalArguments].map((saved) => saved && reviveValue(saved));
    return {
      ...known,
      issues: [],
      arguments: viewIfAny(args ?? pending?.arguments),
      originalArguments: viewIfAny(original),
    };
  }
  const { refusal, resultText, errorMessage, customMetrics } = step;
  const issues = refusal === 'arguments' ? issuesOf(step.error) : [];
  return {
    ...known,
    refusal,
    resultText,
    errorMessage,
    issues,
    arguments: viewIfAny(step.arguments),
    originalArguments: viewIfAny(step.originalArguments),
    result: viewIfAny(step.result),
    error: issues.length > 0 ? undefined : viewIfAny(step.error),
    metrics: Object.keys(customMetrics).length > 0 ? viewOf(customMetrics) : undefined,
  };
}

/**
 * The details of a run, or with `sequence` of a step in it or below it. Undefined if there is none.
 * @param limit How many of a conversation's last messages to give.
 */
export function detailsOf(
  tree: StoredTree,
  runId: string,
  sequence: number | null,
  limit: number,
): Details | undefined {
  const top = findRun(tree.record, runId);
  if (!top || sequence === null) return top && runDetails(top, limit);
  for (const run of runsIn(top)) {
    const step = stepsOf(run, tree.open).find((each) => each.sequence === sequence);
    if (!step) continue;
    if ('toolName' in step) return callDetails(step, run);
    return 'state' in step ? { kind: 'completion', row: stepRow(step, run, 0) } : completionDetails(step, run, limit);
  }
  return undefined;
}
