import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import { type Message, textOf } from '../../diagnostics/record/messages.js';
import type { Approver } from '../../tools/call/approval.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { copyJson } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import type { Blueprint } from '../blueprint.js';
import type { LoopEffects, LoopEnd, PlannedCall, Reply, Stop } from '../loop.js';
import { ModelCaller, type ModelStandIn, type StepAnswerer } from '../model/model-caller.js';
import type { RunOptions, RunResult } from '../options.js';
import { RunError } from '../run-error.js';
import { type Answer, judge, sendBack } from './answer.js';
import { type CallSetting, holdBack, makeCall, planCalls, stopCalls } from './call-steps.js';
import type { Frame } from './frame.js';
import type { RunLimits } from './limits.js';
import type { Conversation } from './read-conversation.js';
import { type Step, Steps } from './requests.js';
import { messagesOfTurn, type Turn, type TurnCall } from './turn.js';

/** What a run is made from. */
export interface RunParts {
  readonly blueprint: Blueprint;
  readonly options: RunOptions;
  readonly limits: RunLimits;
  readonly run: OpenRun;
  readonly frame: Frame;
  readonly cancellation: Cancellation;
  readonly conversation: Conversation;
  readonly approve: Approver;
}

/** One run of an agent in this process: the loop's effects, and the conversation that they add to. */
export class AgentRun implements LoopEffects {
  readonly #parts: RunParts;
  readonly #steps: Steps;
  readonly #model: StepAnswerer;
  readonly #messages: Message[];
  #turn: Turn | undefined;
  #step: Step | undefined;
  #answer: Answer | undefined;
  #output: unknown;
  /** What lies behind the latest fault, to become the `cause` if the run ends on it. */
  #cause: unknown;

  constructor(parts: RunParts) {
    const { blueprint, run, options, conversation } = parts;
    this.#parts = parts;
    this.#steps = new Steps(blueprint, run, options.settings);
    this.#messages = conversation.messages;
    this.#turn = conversation.turn;
    this.#model = currentStandIn<ModelStandIn>()?.answererFor(run) ?? new ModelCaller(run, parts.frame.streamed);
  }

  /** The calls that an earlier run left waiting. Their tools are those that `prepareStep` offers now. */
  async waitingCalls(): Promise<readonly PlannedCall[]> {
    return this.#turn ? planCalls(this.#turn, (await this.#prepare(0)).toolbox) : [];
  }

  mustStop(next: 'completion' | 'tool-call'): Stop | undefined {
    return this.#aborted() ?? this.#parts.frame.forbids(next);
  }

  async complete(step: number, retries: number): Promise<Reply> {
    const { blueprint, limits, frame, cancellation } = this.#parts;
    if (retries === 0 || !this.#step) {
      this.#step = blueprint.options.prepareStep ? await this.#prepare(step) : this.#steps.next(this.#messages);
    }
    const reply = await this.#model.call(this.#step, cancellation, limits.modelTimeoutMs);
    if ('error' in reply) {
      const { error, ...fault } = reply;
      const aborted = this.#aborted();
      this.#cause = error;
      return aborted ? { type: 'error', retryable: false, ...aborted } : { type: 'error', ...fault };
    }
    const { message, calls, sequence, cutOff } = reply;
    if (reply.unmetered) frame.markUnmetered();
    if (calls.length > 0) {
      this.#turn = { reply: message, calls };
      return { type: 'calls', calls: planCalls(this.#turn, this.#step.toolbox) };
    }
    // Providers refuse a conversation that holds an empty message.
    if (message.content.length > 0) this.#messages.push(message);
    this.#answer = { sequence, text: textOf(message), cutOff };
    return { type: 'answer' };
  }

  callTool({ index }: PlannedCall): Promise<'ended' | 'paused'> {
    return makeCall(this.#turn?.calls[index] as TurnCall, this.#callSetting());
  }

  holdBack({ index }: PlannedCall): Promise<unknown> {
    return holdBack(this.#turn?.calls[index] as TurnCall, this.#callSetting());
  }

  endTurn(): undefined {
    if (this.#turn) this.#messages.push(...messagesOfTurn(this.#turn));
    this.#turn = undefined;
  }

  async judgeAnswer(): Promise<string | undefined> {
    const { blueprint, run, cancellation } = this.#parts;
    const answer = this.#answer as Answer;
    const judgement = await judge(answer, blueprint, run, cancellation);
    if (judgement.reason === undefined) {
      this.#output = judgement.output;
      run.recordOutput(answer.text);
      return undefined;
    }
    this.#cause = judgement.error;
    this.#messages.push(sendBack(answer, judgement, run));
    return judgement.reason;
  }

  sleep(ms: number): Promise<void> {
    return this.#parts.cancellation.sleep(ms);
  }

  random(): number {
    return Math.random();
  }

  /** How the run ends when something that it did not expect was thrown, such as by a hook. */
  interruptedBy(error: unknown): LoopEnd {
    this.#cause = error;
    return {
      end: 'stopped',
      ...(this.#aborted() ?? { reason: 'internal', message: `The run failed: ${messageOf(error)}` }),
    };
  }

  /** Closes the conversation and the record, and gives the result or the error. */
  close(loopEnd: LoopEnd): RunResult<unknown> | RunError {
    const { run, cancellation } = this.#parts;
    const aborted = loopEnd.end === 'paused' ? this.#aborted() : undefined;
    const stop = loopEnd.end === 'stopped' ? loopEnd : aborted;
    if (stop && this.#turn) stopCalls(this.#turn, run, stop.message);
    if (stop) run.recordFailure(stop.message, stop.reason);
    this.endTurn();
    cancellation.dispose();
    const diagnostics = run.end();
    const messages = copyJson(this.#messages);
    if (stop) {
      const caused = stop.reason !== 'budget' && stop.reason !== 'max_steps';
      const cause = stop.reason === 'aborted' ? cancellation.reason : caused ? this.#cause : undefined;
      return new RunError(stop, { diagnostics, messages, cause });
    }
    const last = run.log.completions.at(-1)?.value;
    const text = last?.response ? textOf(last.response) : '';
    const paused = loopEnd.end === 'paused';
    const { pendingApprovals } = diagnostics;
    const finishReason = last?.finishReason ?? null;
    return {
      text,
      finishReason,
      messages,
      diagnostics,
      pendingApprovals,
      paused,
      output: this.#output,
    } as RunResult<unknown>;
  }

  async #prepare(step: number): Promise<Step> {
    const { blueprint, run, cancellation } = this.#parts;
    const messages = Object.freeze(this.#messages.concat(this.#turn ? messagesOfTurn(this.#turn) : []));
    const info = { step, messages, diagnostics: run.diagnostics, context: run.context };
    const changes = await cancellation.race(blueprint.options.prepareStep?.(info));
    return this.#steps.next(messages, changes ?? undefined);
  }

  #aborted(): Stop | undefined {
    return this.#parts.cancellation.aborted ? { reason: 'aborted', message: 'The run was aborted.' } : undefined;
  }

  #callSetting(): CallSetting {
    const { run, approve, cancellation, limits } = this.#parts;
    return { run, toolbox: this.#steps.toolbox, cancellation, approve, timeoutMs: limits.toolTimeoutMs };
  }
}
