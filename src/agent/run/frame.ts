import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { type Approver, type Ask, asking } from '../../tools/call/approval.js';
import type { Stop } from '../loop.js';
import { overBudget } from './budget.js';
import type { RunLimits } from './limits.js';

const CANT_PAUSE = "a sub-agent can't pause. The agent above it has to make this call itself.";

/** How a run is set up. */
export interface FrameSettings {
  readonly limits: RunLimits;
  readonly approve: Approver | undefined;
  readonly streamed?: boolean;
  /** Whether anyone could resume it after a pause. If not, a call that would wait is denied. */
  readonly canPause: boolean;
}

/** What an agent's run hands down to the agents that run inside it, however they were started. */
export class Frame {
  readonly streamed: boolean;
  readonly approve: Approver | undefined;
  readonly canPause: boolean;
  /** Whether a reply has come with no usage, here or below. */
  unmetered = false;
  readonly #run: OpenRun;
  readonly #limits: RunLimits;
  readonly #above: Frame | undefined;

  constructor(run: OpenRun, { limits, approve, streamed, canPause }: FrameSettings) {
    let above: Frame | undefined;
    for (let outer = run.parent; outer && !above; outer = outer.parent) above = outer.frame as Frame | undefined;
    this.#run = run;
    this.#limits = limits;
    this.#above = above;
    this.streamed = streamed || (above?.streamed ?? false);
    this.approve = approve ?? above?.approve;
    this.canPause = canPause;
    run.frame = this;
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

  /** Why this run's limits, or those of a run above it, forbid the next call of a run at `depth`. */
  forbids(next: 'completion' | 'tool-call', depth: number = this.#run.depth): Stop | undefined {
    const run = this.#run;
    const { budget, maxDepth } = this.#limits;
    if (depth - run.depth > maxDepth) {
      return {
        reason: 'budget',
        message: `Sub-agents may go ${maxDepth} level(s) deep, and no further. See maxDepth.`,
      };
    }
    const stop =
      budget &&
      overBudget(
        budget,
        { tokens: run.log.totalTokens.totalTokens, toolCalls: run.callsStarted, unmetered: this.unmetered },
        next,
      );
    return stop ?? this.#above?.forbids(next, depth);
  }
}
