import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import type { ToolSpec } from '../../tools/spec.js';
import type { Eventually } from '../../values/eventually.js';
import { activeIn, type Blueprint, describeAgent } from '../blueprint.js';
import type { Summarise } from '../context/summary.js';
import {
  ABORTED,
  type CallOutcome,
  initialState,
  type LoopEffects,
  type LoopEnd,
  type PlannedCall,
  type Reply,
  runLoop,
  type Stop,
} from '../loop.js';
import { ModelCaller, type ModelStandIn, type StepAnswerer } from '../model/model-caller.js';
import type { RunResult, RunSettings } from '../options.js';
import { RunError } from '../run-error.js';
import type { Toolbox } from '../toolbox.js';
import { holdBack, makeCall, stopCalls } from './call-steps.js';
import type { Frame } from './frame.js';
import { type RunLimits, withSettings } from './limits.js';
import { Requests, type Step } from './requests.js';
import type { Change, RunState } from './run-state.js';
import {
  complete,
  judgeAnswer,
  planCalls,
  prepareResumed,
  prepareStep,
  resultOf,
  type StepContext,
  stopFor,
} from './steps.js';
import { askStopWhen, conditionsFor, interruptedAfterCalls } from './stop-when.js';
import type { TurnCall } from './turn.js';

/** What a run is made from. */
export interface RunParts extends Omit<StepContext, 'commit' | 'blueprint' | 'limits'> {
  /** The agent that was run. */
  readonly first: Blueprint;
  readonly options: RunSettings;
  /** Returns the function for a call whose sub-agent can pause, or is paused. */
  subAgentFor(spec: ToolSpec, call: TurnCall, canPause: boolean): ToolSpec['execute'];
}

/** One run of an agent in this process: the loop's effects, with each step's changes applied in memory. */
export class LocalRun implements LoopEffects, StepContext {
  readonly state: RunState;
  readonly run: OpenRun;
  limits: RunLimits;
  readonly frame: Frame;
  readonly cancellation: Cancellation;
  readonly summarise: Summarise;
  readonly #parts: RunParts;
  #requests: Requests;
  /** The tools that the latest request offered. */
  #toolbox: Toolbox;
  readonly #model: StepAnswerer;
  /** The latest step that was prepared. Each attempt at its reply starts from it. */
  #step: Step | undefined;
  #stepIndex = -1;

  constructor(parts: RunParts) {
    const { state, run, frame, cancellation } = parts;
    this.state = state;
    this.run = run;
    this.limits = frame.limits;
    this.frame = frame;
    this.cancellation = cancellation;
    this.summarise = parts.summarise;
    this.#parts = parts;
    this.#requests = new Requests(frame.blueprint, run, parts.options.settings);
    this.#toolbox = frame.blueprint.toolbox;
    this.#model = currentStandIn<ModelStandIn>()?.answererFor(run) ?? new ModelCaller(run, frame.streamed);
  }

  get blueprint(): Blueprint {
    return this.frame.blueprint;
  }

  /** Runs the loop to its end. Rejects with a `RunError` if the run fails. */
  async drive(): Promise<RunResult<unknown>> {
    const { state, run, cancellation } = this;
    let end: LoopEnd;
    try {
      if (state.turn) this.#toolbox = (await prepareResumed(this, this.#requests)).toolbox;
      const interrupted = state.turn ? undefined : interruptedAfterCalls(this);
      const calls = planCalls(state.turn?.calls ?? [], this.#toolbox, this.blueprint);
      const over = interrupted && (await this.isOver(interrupted));
      end = over ? { end: 'over' } : await runLoop(initialState(calls), this.limits, this);
    } catch (error) {
      state.apply({ type: 'cause', value: error });
      end = { end: 'stopped', ...stopFor(error, cancellation) };
    }
    const stop = end.end === 'stopped' ? end : end.end === 'paused' && cancellation.aborted ? ABORTED : undefined;
    if (stop) {
      this.commit(stop, stopCalls(run, state.turn?.calls.entries() ?? [], stop.message, this.#toolbox));
      if (stop.reason === 'aborted') state.apply({ type: 'cause', value: cancellation.reason });
      run.recordFailure(stop.message, stop.reason, stop.detail);
    }
    cancellation.dispose();
    const result = resultOf(state, run.end());
    if (result instanceof RunError) throw result;
    return result;
  }

  commit<Outcome>(outcome: Outcome, changes: readonly Change[]): Outcome {
    for (const change of changes) this.state.apply(change);
    return outcome;
  }

  mustStop(next: 'completion' | 'tool-call'): Stop | undefined {
    this.#takeOver();
    return this.cancellation.aborted ? ABORTED : this.frame.forbids(next);
  }

  isOver(diagnostics?: RunDiagnostics): Promise<boolean> | undefined {
    this.#takeOver();
    if (!conditionsFor(this) || this.cancellation.aborted) return undefined;
    return askStopWhen(this, diagnostics).then(({ met }) => met);
  }

  /** After a handoff, switches to the receiver's blueprint, limits and requests. */
  #takeOver(): void {
    const { activeAgent } = this.run.log.state;
    if (activeAgent === undefined || activeAgent === this.blueprint.options.name) return;
    const { first, options } = this.#parts;
    const blueprint = activeIn(this.run.log, first) as Blueprint;
    this.frame.blueprint = blueprint;
    this.limits = withSettings(blueprint.limits, options);
    this.#requests = new Requests(blueprint, this.run, options.settings);
    describeAgent(this.run.log, blueprint);
  }

  complete(index: number, fallbacks: number): Eventually<Reply> {
    if (index === this.#stepIndex) return this.#attempt(this.#step as Step, fallbacks);
    this.#stepIndex = index;
    return this.blueprint.options.prepareStep
      ? prepareStep(this, this.#requests, index).then((step) => this.#attempt(step, fallbacks))
      : this.#attempt(this.#requests.next(this.state.messages), fallbacks);
  }

  #attempt(step: Step, fallbacks: number): Eventually<Reply> {
    this.#step = step;
    return complete(this, { model: this.#model, step, fallbacks, announce: this.#announce });
  }

  readonly #announce = ({ toolbox }: Step): undefined => {
    this.#toolbox = toolbox;
  };

  callTool({ index }: PlannedCall): Promise<CallOutcome> {
    const toolbox = this.#toolbox;
    const call = this.state.callAt(index);
    const spec = toolbox.find(call.toolName);
    // A conversation can always resume a paused run, so `canPause` defaults to true there.
    const canPause = (spec?.canPause ?? Boolean(spec?.agent && this.run.keeper)) && this.frame.canPause;
    const how =
      spec && (canPause || call.subRun) ? { execute: this.#parts.subAgentFor(spec, call, canPause) } : undefined;
    return makeCall(this, toolbox, index, how);
  }

  holdBack(call: PlannedCall): Promise<unknown> {
    // A sub-agent that had already started was running in parallel with the waiting call, so it continues.
    return this.state.callAt(call.index).subRun ? this.callTool(call) : holdBack(this, this.#toolbox, call.index);
  }

  judgeAnswer(): Promise<{ objection?: string }> {
    return judgeAnswer(this);
  }

  sleep(ms: number): Promise<void> {
    return this.cancellation.sleep(ms);
  }

  random(): number {
    return Math.random();
  }
}
