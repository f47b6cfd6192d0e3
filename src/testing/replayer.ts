import type { RunErrorReason } from '../agent/loop.js';
import type { ModelStandIn, StepAnswerer } from '../agent/model/model-caller.js';
import type { RunEvent } from '../diagnostics/live/events.js';
import type { CallEnd, OpenCall } from '../diagnostics/live/open-call.js';
import type { CompletionGuard, OpenRun } from '../diagnostics/live/open-run.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { Arguments, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { REDACTION_MARK } from '../diagnostics/record/types.js';
import type { Asked } from '../tools/call/approval.js';
import type { CallStandIn, ReplayedCall } from '../tools/call/call-request.js';
import { refused } from '../tools/call/endings.js';
import type { ToolSpec } from '../tools/spec.js';
import { copyWork, STOPPED } from './copy-record.js';
import {
  compareAdmission,
  compareCalls,
  compareValues,
  decisionOf,
  differenceAt,
  type Mismatch,
  outcomeOf,
  type ReplayDifference,
  type Tidy,
} from './differences.js';
import { nextReply, noReply } from './recorded-replies.js';
import { inputOf, ReplayProgress } from './replay-progress.js';

/** The replay's options, in the form that `Replayer` uses. */
export interface ReplayRules {
  readonly comparesRequests: boolean;
  stubs(spec: ToolSpec, args: Arguments | undefined): boolean;
  /** @param toolName Null for an input or a request. */
  tidyFor(toolName: string | null): Tidy | undefined;
  ignores(difference: ReplayDifference): boolean;
}

type Place = { readonly toolName?: string; readonly sequence?: number };

const NOT_ON_RECORD = 'The record ends here.';

const statusOf = ({ status, errorType }: RunDiagnostics): string => (errorType ? `${status} (${errorType})` : status);

/** Compares a replay with the record as it runs, and supplies the recorded model replies and approval decisions. */
export class Replayer implements CallStandIn, ModelStandIn, CompletionGuard {
  readonly #recorded: RunDiagnostics;
  readonly #rules: ReplayRules;
  readonly #tracks = new Map<string, ReplayProgress>();
  /** The recorded calls whose functions did not run again, so that there is nothing to compare. */
  readonly #copied = new Set<ToolCallDiagnostics>();
  #copying = false;
  #first: ReplayDifference | undefined;
  #thrown: { readonly error: unknown } | undefined;

  constructor(recorded: RunDiagnostics, rules: ReplayRules) {
    this.#recorded = recorded;
    this.#rules = rules;
  }

  get stopped(): boolean {
    return this.#first !== undefined || this.#thrown !== undefined;
  }

  /** The first difference. It rethrows any error from comparing, because the run swallows an observer's errors. */
  verdict(): ReplayDifference | null {
    if (this.#thrown) throw this.#thrown.error;
    return this.#first ?? null;
  }

  /** Receives the events of the replayed run and its sub-agents. */
  readonly observe = (event: RunEvent): void => {
    if (this.#copying) return;
    try {
      const track = this.#tracks.get(event.runId);
      if (event.type === 'run-start') this.#runStarted(event.diagnostics);
      else if (!track) return;
      else if (event.type === 'tool-call-start' && track.goesOnWith(event.id)) this.#compareAnswer(track, undefined);
      else if (event.type === 'tool-call-end') this.#callEnded(track, event.call);
      else if (event.type === 'answer-withdrawn') this.#compareAnswer(track, event.reason);
      else if (event.type === 'run-end') this.#runEnded(track, event.diagnostics);
    } catch (error) {
      this.#thrown ??= { error };
    }
  };

  /** Runs `work`, which copies a part of the record, without comparing what it writes. */
  copying<T>(work: () => T): T {
    this.#copying = true;
    try {
      return work();
    } finally {
      this.#copying = false;
    }
  }

  forbidCompletion(run: OpenRun): never {
    const error = new Error(
      `"${run.log.head.agentName}" would ask a live model. A replay can supply recorded replies only to an Agent. Add the tool that starts it to \`stub\`.`,
    );
    if (!this.stopped) this.#thrown = { error };
    throw error;
  }

  answererFor(run: OpenRun): StepAnswerer {
    const track = this.#tracks.get(run.runId);
    if (track) track.looped = true;
    return {
      call: async (step) => {
        if (track) this.#compareRequest(track, step.request);
        if (!track || this.stopped) return noReply(this.stopped ? STOPPED : NOT_ON_RECORD);
        const reply = nextReply(track, run, step);
        if (reply) return reply;
        const { recorded, cutShort } = track;
        if (cutShort && recorded.errorMessage !== null) {
          return noReply(recorded.errorMessage, recorded.errorType as RunErrorReason, track.reply?.error);
        }
        if (!cutShort) {
          const note = 'The agent would ask the model again, and the record has no more replies.';
          this.#report(track, {}, [{ path: 'status', recorded: statusOf(recorded), replayed: 'running', note }]);
        }
        return noReply(NOT_ON_RECORD);
      },
    };
  }

  countsRepeats(run: OpenRun): boolean {
    return this.#tracks.get(run.runId)?.recorded.toolCalls.some(({ repeats }) => repeats) ?? false;
  }

  needsPrices(run: OpenRun): boolean {
    const track = this.#tracks.get(run.runId);
    return track?.completions.length === 0 && track.recorded.errorDetail === 'unknown_cost';
  }

  forCall(call: OpenCall | undefined, spec: ToolSpec): ReplayedCall {
    const track = call && this.#tracks.get(call.runId);
    if (!call || !track) return { ask: () => undefined, instead: () => refused('stopped', NOT_ON_RECORD) };
    const recorded = track.matchOpen(call);
    if (recorded) call.idempotencyKey = recorded.idempotencyKey;
    // This call's sub-agent paused, so the call was never recorded. Let it run, to replay the sub-agent's recorded run.
    else if (spec.agent && track.suspended(call.id) && !this.#rules.stubs(spec, undefined))
      return { ask: ({ approvalId }) => ({ approvalId, approved: true, reason: null }), instead: () => undefined };
    return {
      ask: ({ approvalId }) => this.#decide(track, recorded, approvalId),
      instead: () => this.#instead(track, call, recorded, spec),
    };
  }

  #decide(track: ReplayProgress, recorded: ToolCallDiagnostics | undefined, approvalId: string): Asked {
    if (recorded?.approval) return { ...recorded.approval, approvalId };
    // A call with no record was still waiting when the run paused or ended.
    if (!recorded || recorded.refusal === 'stopped') return 'pause';
    const wasUnasked = recorded.refusal === 'check' && recorded.check?.asks !== undefined;
    if (wasUnasked || recorded.refusal === 'approval') return undefined;
    this.#report(track, recorded, [{ path: 'approval', recorded: decisionOf(recorded), replayed: 'needed' }]);
    return { approvalId, approved: !this.stopped, reason: null };
  }

  /** Called just before a function runs. Returns the end to use instead, or undefined to let the function run. */
  #instead(
    track: ReplayProgress,
    call: OpenCall,
    recorded: ToolCallDiagnostics | undefined,
    spec: ToolSpec,
  ): CallEnd | undefined {
    const unreached = recorded ? recorded.refusal === 'stopped' : !call.caller;
    if (unreached && (track.cutShort || !track.looped)) return refused('stopped', NOT_ON_RECORD);
    if (!recorded) {
      const waited = track.recorded.pendingApprovals.some(({ toolCallId }) => toolCallId === call.id);
      const mismatch = waited
        ? { path: 'approval', recorded: 'needed', replayed: decisionOf(call) }
        : { path: 'call', recorded: undefined, replayed: call.rawArguments };
      this.#report(track, { toolName: call.toolName }, [mismatch]);
    } else if (recorded.outcome === 'refused') {
      const note = `It was refused because: ${recorded.errorMessage}`;
      this.#report(track, recorded, [{ path: 'outcome', recorded: outcomeOf(recorded), replayed: 'would run', note }]);
    } else this.#report(track, recorded, compareAdmission(recorded, call, this.#rules.tidyFor(call.toolName)));

    // A call that was cut off can't come out the same twice, and may have taken effect already.
    const runs = recorded?.outcome !== 'unknown' && !this.#rules.stubs(spec, call.arguments);
    if (runs && recorded && !spec.agent && REDACTION_MARK.test(recorded.rawArguments)) {
      const note = "Its arguments were redacted in the record, so it can't run again. Add the tool to `stub`.";
      this.#report(track, recorded, [{ path: 'outcome', recorded: outcomeOf(recorded), replayed: 'not run', note }]);
    }
    if (this.stopped) return refused('stopped', STOPPED);
    if (runs) return undefined;
    if (!recorded) return refused('stopped', NOT_ON_RECORD);
    this.#copied.add(recorded);
    return this.copying(() => copyWork(call, track.undone, recorded));
  }

  #runStarted(replayed: RunDiagnostics): void {
    const above = this.#tracks.get(replayed.parentRunId ?? '');
    const recorded = replayed.parentRunId === null ? this.#recorded : above?.matchSubRun(replayed);
    if (!recorded) {
      if (above) this.#report(above, {}, [{ path: 'run', recorded: undefined, replayed: replayed.agentName }]);
      return;
    }
    const track = new ReplayProgress(recorded);
    this.#tracks.set(replayed.runId, track);
    this.#report(track, {}, compareValues('input', inputOf(recorded), inputOf(replayed), this.#rules.tidyFor(null)));
  }

  #compareRequest(track: ReplayProgress, request: readonly Message[]): void {
    const [next] = track.completions;
    if (!next || !this.#rules.comparesRequests) return;
    this.#report(track, next, track.requests.compare(next.requestMessages, request, this.#rules.tidyFor(null)));
  }

  #callEnded(track: ReplayProgress, replayed: ToolCallDiagnostics): void {
    // A provider's own call is copied from the recorded reply, and older records have no entry to compare it with.
    if (replayed.providerExecuted) return;
    const recorded = track.match(replayed);
    if (recorded) track.requests.callEnded(recorded, replayed);
    if (recorded && this.#copied.has(recorded)) return;
    if (!recorded) {
      if (replayed.refusal === 'stopped' || (track.cutShort && replayed.callerSequence === undefined)) return;
      const note = replayed.errorMessage;
      this.#report(track, { toolName: replayed.toolName }, [
        { path: 'call', recorded: undefined, replayed: replayed.rawArguments, note },
      ]);
    } else if (recorded.refusal !== 'stopped' || replayed.outcome !== 'refused') {
      this.#report(track, recorded, compareCalls(recorded, replayed, this.#rules.tidyFor(replayed.toolName)));
      this.#reportMissing(track, recorded.sequence);
    }
  }

  /** Reports nested calls and sub-runs that the record has and the replay lacks. A null `caller` means the run's hooks. */
  #reportMissing(track: ReplayProgress, caller: number | null): void {
    for (const call of track.nested) {
      if (call.callerSequence !== caller) continue;
      this.#report(track, call, [{ path: 'call', recorded: call.rawArguments, replayed: undefined }]);
    }
    for (const run of track.subRuns) {
      if (run.parentSequence !== caller) continue;
      this.#report(track, { sequence: caller ?? undefined }, [
        { path: 'run', recorded: run.agentName, replayed: undefined },
      ]);
    }
  }

  /**
   * Compares whether the latest reply's text was accepted or refused. It does so once for each reply.
   * @param reason Why today's agent refused it, if it did.
   */
  #compareAnswer(track: ReplayProgress, reason: string | undefined): void {
    const { reply, recorded } = track;
    if (!reply || track.judged === reply) return;
    track.judged = reply;
    const was = recorded.refusedAnswers.find(({ sequence }) => sequence === reply.sequence)?.reason;
    if ((was === undefined) === (reason === undefined)) return;
    const [before, now] = [was, reason].map((why) => (why === undefined ? 'accepted' : 'refused'));
    this.#report(track, reply, [{ path: 'answer', recorded: before, replayed: now, note: reason ?? was }]);
  }

  #runEnded(track: ReplayProgress, replayed: RunDiagnostics): void {
    if (!track.looped) return;
    if (replayed.status === 'succeeded') this.#compareAnswer(track, undefined);
    const [left] = track.completions;
    const [was, is] = [statusOf(track.recorded), statusOf(replayed)];
    if (left || (was !== is && (!track.cutShort || replayed.errorType === 'internal'))) {
      const now = was === is ? `${is}, sooner` : is;
      this.#report(track, left ?? {}, [{ path: 'status', recorded: was, replayed: now, note: replayed.errorMessage }]);
    }
    if (!track.cutShort) this.#reportMissing(track, null);
  }

  #report(track: ReplayProgress, { toolName, sequence }: Place, mismatches: Iterable<Mismatch>): void {
    if (this.stopped) return;
    const place = { agentName: track.recorded.agentName, toolName: toolName ?? null, sequence: sequence ?? null };
    try {
      for (const mismatch of mismatches) {
        const difference = differenceAt(place, mismatch);
        if (this.#rules.ignores(difference)) continue;
        this.#first = difference;
        return;
      }
    } catch (error) {
      this.#thrown = { error };
    }
  }
}
