import type { RunJson } from '../diagnostics/json/save-record.js';
import { NO_COST } from '../diagnostics/record/cost.js';
import type { CompletionJson, ToolCallJson } from '../diagnostics/record/entries.js';
import { interruptedHead } from '../store/cut-off.js';
import type { RunNews } from './chat-entries.js';

interface GrowingRun extends RunJson {
  readonly chatCompletions: CompletionJson[];
  readonly toolCalls: ToolCallJson[];
  readonly subRuns: GrowingRun[];
}

/** The JSON form of a run's record, put together from its entries. */
export class RecordSoFar {
  /** The top run is first. */
  readonly #runs = new Map<string, GrowingRun>();
  /** The calls that have started and not ended, by sequence. */
  readonly #underWay = new Map<number, ToolCallJson>();
  #nextSequence = 0;

  get json(): RunJson {
    return this.#runs.values().next().value as RunJson;
  }

  add(runs: readonly RunNews[], intents: readonly ToolCallJson[]): void {
    for (const call of intents) {
      this.#underWay.set(call.sequence, call);
      this.#note(call);
    }
    for (const { runId, head, completions, calls, state } of runs) {
      if (head) this.#open(head);
      const run = Object.assign(this.#runs.get(runId) as GrowingRun, state);
      for (const completion of completions) run.chatCompletions.push(completion);
      for (const call of calls) {
        run.toolCalls.push(call);
        this.#underWay.delete(call.sequence);
      }
      for (const entry of [...completions, ...calls]) this.#note(entry);
    }
  }

  /**
   * The final record. Calls that had started and not ended get an unknown outcome.
   * @param time When the run last wrote an entry.
   * @param suspended The sequences of calls that started, and whose sub-agents then paused.
   */
  ended(time: number, suspended: readonly number[] = []): RunJson {
    const lost = [...this.#underWay.values()].filter(({ sequence }) => !suspended.includes(sequence));
    const cutOff = (call: ToolCallJson): ToolCallJson => {
      const completedAt = Math.max(time, call.completedAt);
      return { ...call, endSequence: this.#nextSequence, completedAt, durationMs: completedAt - call.startedAt };
    };
    const close = (run: RunJson): RunJson => ({
      ...run,
      ...(run.status === 'running' && {
        ...interruptedHead(run),
        completedAt: Math.max(time, run.completedAt),
        pendingApprovals: [],
      }),
      toolCalls: [...run.toolCalls, ...lost.filter(({ runId }) => runId === run.runId).map(cutOff)],
      subRuns: run.subRuns.map(close),
    });
    return close(this.json);
  }

  #open(head: NonNullable<RunNews['head']>): void {
    const parts = { chatCompletions: [], pendingCompletion: null, toolCalls: [], subRuns: [], ...NO_COST };
    const run = { ...head, inputMessages: head.inputMessages ?? [], ...parts } as unknown as GrowingRun;
    this.#runs.get(head.parentRunId ?? '')?.subRuns.push(run);
    this.#runs.set(head.runId, run);
  }

  #note({ endSequence }: { readonly endSequence: number }): void {
    this.#nextSequence = Math.max(this.#nextSequence, endSequence);
  }
}
