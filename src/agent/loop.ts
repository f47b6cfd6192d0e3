// The agent loop. It only decides what happens next: it has no imports, it is passed its effects, and its state is
// plain data. That lets the same code serve `run` and `stream`, resume after a pause, and run as a Temporal workflow.

/**
 * Why a run failed.
 * - `aborted`: its `signal` was aborted, or its stream's reader left early.
 * - `max_steps`: no answer came in `maxSteps` replies, or the model was looping.
 * - `budget`: a budget is spent or can't be enforced, sub-agents exceeded `maxDepth`, or no request fits the
 *   `contextWindow`.
 * - `timeout`: the model did not reply within `modelTimeoutMs`, and no retry is left.
 * - `model_error`: the request to the model failed, and can't be retried or has no retry left.
 * - `answer_refused`: the answer was still refused or unreadable after `maxAnswerRetries` retries.
 * - `internal`: something unexpected threw, such as `prepareStep` or `stopWhen`. See the error's `cause`.
 */
export type RunErrorReason =
  'aborted' | 'max_steps' | 'budget' | 'timeout' | 'model_error' | 'answer_refused' | 'internal';

/**
 * Which limit ended a run. Later releases may add values.
 * - `stuck` (reason `max_steps`): the model kept sending the same invalid call. See `maxRepeatedRefusals`.
 * - `handoffs` (reason `max_steps`): the run exceeded `maxHandoffs`.
 * - `context_window` (reason `budget`): the request could not be shortened to fit the `contextWindow`.
 * - `unknown_cost` (reason `budget`): the run has a cost budget, but its cost can't be calculated.
 */
export type RunErrorDetail = 'stuck' | 'handoffs' | 'context_window' | 'unknown_cost';

/** A reason to end the run, with its explanation. */
export interface Stop {
  readonly reason: RunErrorReason;
  readonly detail?: RunErrorDetail | undefined;
  readonly message: string;
}

/** The stop for an aborted run. */
export const ABORTED: Stop = { reason: 'aborted', message: 'The run was aborted.' };

/** The limits that the loop enforces. See `RunSettings`. */
export interface LoopLimits {
  readonly maxSteps: number;
  readonly maxRetries: number;
  readonly retryDelayMs: number;
  readonly maxAnswerRetries: number;
  readonly toolConcurrency: number;
}

/** A call that the model asked for, identified by its index among the reply's calls. */
export interface PlannedCall {
  readonly index: number;
  /** The call must not overlap any other, for example because it has a check or may need approval. */
  readonly alone: boolean;
}

/** Whether a call has ended, or is waiting for approval. */
export interface CallOutcome {
  readonly call: 'ended' | 'paused';
}

/** The loop's state between two calls of `advance`. */
export interface LoopState {
  /** The replies so far. */
  readonly steps: number;
  /** The failed attempts at the next reply. */
  readonly retries: number;
  /** How many models have failed to give the next reply. */
  readonly fallbacks?: number;
  readonly refusedAnswers: number;
  /** The calls to make before the model is asked again. */
  readonly calls: readonly PlannedCall[];
}

/** How the loop ended. `over` means that `stopWhen` was met. */
export type LoopEnd = { readonly end: 'answered' | 'over' | 'paused' } | ({ readonly end: 'stopped' } & Stop);

/** The outcome of one request to the model. */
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

/** The loop's side effects. They return a model's or a tool's failure as a value, and don't reject for it. */
export interface LoopEffects {
  /** Returns a stop if the next completion or call must not start, such as after an abort or a spent budget. */
  mustStop(next: 'completion' | 'tool-call'): Stop | undefined;
  /** Asks the model, and adds its reply to the conversation. */
  complete(step: number, fallbacks: number): Reply | Promise<Reply>;
  callTool(call: PlannedCall): Promise<CallOutcome>;
  /** Postpones a call until the run resumes. If the call needs approval, it requests that now. */
  holdBack(call: PlannedCall): Promise<unknown>;
  /** Evaluates `stopWhen` after a step's calls have ended. Returns undefined if the run has no conditions. */
  isOver(): Promise<boolean> | undefined;
  /** Decodes and checks the answer. If it is refused, adds feedback for the model and returns the reason. */
  judgeAnswer(): Promise<{ readonly objection?: string | undefined }>;
  /** Resolves after a time, or at once if the run is aborted. */
  sleep(ms: number): Promise<void>;
  /** Like `Math.random`. */
  random(): number;
}

/** The longest that the loop waits before a retry. A provider that asks for more is not retried. */
const MAX_RETRY_DELAY_MS = 60_000;

/** Copies only the fields of a `Stop`. */
export const stopOf = ({ reason, detail, message }: Stop): Stop => ({ reason, message, ...(detail && { detail }) });

const stopped = (stop: Stop): LoopEnd => ({ end: 'stopped', ...stopOf(stop) });

/** Returns the state of a new run. `calls` are those that a paused run left waiting. */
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

/** Advances the run once: makes any waiting calls, and then one attempt at a reply. */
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

/** Calls `advance` until the run ends. */
export async function runLoop(start: LoopState, limits: LoopLimits, effects: LoopEffects): Promise<LoopEnd> {
  let state: LoopState | LoopEnd = start;
  while (!('end' in state)) state = await advance(state, limits, effects);
  return state;
}
