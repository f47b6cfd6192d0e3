import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { currentStandIn } from '../../diagnostics/live/stand-in.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import type { ToolSpec } from '../../tools/spec.js';
import type { Blueprint } from '../blueprint.js';
import {
  ABORTED,
  initialState,
  type LoopEffects,
  type LoopEnd,
  type PlannedCall,
  type Reply,
  runLoop,
  type Stop,
} from '../loop.js';
import type { ModelSettings } from '../model/language-model.js';
import { ModelCaller, type ModelStandIn, type StepAnswerer } from '../model/model-caller.js';
import type { RunResult } from '../options.js';
import { RunError } from '../run-error.js';
import { holdBack, makeCall, stopCalls } from './call-steps.js';
import type { Frame } from './frame.js';
import type { RunLimits } from './limits.js';
import { Requests, type Step } from './requests.js';
import type { Change, RunState } from './run-state.js';
import { complete, judgeAnswer, planCalls, prepareStep, resultOf, type StepContext, stopFor } from './steps.js';
import type { TurnCall } from './turn.js';

/** What a run is made from. */
export interface RunParts extends Omit<StepContext, 'commit'> {
  readonly settings: ModelSettings | undefined;
  /** The function for a call whose sub-agent may pause, or has. */
  subAgentFor(spec: ToolSpec, call: TurnCall, canPause: boolean): ToolSpec['execute'];
}

/** One run of an agent in this process: the loop's effects, with each step's changes applied in memory. */
export class LocalRun implements LoopEffects, StepContext {
  readonly state: RunState;
  readonly run: OpenRun;
  readonly blueprint: Blueprint;
  readonly limits: RunLimits;
  readonly frame: Frame;
  readonly cancellation: Cancellation;
  readonly #subAgentFor: RunParts['subAgentFor'];
  readonly #requests: Requests;
  readonly #model: StepAnswerer;
  #step: Step | undefined;

  constructor({ state, run, blueprint, limits, frame, cancellation, settings, subAgentFor }: RunParts) {
    this.state = state;
    this.run = run;
    this.blueprint = blueprint;
    this.limits = limits;
    this.frame = frame;
    this.cancellation = cancellation;
    this.#subAgentFor = subAgentFor;
    this.#requests = new Requests(blueprint, run, settings);
    this.#model = currentStandIn<ModelStandIn>()?.answererFor(run) ?? new ModelCaller(run, frame.streamed);
  }

  /** Takes the run to its end. Rejects with a `RunError`. */
  async drive(): Promise<RunResult<unknown>> {
    const { state, run, cancellation } = this;
    let end: LoopEnd;
    try {
      // The calls that an earlier run left waiting get the tools that `prepareStep` offers now.
      const toolbox = state.turn && (await prepareStep(this, this.#requests, 0)).toolbox;
      end = await runLoop(initialState(toolbox ? planCalls(state.turn?.calls ?? [], toolbox) : []), this.limits, this);
    } catch (error) {
      state.apply({ type: 'cause', value: error });
      end = { end: 'stopped', ...stopFor(error, cancellation) };
    }
    const stop = end.end === 'stopped' ? end : end.end === 'paused' && cancellation.aborted ? ABORTED : undefined;
    if (stop) {
      this.commit(stop, stopCalls(run, state.turn?.calls.entries() ?? [], stop.message, this.#requests.toolbox));
      if (stop.reason === 'aborted') state.apply({ type: 'cause', value: cancellation.reason });
      run.recordFailure(stop.message, stop.reason);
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
    return this.cancellation.aborted ? ABORTED : this.frame.forbids(next);
  }

  complete(step: number, retries: number): Promise<Reply> {
    if (retries > 0 && this.#step) return this.#attempt(this.#step);
    return this.blueprint.options.prepareStep
      ? prepareStep(this, this.#requests, step).then((prepared) => this.#attempt(prepared))
      : this.#attempt(this.#requests.next(this.state.messages));
  }

  #attempt(step: Step): Promise<Reply> {
    this.#step = step;
    return complete(this, this.#model, step);
  }

  callTool({ index }: PlannedCall): Promise<'ended' | 'paused'> {
    const { toolbox } = this.#requests;
    const call = this.state.callAt(index);
    const spec = toolbox.find(call.toolName);
    // A conversation can always resume a pause, so there a sub-agent needs no permission to.
    const canPause = (spec?.canPause ?? Boolean(spec?.agent && this.run.keeper)) && this.frame.canPause;
    const how = spec && (canPause || call.subRun) ? { execute: this.#subAgentFor(spec, call, canPause) } : undefined;
    return makeCall(this, toolbox, index, how).then((outcome) => outcome.call);
  }

  holdBack(call: PlannedCall): Promise<unknown> {
    // A sub-agent that has started was running beside the call that waits, and goes on without it.
    return this.state.callAt(call.index).subRun
      ? this.callTool(call)
      : holdBack(this, this.#requests.toolbox, call.index);
  }

  async judgeAnswer(): Promise<string | undefined> {
    return (await judgeAnswer(this)).objection;
  }

  sleep(ms: number): Promise<void> {
    return this.cancellation.sleep(ms);
  }

  random(): number {
    return Math.random();
  }
}
