import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { type Approver, type Ask, asking } from '../../tools/call/approval.js';
import type { Blueprint } from '../blueprint.js';
import type { Readable } from '../context/read-result.js';
import type { Stop } from '../loop.js';
import { loopIn } from '../team.js';
import { overBudget } from './budget.js';
import { overCost } from './cost-budget.js';
import type { RunLimits } from './limits.js';
import { stuckIn } from './stuck.js';

const CANT_PAUSE = "a sub-agent can't pause. The agent above it has to make this call itself.";

/** How a run is set up. */
export interface FrameSettings {
  /** The agent that has the conversation. */
  readonly blueprint: Blueprint;
  readonly limits: RunLimits;
  /** The run's `approve` option, which overrides the agent's. */
  readonly approve?: Approver | undefined;
  readonly streamed?: boolean;
  /** Whether the run can be resumed after a pause. If not, a call that would wait for approval is denied. */
  readonly canPause: boolean;
}

/** The settings and limits that a run passes on to every agent that runs inside it, through `asTool` or otherwise. */
export class Frame {
  readonly streamed: boolean;
  readonly canPause: boolean;
  readonly limits: RunLimits;
  /** The agent that has the conversation. */
  blueprint: Blueprint;
  /** The shortened results that the model can read in full. */
  readable: Readable | undefined;
  /** Whether any reply in this run or its sub-agents reported no usage. */
  unmetered = false;
  readonly #run: OpenRun;
  readonly #approve: Approver | undefined;
  readonly #above: Frame | undefined;

  constructor(run: OpenRun, { blueprint, limits, approve, streamed, canPause }: FrameSettings) {
    let above: Frame | undefined;
    for (let outer = run.parent; outer && !above; outer = outer.parent) above = outer.frame as Frame | undefined;
    this.#run = run;
    this.limits = limits;
    this.blueprint = blueprint;
    this.#above = above;
    this.streamed = streamed || (!run.log.head.purpose && (above?.streamed ?? false));
    this.#approve = approve;
    this.canPause = canPause;
    run.frame = this;
    if (limits.prices) run.log.setting.prices = limits.prices;
  }

  get approve(): Approver | undefined {
    return this.#approve ?? this.blueprint.options.approve ?? this.#above?.approve;
  }

  /** Whether this run or any enclosing run has a cost budget. */
  get limitsCost(): boolean {
    return (this.limits.budget?.cost ?? this.blueprint.own?.budget?.cost) !== undefined || !!this.#above?.limitsCost;
  }

  /** Asks for approval of one of the run's calls. */
  readonly ask: Ask = async (request, call) => {
    const answer = this.approve ? await asking(this.approve)(request, call) : 'pause';
    return answer === 'pause' && !this.canPause
      ? { approvalId: request.approvalId, approved: false, reason: CANT_PAUSE }
      : answer;
  };

  /** Notes that a reply came with no usage. */
  markUnmetered(): void {
    this.unmetered = true;
    this.#above?.markUnmetered();
  }

  /** Returns a stop if a limit of this run or an enclosing run forbids the next completion or call. */
  forbids(next: 'completion' | 'tool-call'): Stop | undefined {
    const { log, depth } = this.#run;
    const { maxRepeatedRefusals, maxHandoffs } = this.limits;
    // A summary's run does not count towards `maxDepth`.
    const stop = this.#spent(next, log.head.purpose ? depth - 1 : depth);
    if (stop || next === 'tool-call' || log.calls.at(-1)?.value.succeeded !== false) return stop;
    return stuckIn(log, maxRepeatedRefusals) ?? loopIn(log, maxHandoffs, this.blueprint.toolbox);
  }

  #spent(next: 'completion' | 'tool-call', depth: number): Stop | undefined {
    const { budget, maxDepth } = this.limits;
    if (depth - this.#run.depth > maxDepth) {
      return {
        reason: 'budget',
        message: `Sub-agents may go ${maxDepth} level(s) deep, and no further. See maxDepth.`,
      };
    }
    // After a handoff, the receiver's own budget also applies to the whole run.
    const stop = this.#over(budget, next) ?? this.#over(this.blueprint.own?.budget, next);
    return stop || !this.#above ? stop : this.#above.#spent(next, depth);
  }

  #over(budget: RunLimits['budget'], next: 'completion' | 'tool-call'): Stop | undefined {
    if (!budget) return undefined;
    const { log, callsStarted } = this.#run;
    const stop = overBudget(
      budget,
      { tokens: log.totalTokens.totalTokens, toolCalls: callsStarted, unmetered: this.unmetered },
      next,
    );
    return stop ?? (budget.cost === undefined ? undefined : overCost(budget.cost, log));
  }
}
