import type { RunEvent, RunObserver } from '../../diagnostics/live/events.js';
import { type CallKeeper, type ChatParts, OpenRun, type OpenRunExtras } from '../../diagnostics/live/open-run.js';
import { currentRun } from '../../diagnostics/live/scope.js';
import type { Message } from '../../diagnostics/record/messages.js';
import { sealMessage } from '../../diagnostics/record/request-chain.js';
import { Cancellation } from '../../tools/call/cancellation.js';
import type { ToolSpec } from '../../tools/spec.js';
import { checkKeys } from '../../values/check-options.js';
import type { Blueprint } from '../blueprint.js';
import { activeIn, blueprintFrom, blueprintOf, describeAgent } from '../blueprint.js';
import type { Summarise } from '../context/summary.js';
import type { RunInput, RunOptions, RunResult } from '../options.js';
import { RunError } from '../run-error.js';
import { Frame } from './frame.js';
import { limitsFor, RUN_KEYS, withSettings } from './limits.js';
import { LocalRun } from './local-run.js';
import { inputMessagesOf, readConversation, readInput } from './read-conversation.js';
import { RunState } from './run-state.js';
import type { StepContext } from './steps.js';
import { earlierRunsOf, subAgentAnswer, subAgentFailure, suspensionOf } from './sub-agent.js';
import type { TurnCall } from './turn.js';

/** Saves a run that is part of a conversation. */
export interface ChatKeeper extends CallKeeper {
  /** Receives the run's state before the first step. */
  onStart(state: RunState): void;
}

/** How a run is being used. */
export interface RunMode {
  /** Receives the events of a streamed run, including deltas. */
  readonly stream?: RunObserver | undefined;
  /** False for a sub-agent that can't be resumed after a pause. Defaults to true. */
  readonly canPause?: boolean;
  /** For a sub-agent: the call that it runs for. */
  readonly call?: TurnCall | undefined;
  readonly purpose?: OpenRunExtras['purpose'];
  /** Set if a conversation saves the run. The input is then already sealed (see `sealMessage`). */
  readonly chat?: ChatParts & Pick<OpenRunExtras, 'conversation'> & { readonly keeper: ChatKeeper };
}

/** A run that has started. */
export interface StartedRun {
  readonly result: Promise<RunResult<unknown>>;
  readonly cancellation: Cancellation;
}

/** Returns the function of an `asTool` tool. With `canPause`, the call is suspended when the sub-agent's run pauses. */
export function subAgentFor(
  { agent }: Pick<ToolSpec, 'agent'>,
  call?: TurnCall,
  canPause = false,
): ToolSpec['execute'] {
  return async ({ input }, { signal, context }) => {
    const blueprint = blueprintOf(agent as object);
    const { name } = blueprint.options;
    try {
      const messages = call?.subRun?.messages ?? (input as string);
      const result = await startRun(blueprint, messages, { signal, context }, { canPause, call }).result;
      return result.paused ? suspensionOf(result, call?.subRun) : subAgentAnswer(name, result);
    } catch (error) {
      if (!(error instanceof RunError) || signal.aborted) throw error;
      return subAgentFailure(name, error);
    }
  };
}

/** Returns a function that writes summaries in sub-runs. They use this run's retry settings, and abort with it. */
export function summariserFor({ limits, cancellation }: Pick<StepContext, 'limits' | 'cancellation'>): Summarise {
  return async (agent, input) => {
    const { maxRetries, retryDelayMs, modelTimeoutMs } = limits;
    const blueprint = blueprintFrom({ name: 'summary', ...agent, maxRetries, retryDelayMs, modelTimeoutMs });
    return startRun(blueprint, input, { signal: cancellation.signal }, { purpose: 'summary', canPause: false }).result;
  };
}

/** Returns an observer that calls a handoff receiver's `onEvent` while that agent is active. */
function observerOfReceivers(first: Blueprint): RunObserver | undefined {
  const team = first.team?.();
  if (!team?.members.some(({ own, options }) => own && options.onEvent)) return undefined;
  let top: string | undefined;
  let holder: Blueprint | undefined;
  return (event: RunEvent) => {
    top ??= event.runId;
    if (event.runId === top) holder = team.member(event.agentName);
    const onEvent = holder?.options.onEvent;
    return onEvent === first.options.onEvent ? undefined : onEvent?.(event);
  };
}

/** Returns the tool call that started a run, looking through any `recordRun` that the tool opened in between. */
function callAround({ parentCall, parent }: OpenRun): OpenRun['parentCall'] {
  return parentCall ?? (parent && !parent.frame ? callAround(parent) : undefined);
}

/**
 * Opens a run in the caller's async context, and starts the loop.
 * @throws TypeError or RangeError if the input or an option is invalid. Nothing has started by then.
 */
export function startRun(blueprint: Blueprint, input: RunInput, options: RunOptions, mode: RunMode = {}): StartedRun {
  checkKeys('A run', options, RUN_KEYS, 'strict');
  const limits = limitsFor(blueprint, options);
  const { call, chat, canPause = true } = mode;
  const inputMessages = chat ? (input as Message[]) : inputMessagesOf(input).map(sealMessage);
  const conversation = call
    ? readConversation(inputMessages, call.decisions ?? [])
    : readInput(inputMessages, options.approvals);
  const continues = call?.subRun && earlierRunsOf(call.subRun, (currentRun() as OpenRun).log);
  const { history, context, metadata, onEvent } = options;
  const run = new OpenRun(
    { agentName: blueprint.options.name, history, context, metadata, onEvent },
    {
      sealedInput: inputMessages,
      observers: [mode.stream, blueprint.options.onEvent, observerOfReceivers(blueprint)],
      purpose: mode.purpose,
      continues,
      takesUpCalls: conversation.turn !== undefined,
      conversation: chat?.conversation,
      chat,
    },
  );
  const active = activeIn(run.log, blueprint) as Blueprint;
  describeAgent(run.log, active);
  const parentCall = callAround(run);
  const streamed = mode.stream !== undefined;
  const cancellation = Cancellation.following([options.signal, parentCall?.cancellation?.signal], streamed);
  const frame = new Frame(run, {
    blueprint: active,
    limits: active.own ? withSettings(active.limits, options) : limits,
    streamed,
    canPause,
    approve: options.approve,
  });
  const state = new RunState(run.log, conversation);
  chat?.keeper.onStart(state);
  const summarise = summariserFor({ limits, cancellation });
  const local = new LocalRun({ state, run, first: blueprint, options, frame, cancellation, subAgentFor, summarise });
  const result = run.within(() => local.drive());
  if (parentCall?.cancellation) {
    parentCall.subRunEnds ??= [];
    parentCall.subRunEnds.push(result.catch(() => undefined));
  }
  return { result, cancellation };
}
