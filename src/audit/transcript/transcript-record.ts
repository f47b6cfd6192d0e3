// Makes a record of somebody's transcript, so that checks read it just as they read a run of ours.
import { createHash } from 'node:crypto';
import { argumentsIn } from '../../arguments/replayable-input.js';
import { completionEntry, toolCallEntry } from '../../diagnostics/record/entries.js';
import type { AssistantPart, Message, ToolResultPart } from '../../diagnostics/record/messages.js';
import { RequestChain } from '../../diagnostics/record/request-chain.js';
import { RunLog } from '../../diagnostics/record/run-log.js';
import { snapshot } from '../../diagnostics/record/snapshot.js';
import { NO_TOKENS } from '../../diagnostics/record/tokens.js';
import type {
  Arguments,
  RunDiagnostics,
  Span,
  ToolCallDiagnostics,
  ToolOutcome,
} from '../../diagnostics/record/types.js';
import { outputOf } from '../../tools/call/endings.js';
import { deepFreeze } from '../../values/copy.js';
import { shorten } from '../../values/shorten.js';
import { denial } from './content-text.js';
import { resultIn } from './logged-json.js';
import type { Reply, TranscriptCall, TranscriptEntry } from './transcript.js';

/** What a log says about a transcript besides its messages. */
export interface TranscriptFacts {
  readonly id?: string | undefined;
  readonly agentName?: string | undefined;
  readonly model?: string | undefined;
}

/** A transcript as one run. */
export interface TranscriptRecord {
  readonly record: RunDiagnostics;
  /** By sequence: the message that each completion and call is in. */
  readonly messageIndexes: readonly number[];
}

/** The `model` of a completion where the log names none. */
export const UNKNOWN_MODEL = 'unknown';

const WITHOUT_RESULT = {
  approved: { text: 'The transcript has no result of this call.', outcome: 'unknown' },
  waits: { text: 'It waits for approval.', outcome: 'refused' },
  denied: denial(undefined),
} as const;

/** A log has no times. Calls count as made one after the other, which gives the fewest false alarms. */
function spanAt(sequence: number, at: number): Span {
  return { sequence, endSequence: sequence + 1, startedAt: at, completedAt: at, durationMs: 0 };
}

function callEntry(call: TranscriptCall, runId: string, span: Span): ToolCallDiagnostics {
  const { text, outcome } = call.result ?? WITHOUT_RESULT[call.approval ?? 'approved'];
  const fields = {
    runId,
    id: call.id,
    toolName: call.toolName,
    declaredName: null,
    rawArguments: call.raw,
    arguments: deepFreeze(argumentsIn(call.raw)) as Arguments | undefined,
    originalArguments: undefined,
    coercions: [],
    check: null,
    approval: null,
    result: outcome === 'succeeded' || outcome === 'failed' ? resultIn(text) : undefined,
    resultText: text,
    outcome,
    succeeded: outcome === 'succeeded',
    refusal: outcome === 'refused' ? ('approval' as const) : null,
    error: undefined,
    errorMessage: outcome === 'succeeded' ? null : shorten(text, 1000),
    customMetrics: {},
    idempotencyKey: `${runId}.${span.sequence}`,
  };
  return toolCallEntry(Object.assign(span, fields, call.reads && { readOnly: true as const }));
}

function resultPart(toolCallId: string, toolName: string, outcome: ToolOutcome, resultText: string): ToolResultPart {
  return { type: 'tool-result', toolCallId, toolName, output: outputOf({ outcome, resultText }) };
}

function messageOf(entry: Exclude<TranscriptEntry, Reply>): Message {
  if (entry.role !== 'tool') return Object.freeze({ role: entry.role, content: entry.text });
  const { id, toolName, result } = entry;
  return deepFreeze({ role: 'tool', content: [resultPart(id, toolName, result.outcome, result.text)] });
}

function responseOf({ reasoning, text }: Reply, calls: readonly ToolCallDiagnostics[]): Message {
  const content: AssistantPart[] = [];
  if (reasoning) content.push({ type: 'reasoning', text: reasoning });
  if (text) content.push({ type: 'text', text });
  for (const { id, toolName, arguments: input = {} } of calls)
    content.push({ type: 'tool-call', toolCallId: id, toolName, input });
  return deepFreeze({ role: 'assistant', content });
}

/** The same episode gets the same id wherever it is read, so that a store holds it once. */
function runIdOf(entries: readonly TranscriptEntry[], { id, model }: TranscriptFacts): string {
  const hash = createHash('sha256').update(JSON.stringify([id, model]));
  for (const entry of entries) hash.update(JSON.stringify(entry));
  return hash.digest('hex').replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

/** A transcript as one run. What the user says after the first reply is in the requests. */
export function recordOfTranscript(entries: readonly TranscriptEntry[], facts: TranscriptFacts): TranscriptRecord {
  const [runId, at] = [runIdOf(entries, facts), Date.now()];
  const messages: Message[] = [];
  for (const entry of entries) {
    if (entry.role === 'assistant') break;
    messages.push(messageOf(entry));
  }
  const inputMessages = Object.freeze([...messages]);
  const { agentName = 'transcript' } = facts;
  const head = { runId, parentRunId: null, parentSequence: null, agentName, startedAt: at, inputMessages };
  const log = new RunLog(head, undefined, []);
  const requests = new RequestChain({ sequence: null, base: undefined, parts: inputMessages });
  const messageIndexes: number[] = [];
  const spanFor = ({ index }: Reply | TranscriptCall): Span => spanAt(messageIndexes.push(index) - 1, at);
  let outputResponse: string | null = null;
  for (const entry of entries.slice(inputMessages.length)) {
    if (entry.role !== 'assistant') {
      messages.push(messageOf(entry));
      continue;
    }
    const span = spanFor(entry);
    const calls = entry.calls.map((call) => callEntry(call, runId, spanFor(call)));
    const completion = Object.assign(span, {
      model: entry.model ?? facts.model ?? UNKNOWN_MODEL,
      provider: null,
      responseModel: null,
      responseId: null,
      tokens: NO_TOKENS,
      response: responseOf(entry, calls),
      finishReason: null,
      succeeded: true,
      error: undefined,
      errorMessage: null,
    });
    log.addCompletion(completionEntry(completion, requests.add(span.sequence, messages)));
    messages.push(completion.response);
    for (const call of calls) log.addCall(call);
    const results = calls.map(({ id, toolName, outcome, resultText }) => resultPart(id, toolName, outcome, resultText));
    if (results.length > 0) messages.push(deepFreeze({ role: 'tool', content: results }));
    outputResponse = calls.length === 0 ? entry.text : null;
  }
  log.settleCompletion();
  log.change({ status: 'succeeded', completedAt: at, outputResponse });
  return { record: snapshot(log, at), messageIndexes };
}
