// Makes a record of somebody's transcript, so that checks read it just as they read a run of ours.
import { replayableInput } from '../arguments/replayable-input.js';
import { completionEntry, toolCallEntry } from '../diagnostics/record/entries.js';
import type { Message } from '../diagnostics/record/messages.js';
import { RequestChain } from '../diagnostics/record/request-chain.js';
import { RunLog } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import { NO_TOKENS } from '../diagnostics/record/tokens.js';
import type { Arguments, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { deepFreeze } from '../values/copy.js';
import { shorten } from '../values/shorten.js';

/** A call in a transcript, with its result if the transcript has one. */
export interface TranscriptCall {
  readonly id: string;
  readonly toolName: string;
  /** The arguments' text. */
  readonly raw: string;
  result?: { readonly text: string; readonly outcome: 'succeeded' | 'failed' | 'refused' };
}

/** One message of a transcript, whatever format it came in. Results are on their calls. */
export interface TranscriptMessage {
  readonly role: 'system' | 'user' | 'assistant';
  readonly text: string;
  readonly calls: readonly TranscriptCall[];
}

/** What a log says about a transcript besides its messages. */
export interface TranscriptFacts {
  readonly agentName?: string | undefined;
  readonly model?: string | undefined;
}

const NO_RESULT = { text: 'The transcript has no result of this call.', outcome: 'unknown' } as const;

function callEntry(call: TranscriptCall, runId: string, sequence: number, at: number): ToolCallDiagnostics {
  const { text, outcome } = call.result ?? NO_RESULT;
  return toolCallEntry({
    sequence,
    endSequence: sequence + 1,
    startedAt: at,
    completedAt: at,
    durationMs: 0,
    runId,
    id: call.id,
    toolName: call.toolName,
    declaredName: null,
    rawArguments: call.raw,
    arguments: deepFreeze(replayableInput(call.raw)) as Arguments,
    originalArguments: undefined,
    coercions: [],
    check: null,
    approval: null,
    result: call.result?.text,
    resultText: text,
    outcome,
    succeeded: outcome === 'succeeded',
    refusal: outcome === 'refused' ? 'approval' : null,
    error: undefined,
    errorMessage: outcome === 'succeeded' ? null : shorten(text, 1000),
    customMetrics: {},
    idempotencyKey: `${runId}.${sequence}`,
  });
}

/** A transcript as one run. What the user says after the first reply is in the requests. */
export function recordOfTranscript(
  transcript: readonly TranscriptMessage[],
  facts: TranscriptFacts = {},
): RunDiagnostics {
  const { agentName = 'transcript', model = 'unknown' } = facts;
  const [runId, at] = [crypto.randomUUID(), Date.now()];
  const plain = ({ role, text }: TranscriptMessage): Message => Object.freeze({ role, content: text });
  const firstReply = transcript.findIndex(({ role }) => role === 'assistant');
  const inputMessages = Object.freeze(transcript.slice(0, firstReply < 0 ? undefined : firstReply).map(plain));
  const head = { runId, parentRunId: null, parentSequence: null, agentName, startedAt: at, inputMessages };
  const log = new RunLog(head, undefined, []);
  const requests = new RequestChain({ sequence: null, base: undefined, parts: inputMessages });
  const messages = [...inputMessages];
  for (const message of transcript.slice(inputMessages.length)) {
    if (message.role !== 'assistant') {
      messages.push(plain(message));
      continue;
    }
    const sequence = log.tree.sequence++;
    const calls = message.calls.map((call) => callEntry(call, runId, log.tree.sequence++, at));
    const asked = calls.map(
      ({ id, toolName, arguments: input }) => ({ type: 'tool-call', toolCallId: id, toolName, input }) as const,
    );
    const said = message.text ? [{ type: 'text', text: message.text } as const] : [];
    const response = deepFreeze<Message>({ role: 'assistant', content: [...said, ...asked] });
    const completion = {
      sequence,
      endSequence: sequence + 1,
      startedAt: at,
      completedAt: at,
      durationMs: 0,
      model,
      provider: null,
      responseModel: null,
      responseId: null,
      tokens: NO_TOKENS,
      response,
      finishReason: null,
      succeeded: true,
      error: undefined,
      errorMessage: null,
    };
    log.addCompletion(completionEntry(completion, requests.add(sequence, messages)));
    messages.push(response);
    for (const call of calls) log.addCall(call);
    const results = calls.map(({ id, toolName, succeeded, resultText: value }) => {
      const output = { type: succeeded ? 'text' : 'error-text', value } as const;
      return { type: 'tool-result', toolCallId: id, toolName, output } as const;
    });
    if (results.length > 0) messages.push(deepFreeze({ role: 'tool', content: results }));
  }
  const last = transcript.findLast(({ role }) => role === 'assistant');
  log.settleCompletion();
  log.change({ status: 'succeeded', completedAt: at, outputResponse: last?.calls.length === 0 ? last.text : null });
  return snapshot(log, at);
}
