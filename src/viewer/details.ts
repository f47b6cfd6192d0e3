import type { ArgumentIssue } from '../arguments/argument-error.js';
import { costAddedBy, type RunCost, whyUnknown } from '../diagnostics/record/cost.js';
import { objectionsToText, objectionsToWaiting, sourcesText } from '../diagnostics/record/objections.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { findRun } from '../diagnostics/record/walk-runs.js';
import { issuesOf } from '../store/rows.js';
import { type Mark, marksOf } from './argument-marks.js';
import { type FindingView, findingsOf, type ObjectionView, objectionView } from './findings.js';
import { firstSent } from './first-sent.js';
import { type MessagesView, type MessageView, messagesView, messageView } from './message-view.js';
import { callNotices, completionNotices, type NoticeView, runNotices, sequelNotices } from './notices.js';
import { type AgentTokens, type OutlineRow, runRow, stepRow, tokensByAgent } from './outline.js';
import { type ShownTree, sequelsTo } from './pauses.js';
import { piecesOf, type SentPiece } from './sent-text.js';
import { argumentsOf, type CallStep, findStep, objectionsToStep, waitedForBy } from './steps.js';
import { type ValueView, viewOf } from './value-view.js';
import { shortId } from './wording.js';

interface Shown<Kind extends OutlineRow['kind']> {
  readonly kind: Kind;
  readonly row: OutlineRow;
  readonly notices: readonly NoticeView[];
  /** What it cost, or why that is unknown. Absent where no prices were given. */
  readonly cost?: string | undefined;
}

/** A run, apart from its steps. */
export interface RunDetails
  extends Shown<'run'>,
    Pick<RunDiagnostics, 'outputResponse' | 'errorMessage' | 'errorType' | 'metadata' | 'conversation'> {
  readonly input: MessagesView;
  /** The calls that it paused for, each with what became of it. */
  readonly approvals: readonly {
    readonly toolName: string;
    readonly arguments: ValueView;
    readonly objections: readonly ObjectionView[];
    readonly waits: boolean;
    readonly notices: readonly NoticeView[];
  }[];
  readonly findings: readonly FindingView[];
  readonly agents: readonly AgentTokens[];
}

type CompletionFacts = 'provider' | 'responseModel' | 'finishReason' | 'errorMessage' | 'agentName';

/** A request to a model. Until it has ended, little is known. */
export interface CompletionDetails
  extends Shown<'completion'>,
    Partial<Pick<ChatCompletionDiagnostics, CompletionFacts>> {
  readonly request?: MessagesView;
  readonly response?: MessageView;
  readonly error?: ValueView;
  readonly objections?: readonly ObjectionView[];
}

type CallFacts =
  | 'coercions'
  | 'check'
  | 'approval'
  | 'refusal'
  | 'resultText'
  | 'errorMessage'
  | 'idempotencyKey'
  | 'agentName'
  | 'callerSequence';

/** A tool call. What is not known yet, or does not apply, is absent. */
export interface CallDetails extends Shown<'call'>, Partial<Pick<ToolCallDiagnostics, CallFacts>> {
  readonly id: string;
  readonly sent: readonly SentPiece[];
  /** "As sent" only if `sent` is the text that arrived. */
  readonly sentTitle: 'As sent' | 'As saved';
  /** For a resumed call, where that text is from. */
  readonly sentNote?: string | undefined;
  readonly marks: readonly Mark[];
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
}

/** All that there is to show of one row of an outline. */
export type Details = RunDetails | CompletionDetails | CallDetails;

const viewIfAny = (value: unknown): ValueView | undefined => (value === undefined ? undefined : viewOf(value));

function costOf({ totalCost, unknownCost }: RunCost, { tokens }: OutlineRow): string | undefined {
  if (unknownCost?.model !== undefined) return `unknown: ${whyUnknown(unknownCost)}`;
  return tokens?.totalTokens ? totalCost : undefined;
}

function runDetails(run: RunDiagnostics, tree: ShownTree, limit: number): RunDetails {
  const { outputResponse, errorMessage, errorType, metadata, conversation } = run;
  const row = runRow(run, tree, 0);
  return {
    ...{ kind: 'run', row, outputResponse, errorMessage, errorType, metadata, conversation },
    notices: runNotices(run, tree.pauses),
    cost: costOf(run, row),
    input: messagesView(run.inputMessages, limit),
    approvals: run.pendingApprovals.map((call) => {
      const sequels = sequelsTo([call], tree.pauses);
      return {
        toolName: call.toolName,
        arguments: viewOf(call.arguments),
        objections: objectionsToWaiting(call).map(objectionView),
        waits: !sequels,
        notices: sequels ? sequelNotices(sequels, call.toolName) : [],
      };
    }),
    findings: findingsOf(run, tree.open),
    agents: tokensByAgent(run),
  };
}

function completionDetails(
  step: ChatCompletionDiagnostics,
  run: RunDiagnostics,
  row: OutlineRow,
  limit: number,
): CompletionDetails {
  const { provider, responseModel, finishReason, errorMessage, agentName } = step;
  return {
    ...{ kind: 'completion', row, provider, responseModel, finishReason, errorMessage, agentName },
    notices: completionNotices(step),
    cost: costOf(costAddedBy(step), row),
    request: messagesView(step.requestMessages, limit),
    response: step.response ? messageView(step.response) : undefined,
    error: viewIfAny(step.error),
    objections: objectionsToText(run, step.sequence).map(objectionView),
  };
}

const SAVED = "This call was resumed from saved JSON. The store does not have the model's own text, which may differ.";

function callDetails(step: CallStep, run: RunDiagnostics, row: OutlineRow, tree: ShownTree): CallDetails {
  const { id, check, approval, idempotencyKey, agentName, callerSequence } = step;
  const { pauses } = tree;
  const first = firstSent(step, run, tree);
  const earlier = first?.call === step ? undefined : first;
  // The marks explain the text that is shown, so they come from the same entry.
  const { rawArguments, coercions } = earlier?.call ?? step;
  const [args, uncorrected] = argumentsOf(step, run);
  const original = (earlier && argumentsOf(earlier.call, earlier.run)[1]) ?? uncorrected;
  const issues = !('state' in step) && step.refusal === 'arguments' ? issuesOf(step.error) : [];
  const marks = marksOf(coercions ?? [], issues, original, args);
  const waited = waitedForBy(step, run);
  const started: CallDetails = {
    ...{ kind: 'call', row, id, coercions, check, approval, idempotencyKey, agentName, callerSequence, issues, marks },
    notices:
      waited.length > 0 ? sequelNotices(sequelsTo(waited, pauses), step.toolName) : callNotices(step, run, pauses),
    sent: piecesOf(rawArguments, marks),
    sentTitle: first ? 'As sent' : 'As saved',
    sentNote: first ? earlier && `Sent in run ${shortId(earlier.run.runId)}, before the pause.` : SAVED,
    objections: objectionsToStep(step, run)
      .filter(({ kind }) => kind !== 'refuse')
      .map(objectionView),
    sources: check?.sources && sourcesText(run, check.sources, shortId),
    arguments: viewIfAny(args),
    originalArguments: viewIfAny(original),
  };
  if ('state' in step) return started;
  const { refusal, resultText, errorMessage, customMetrics } = step;
  return {
    ...started,
    refusal,
    // A call that was cut off told the model nothing, which is not the same as an empty result.
    resultText: row.durationMs === null ? undefined : resultText,
    errorMessage,
    result: viewIfAny(step.result),
    error: issues.length > 0 ? undefined : viewIfAny(step.error),
    metrics: Object.keys(customMetrics).length > 0 ? viewOf(customMetrics) : undefined,
  };
}

/**
 * The details of a run, or with `sequence` of a step in it or below it. Undefined if there is none.
 * @param limit How many of a conversation's last messages to give.
 */
export function detailsOf(tree: ShownTree, runId: string, sequence: number | null, limit: number): Details | undefined {
  if (sequence === null) {
    const run = findRun(tree.record, runId);
    return run && runDetails(run, tree, limit);
  }
  const { step, run } = findStep(tree, runId, sequence) ?? {};
  if (!step || !run) return undefined;
  const row = stepRow(step, run, tree, 0);
  if ('toolName' in step) return callDetails(step, run, row, tree);
  return 'state' in step ? { kind: 'completion', row, notices: [] } : completionDetails(step, run, row, limit);
}
