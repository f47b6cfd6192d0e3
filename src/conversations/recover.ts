// Ends a run whose process is gone. This needs none of the agent's code, so any request can do it.
import { readTurn } from '../agent/run/read-turn.js';
import { messagesOfTurn, resultPart, type TurnCall } from '../agent/run/turn.js';
import { reviveToolCall } from '../diagnostics/json/revive-record.js';
import type { ToolCallJson } from '../diagnostics/record/entries.js';
import type { Message } from '../diagnostics/record/messages.js';
import { outputOf, refused, stoppedPartWay } from '../tools/call/endings.js';
import type { End, Splice, Summary } from './chat-entries.js';
import type { ChatState } from './chat-state.js';
import { summaryAfter } from './summary.js';

const NEVER_STARTED = refused('stopped', 'Its process stopped first.');

/** Gives each call of the last reply the result that it has on record, or says that it never started. */
function closeTurn(messages: readonly Message[], made: readonly ToolCallJson[]): Splice {
  const keep = messages.findLastIndex(({ role }) => role === 'assistant');
  let after = keep + 1;
  while (messages[after]?.role === 'tool') after++;
  const turn = readTurn(messages[keep] as Message, messages.slice(keep + 1, after), [], false);
  const calls = turn.calls.map(({ call }): TurnCall => {
    if (call.result) return call;
    const saved = made.find(({ id, toolName }) => id === call.id && toolName === call.toolName);
    const unmade = call.subRun ? stoppedPartWay(NEVER_STARTED) : NEVER_STARTED;
    return { ...call, result: resultPart(call, outputOf(saved ? reviveToolCall(saved) : unmade)) };
  });
  return { keep, add: messagesOfTurn({ ...turn, calls, followedBy: messages.slice(after) }) };
}

/** The conversation's summary, including what a run in progress has saved. Such a run has resumed any earlier pause. */
export function summaryNow({ summary, unfinished, lastHeard }: ChatState): Summary | undefined {
  if (!unfinished) return summary;
  const run = { ...unfinished.record.json, completedAt: lastHeard, pendingApprovals: [] };
  return summaryAfter(summary, run, unfinished.request);
}

/**
 * The entry that unlocks a conversation whose holder is gone. If the holder saved nothing, an earlier pause remains.
 */
export function endWithoutHolder(state: ChatState): End {
  const { unfinished, messages, lastHeard } = state;
  const end: End = { type: 'end', summary: summaryNow(state) };
  const turnFrom = unfinished?.turnFrom;
  if (!unfinished || turnFrom === undefined) return end;
  const { toolCalls } = unfinished.record.ended(lastHeard);
  const made = toolCalls.filter((call) => call.sequence >= turnFrom && call.callerSequence === undefined);
  return { ...end, messages: closeTurn(messages, made) };
}
