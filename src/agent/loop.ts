// The one loop. It decides what happens next and does nothing itself: it imports nothing, it is given its effects, and
// its state is plain data. So the same code serves `run` and `stream`, goes on after a pause, and runs as a workflow.

/** Why a run ended without an answer. */
export type RunErrorReason =
  'aborted' | 'max_steps' | 'budget' | 'timeout' | 'model_error' | 'answer_refused' | 'internal';

/**
 * More on why a run ended. With `max_steps`: the model was `stuck` on one invalid call, or there were too many `handoffs`.
 * With `budget`: no request could be kept under the `context_window`, or a cost budget met an `unknown_cost`.
 * Later releases may add more.
 */
export type RunErrorDetail = 'stuck' | 'handoffs' | 'context_window' | 'unknown_cost';

/** A reason to end the run, with its explanation. */
export interface Stop {
  readonly reason: RunErrorReason;
  readonly detail?: RunErrorDetail | undefined;
  readonly message: string;
}

/** How a run stops when it is aborted. */
export const ABORTED: Stop = { reason: 'aborted', message: 'The run was aborted.' };

/** How far the loop may go. */
export interface LoopLimits {
  readonly maxSteps: number;
  readonly maxRetries: number;
  readonly retryDelayMs: number;
  readonly maxAnswerRetries: number;
  readonly toolConcurrency: number;
}

/** A call that the model asked for, by its place in the turn. */
export interface PlannedCall {
  readonly index: number;
  /** It has a check or may need approval, so it runs alone: after every earlier call, and before every later one. */
  readonly alone: boolean;
}

/** How far a call has come. */
export interface CallOutcome {
  readonly call: 'ended' | 'paused';
}

/** Where the loop stands between two moves. */
export interface LoopState {
  /** The replies so far. */
  readonly steps: number;
  /** The failed attempts at the next reply. */
  readonly retries: number;
  /** How many models have been given up on for the next reply. */
  readonly fallbacks?: number;
  readonly refusedAnswers: number;
  /** The calls to make before the model is asked again. */
  readonly calls: readonly PlannedCall[];
}

/** How the loop ended. `over`: by its `stopWhen`. */
export type LoopEnd = { readonly end: 'answered' | 'over' | 'paused' } | ({ readonly end: 'stopped' } & Stop);

/** What came of asking the model. */
export type Reply =
  | { readonly type: 'calls'; readonly calls: readonly PlannedCall[] }
  | { readonly type: 'answer' }
  /** The request was too large, and the next will be shorter. */
  | { readonly type: 'again' }
  | ({
      readonly type: 'error';
      readonly retryable: boolean;
      readonly retryAfterMs?: number | undefined;
      /** There is another model to try. */
      readonly canFallBack?: boolean;
    } & Stop);

/** All that the loop does to the world. A fault of the model or of a tool is a value here, never a rejection. */
export interface LoopEffects {
  /** Why the next call must not start, if the run was aborted or its budget is spent. */
  mustStop(next: 'completion' | 'tool-call'): Stop | undefined;
  /** Asks the model, and adds its reply to the conversation. */
  complete(step: number, fallbacks: number): Reply | Promise<Reply>;
  callTool(call: PlannedCall): Promise<CallOutcome>;
  /** Keeps a call for after the pause, asking now for any approval that it needs. */
  holdBack(call: PlannedCall): Promise<unknown>;
  /** Whether the run's `stopWhen` ends it, now that a step's calls have ended. Nothing, if there is none to ask. */
  isOver(): Promise<boolean> | undefined;
  /** Decodes and checks the answer. If it does not stand, tells the model so and gives the reason. */
  judgeAnswer(): Promise<{ readonly objection?: string | undefined }>;
  /** Resolves after a time, or at once if the run is aborted. */
  sleep(ms: number): Promise<void>;
  /** From 0 up to 1. */
  random(): number;
}

/** The longest that the loop waits before a retry. A provider that asks for more is not retried. */
const MAX_RETRY_DELAY_MS = 60_000;

/** A stop, without whatever else came with it. */
export const stopOf = ({ reason, detail, message }: Stop): Stop => ({ reason, message, ...(detail && { detail }) });

const stopped = (stop: Stop): LoopEnd => ({ end: 'stopped', ...stopOf(stop) });

/** The state of a run that starts, with the calls that an earlier run left waiting. */
export function initialState(calls: readonly PlannedCall[]): LoopState {
  return { steps: 0, retries: 0, refusedAnswers: 0, calls };
}

async function makeCalls(
  calls: readonly PlannedCall[],
  limits: LoopLimits,
  effects: LoopEffects,
): Promise<LoopEnd | undefined> {
  const running = new Set<Promise<unknown>>();
  let stop: Stop | undefined;
  let paused = false;
  try {
    for (const call of calls) {
      const alone = call.alone || limits.toolConcurrency === 1;
      while (running.size >= (alone || paused ? 1 : limits.toolConcurrency)) await Promise.race(running);
      if (paused) {
        await effects.holdBack(call);
        continue;
      }
      stop = effects.mustStop('tool-call');
      if (stop) break;
      if (!alone) {
        const started: Promise<unknown> = effects.callTool(call).then((outcome) => {
          paused ||= outcome.call === 'paused';
          running.delete(started);
        });
        running.add(started);
      } else paused = (await effects.callTool(call)).call === 'paused';
    }
    if (running.size > 0) await Promise.all(running);
  } catch (error) {
    // A call that outlived the run would be recorded as never made, and would then reject with no handler.
    await Promise.allSettled(running);
    throw error;
  }
  return stop ? stopped(stop) : paused ? { end: 'paused' } : undefined;
}

/** Makes one move: the waiting calls if there are any, and then one attempt at a reply. */
export async function advance(
  state: LoopState,
  limits: LoopLimits,
  effects: LoopEffects,
): Promise<LoopState | LoopEnd> {
  const { steps, retries, fallbacks = 0, refusedAnswers } = state;
  if (state.calls.length > 0) {
    const end = await makeCalls(state.calls, limits, effects);
    if (end) return end;
    const over = effects.isOver();
    if (over && (await over)) return { end: 'over' };
  }

  const stop = effects.mustStop('completion');
  if (stop) return stopped(stop);
  if (steps >= limits.maxSteps) {
    return stopped({
      reason: 'max_steps',
      message: `The model gave no answer in ${steps} steps. Raise maxSteps to allow more.`,
    });
  }

  const reply = await effects.complete(steps, fallbacks);
  if (reply.type === 'calls') return { steps: steps + 1, retries: 0, refusedAnswers, calls: reply.calls };

  if (reply.type === 'again') return { ...state, calls: [] };

  if (reply.type === 'error') {
    const backoff = Math.min(limits.retryDelayMs * 2 ** retries, MAX_RETRY_DELAY_MS) * (1 - effects.random() / 4);
    const delay = reply.retryAfterMs ?? backoff;
    if (!reply.retryable || retries >= limits.maxRetries || delay > MAX_RETRY_DELAY_MS)
      return reply.canFallBack ? { ...state, retries: 0, fallbacks: fallbacks + 1, calls: [] } : stopped(reply);
    await effects.sleep(delay);
    return { ...state, retries: retries + 1, calls: [] };
  }

  const { objection } = await effects.judgeAnswer();
  if (objection === undefined) return { end: 'answered' };
  if (refusedAnswers < limits.maxAnswerRetries)
    return { steps: steps + 1, retries: 0, refusedAnswers: refusedAnswers + 1, calls: [] };
  return stopped({
    reason: 'answer_refused',
    message: `The answer was refused ${refusedAnswers + 1} time(s). ${objection}`,
  });
}

/** Moves until the run ends. */
export async function runLoop(start: LoopState, limits: LoopLimits, effects: LoopEffects): Promise<LoopEnd> {
  let state: LoopState | LoopEnd = start;
  while (!('end' in state)) state = await advance(state, limits, effects);
  return state;
}
