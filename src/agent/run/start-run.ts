import type { RunObserver } from '../../diagnostics/live/events.js';
import { OpenRun } from '../../diagnostics/live/open-run.js';
import { sealMessage } from '../../diagnostics/record/request-chain.js';
import type { Approver } from '../../tools/call/approval.js';
import { Cancellation } from '../../tools/call/cancellation.js';
import { checkKeys } from '../../values/check-options.js';
import type { Blueprint } from '../blueprint.js';
import { initialState, type LoopLimits, runLoop } from '../loop.js';
import type { RunInput, RunOptions, RunResult } from '../options.js';
import { RunError } from '../run-error.js';
import { Frame } from './frame.js';
import { RUN_KEYS, withSettings } from './limits.js';
import { AgentRun } from './local-run.js';
import { inputMessagesOf, readConversation } from './read-conversation.js';

/** How a run is being used. */
export interface RunMode {
  /** Is given the events, deltas included, of a streamed run. */
  readonly stream?: RunObserver;
  /** It runs as another agent's tool, so no one could resume it after a pause. */
  readonly asTool?: boolean;
}

/** A run that has started. */
export interface StartedRun {
  readonly result: Promise<RunResult<unknown>>;
  readonly cancellation: Cancellation;
}

const pause: Approver = () => 'pause';

/** Denies what would pause, in words that tell the developer what to do instead. */
function withoutPause(approve: Approver): Approver {
  const reason = "a sub-agent can't pause. The agent above it has to make this call itself.";
  return async (request, call) => {
    const answer = await approve(request, call);
    return answer === 'pause' ? { approved: false, reason } : answer;
  };
}

async function drive(agentRun: AgentRun, limits: LoopLimits): Promise<RunResult<unknown>> {
  const end = await agentRun
    .waitingCalls()
    .then((calls) => runLoop(initialState(calls), limits, agentRun))
    .catch((error: unknown) => agentRun.interruptedBy(error));
  const result = agentRun.close(end);
  if (result instanceof RunError) throw result;
  return result as RunResult<unknown>;
}

/**
 * Opens a run in the caller's async context, and sets the loop going.
 * @throws TypeError or RangeError for a mistake in the input or the options, before anything has started.
 */
export function startRun(blueprint: Blueprint, input: RunInput, options: RunOptions, mode: RunMode = {}): StartedRun {
  checkKeys('A run', options, RUN_KEYS, 'strict');
  const limits = withSettings(blueprint.limits, options);
  const inputMessages = inputMessagesOf(input).map(sealMessage);
  const conversation = readConversation(inputMessages, options.approvals);
  const { history, context, onEvent } = options;
  const run = new OpenRun(
    { agentName: blueprint.options.name, history, context, onEvent },
    { sealedInput: inputMessages, observers: [mode.stream, blueprint.options.onEvent] },
  );
  const { parentCall } = run;
  const streamed = mode.stream !== undefined;
  const cancellation = Cancellation.following([options.signal, parentCall?.cancellation?.signal], streamed);
  const frame = new Frame(run, limits, streamed, options.approve ?? blueprint.options.approve);
  const approve = mode.asTool ? withoutPause(frame.approve ?? pause) : (frame.approve ?? pause);
  const agentRun = new AgentRun({ blueprint, options, limits, run, frame, cancellation, conversation, approve });
  const result = run.within(() => drive(agentRun, limits));
  if (parentCall?.cancellation) {
    parentCall.subRunEnds ??= [];
    parentCall.subRunEnds.push(result.catch(() => undefined));
  }
  return { result, cancellation };
}
