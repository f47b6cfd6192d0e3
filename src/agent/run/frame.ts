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
  /** The run's own, which comes before the agent's. */
  readonly approve?: Approver | undefined;
  readonly streamed?: boolean;
  /** Whether anyone could resume it after a pause. If not, a call that would wait is denied. */
  readonly canPause: boolean;
}

/** What an agent's run hands down to the agents that run inside it, however they were started. */
export class Frame {
  readonly streamed: boolean;
  readonly canPause: boolean;
  readonly limits: RunLimits;
  /** The agent that has the conversation. */
  blueprint: Blueprint;
  /** What the model can read of results that were shortened. */
  readable: Readable | undefined;
  /** Whether a reply has come with no usage, here or below. */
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

  /** Whether a cost budget holds, here or above. */
  get limitsCost(): boolean {
    return (this.limits.budget?.cost ?? this.blueprint.own?.budget?.cost) !== undefined || !!this.#above?.limitsCost;
  }

  /** How its calls ask for approval. */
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

  /** Why this run's limits, or those of a run above it, forbid its next completion or call. */
  forbids(next: 'completion' | 'tool-call'): Stop | undefined {
    const { log, depth } = this.#run;
    const { maxRepeatedRefusals, maxHandoffs } = this.limits;
    // A summary is no level of sub-agents.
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
    // An agent that was handed the conversation holds the whole run to its budget too.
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
