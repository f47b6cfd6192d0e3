import type { OpenCall } from '../diagnostics/live/open-call.js';
import { isToolCall, partsOf, textOf } from '../diagnostics/record/messages.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf } from '../diagnostics/record/walk-runs.js';
import { RequestComparison } from './requests.js';

/** The fields that match a replayed call to a recorded one. */
type CallIdentity = Pick<ToolCallDiagnostics, 'sequence' | 'id' | 'toolName' | 'rawArguments' | 'callerSequence'>;

/** Failures that come from an agent's own code or limits. A replay can change these, unlike a provider's failure. */
const OWN_FAILURES = new Set(['max_steps', 'budget', 'answer_refused', 'internal']);

/** The entries of a run, or those of them that are left. */
export type Entries = Pick<RunDiagnostics, 'chatCompletions' | 'pendingCompletion' | 'toolCalls' | 'subRuns'>;

/** The text of each message that a run started from. */
export const inputOf = ({ inputMessages }: RunDiagnostics): string[] => inputMessages.map(textOf);

/** Takes the first item that fits out of a set, and among those the first that is preferred. */
function take<T>(items: Set<T>, fits: (item: T) => boolean, preferred: (item: T) => boolean): T | undefined {
  let found: T | undefined;
  for (const item of items) {
    if (!fits(item)) continue;
    const best = preferred(item);
    if (best || !found) found = item;
    if (best) break;
  }
  if (found) items.delete(found);
  return found;
}

/** A recorded run, and how much of it has been replayed. */
export class ReplayProgress {
  readonly recorded: RunDiagnostics;
  /** Something outside the agent ended the record: an abort, a provider's failure, the end of the process. */
  readonly cutShort: boolean;
  /** What has yet to be replayed, in order. */
  readonly completions: ChatCompletionDiagnostics[];
  readonly asked: Set<ToolCallDiagnostics>;
  readonly nested: Set<ToolCallDiagnostics>;
  readonly subRuns: Set<RunDiagnostics>;
  readonly requests = new RequestComparison();
  /** The recorded completion that was replayed last. */
  reply: ChatCompletionDiagnostics | undefined;
  /** The latest reply whose text has been compared. */
  judged: ChatCompletionDiagnostics | undefined;
  /** True if an agent's loop replays the run. Its answer and status are then computed again, not copied. */
  looped = false;
  readonly #matches = new Map<number, ToolCallDiagnostics | undefined>();

  constructor(recorded: RunDiagnostics) {
    const { status, errorType } = recorded;
    this.recorded = recorded;
    this.cutShort =
      status === 'failed' ? !OWN_FAILURES.has(errorType ?? '') : status !== 'succeeded' && status !== 'paused';
    this.completions = completionsOf(recorded);
    this.asked = new Set(recorded.toolCalls.filter((call) => call.callerSequence === undefined));
    this.nested = new Set(recorded.toolCalls.filter((call) => call.callerSequence !== undefined));
    this.subRuns = new Set(recorded.subRuns);
  }

  /** The nested calls and sub-runs that have not been replayed. A call's check may have replayed some already. */
  get undone(): Entries {
    return { chatCompletions: [], pendingCompletion: null, toolCalls: [...this.nested], subRuns: [...this.subRuns] };
  }

  /** Finds the recorded call for a replayed one. Nested calls have no stable id, and may come in any order. */
  match({ sequence, id, toolName, rawArguments, callerSequence }: CallIdentity): ToolCallDiagnostics | undefined {
    if (this.#matches.has(sequence)) return this.#matches.get(sequence);
    const nested = callerSequence !== undefined;
    const caller = nested ? (this.#matches.get(callerSequence)?.sequence ?? Number.NaN) : undefined;
    const found = take(
      nested ? this.nested : this.asked,
      (call) => call.toolName === toolName && call.callerSequence === caller && (nested || call.id === id),
      (call) => call.rawArguments === rawArguments,
    );
    this.#matches.set(sequence, found);
    return found;
  }

  /** Like `match`, for a call that is under way. */
  matchOpen({ sequence, id, toolName, rawArguments, caller }: OpenCall): ToolCallDiagnostics | undefined {
    if (caller) this.matchOpen(caller);
    return this.match({ sequence, id, toolName, rawArguments, callerSequence: caller?.sequence });
  }

  /**
   * Whether the start of this call shows that the latest reply's text was accepted. That is false for a call that an
   * answer check makes. It is also false in the step where `stopWhen` ended the run, because that text is checked later.
   */
  goesOnWith(id: string): boolean {
    if (this.recorded.endedBy && this.completions.length === 0) return false;
    const response = this.reply?.response;
    return response ? partsOf(response).some((part) => isToolCall(part) && part.toolCallId === id) : false;
  }

  /** Whether the run ended with this call waiting for an approval further down. */
  suspended(id: string): boolean {
    const { pendingApprovals, subRuns } = this.recorded;
    const below = subRuns.flatMap((run) => run.pendingApprovals).map(({ approvalId }) => approvalId);
    return pendingApprovals.some(({ toolCallId, approvalId }) => toolCallId === id && below.includes(approvalId));
  }

  /** Finds the recorded sub-run for a replayed one. */
  matchSubRun(replayed: RunDiagnostics): RunDiagnostics | undefined {
    const parent = this.#matches.get(replayed.parentSequence ?? Number.NaN);
    const input = JSON.stringify(inputOf(replayed));
    return take(
      this.subRuns,
      (run) => run.agentName === replayed.agentName && (!parent || run.parentSequence === parent.sequence),
      (run) => JSON.stringify(inputOf(run)) === input,
    );
  }

  /** The calls that a completion asked for, each with its record if it has one. */
  askedBy({ response, sequence }: ChatCompletionDiagnostics): {
    id: string;
    toolName: string;
    input: unknown;
    call: ToolCallDiagnostics | undefined;
  }[] {
    const taken = new Set<ToolCallDiagnostics>();
    return (response ? partsOf(response) : []).filter(isToolCall).map(({ toolCallId: id, toolName, input }) => {
      for (const call of this.asked) {
        if (call.id !== id || call.sequence < sequence || taken.has(call)) continue;
        taken.add(call);
        return { id, toolName, input, call };
      }
      return { id, toolName, input, call: undefined };
    });
  }
}
