// Goes through a finished record again, step by step, and shows each check what it would have seen at the time.
import { answerIn } from '../agent/model/answer-text.js';
import { checksBesideCalls, type TextCheck } from '../checks/answer-checks.js';
import { findingFor, unsupportedBy, unsupportedIn } from '../checks/claims/require-evidence.js';
import type { CallEnd } from '../diagnostics/live/open-call.js';
import { toolCallEntry } from '../diagnostics/record/entries.js';
import { mapFields, RUN_PROGRESS, RUN_START } from '../diagnostics/record/fields.js';
import { isToolCall, partsOf } from '../diagnostics/record/messages.js';
import { RunLog, type RunProgress } from '../diagnostics/record/run-log.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import type {
  ChatCompletionDiagnostics,
  RefusedAnswer,
  RunDiagnostics,
  ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { completionsOf } from '../diagnostics/record/walk-runs.js';
import { CallContext } from '../tools/call/call-context.js';
import { Cancellation } from '../tools/call/cancellation.js';
import { judged } from '../tools/call/endings.js';
import { readVerdict } from '../tools/call/run-checks.js';
import { isRead } from '../tools/spec.js';
import type { Verdict } from '../tools/tool.js';
import { groupBy } from '../values/group-by.js';
import { shorten } from '../values/shorten.js';
import type { AuditRules } from './rules.js';

/** Something that a check holds against a call, or against what a model said. */
export interface Finding {
  /**
   * `invented_value`: an identifier in a call has no source. `unsupported_claim`: text says that something was done, and
   * the calls don't bear that out. `check`: one of your own checks objected. Later releases may add kinds.
   */
  readonly kind: 'invented_value' | 'unsupported_claim' | 'check';
  /** What is wrong, in a sentence or two. */
  readonly message: string;
  /** The evidence, as the model wrote it: the value, the sentence, or for `check` the arguments or the text. */
  readonly quote: string;
  /** The call that it is about. For a claim, that is the failed call that it passes over, if there is one. */
  readonly toolCallId?: string;
  readonly toolName?: string;
  /** For `invented_value`: its place in the arguments, such as `flights[0].number`. */
  readonly argument?: string;
  /** The model that made the call or wrote the text, if the log names it. */
  readonly model: string | null;
  /** The run, and the sequence of the call or the completion in it. A transcript is one run. */
  readonly runId: string;
  readonly sequence: number;
}

/** What an audit makes of one record. */
export interface Judged {
  readonly findings: Finding[];
  /** The record, with each finding as a note. */
  readonly record: RunDiagnostics;
}

type Entry = ChatCompletionDiagnostics | ToolCallDiagnostics;
type Found = Omit<Finding, 'model' | 'runId' | 'sequence'>;

const MAX_QUOTE = 500;

function reasonOf(returned: unknown): string | undefined {
  const verdict = readVerdict(returned as Verdict<unknown>);
  return verdict && ('correct' in verdict ? verdict.reason : Object.values(verdict)[0]);
}

/** One run of the record, as it is written again. */
class RunJudge {
  readonly log: RunLog;
  readonly #run: RunDiagnostics;
  readonly #rules: AuditRules;
  readonly #findings: Finding[];
  readonly #noted: RefusedAnswer[] = [];
  #model: string | null = null;

  constructor(run: RunDiagnostics, rules: AuditRules, findings: Finding[], above: RunLog | readonly RunDiagnostics[]) {
    const head = mapFields<RunDiagnostics>(run, RUN_START);
    this.log = above instanceof RunLog ? new RunLog(head, above, []) : new RunLog(head, undefined, above);
    this.log.setting.context = rules.context;
    this.#run = run;
    this.#rules = rules;
    this.#findings = findings;
  }

  async judge(): Promise<void> {
    const run = this.#run;
    const ended = new Set<number | null>(run.toolCalls.map(({ sequence }) => sequence));
    const inCalls = groupBy(run.subRuns, ({ parentSequence }) => (ended.has(parentSequence) ? parentSequence : null));
    const startOf = (step: Entry | RunDiagnostics): number =>
      'sequence' in step
        ? step.sequence
        : (step.parentSequence ?? completionsOf(step)[0]?.sequence ?? step.toolCalls[0]?.sequence ?? 0);
    const steps = [...completionsOf(run), ...run.toolCalls, ...(inCalls.get(null) ?? [])];
    for (const step of steps.sort((a, b) => startOf(a) - startOf(b))) {
      if (!('sequence' in step)) await this.#below(step);
      else if ('toolName' in step) await this.#call(step, inCalls.get(step.sequence) ?? []);
      else await this.#completion(step);
    }
    if (!run.pendingCompletion) this.log.settleCompletion();
    const notedAnswers = Object.freeze([...(run.notedAnswers ?? []), ...this.#noted]);
    this.log.change({ ...mapFields<RunProgress>(run, RUN_PROGRESS), ...(notedAnswers.length > 0 && { notedAnswers }) });
  }

  get #now(): RunDiagnostics {
    return snapshot(this.log, this.#run.completedAt);
  }

  #below(run: RunDiagnostics): Promise<void> {
    return new RunJudge(run, this.#rules, this.#findings, this.log).judge();
  }

  #report(found: readonly Found[], { sequence }: Entry): void {
    for (const each of found) this.#findings.push({ ...each, model: this.#model, runId: this.#run.runId, sequence });
  }

  async #call(recorded: ToolCallDiagnostics, subRuns: readonly RunDiagnostics[]): Promise<void> {
    const { id: toolCallId, toolName, rawArguments, idempotencyKey, callerSequence } = recorded;
    const { sources, context } = this.#rules;
    const spec = this.#rules.specFor(recorded);
    const args = recorded.originalArguments ?? recorded.arguments;
    const call = new CallContext(context, idempotencyKey, spec, toolCallId, Cancellation.following([]));
    const found: Found[] = [];
    // A call that a tool made is not the model's.
    if (args !== undefined && callerSequence === undefined) {
      const diagnostics = this.#now;
      for (const unsourced of sources?.unsourcedIn(args, diagnostics, call) ?? []) {
        const { problem: message = '' } = sources?.findingFor([unsourced], diagnostics) ?? {};
        found.push({
          kind: 'invented_value',
          message,
          quote: unsourced.value,
          toolCallId,
          toolName,
          argument: unsourced.argument,
        });
      }
      for (const [index, check] of spec.checks.entries()) {
        call.turnTo(index);
        const message = reasonOf(await check(args, diagnostics, call));
        if (message !== undefined)
          found.push({ kind: 'check', message, quote: shorten(rawArguments, MAX_QUOTE), toolCallId, toolName });
      }
    }
    this.#report(found, recorded);
    for (const subRun of subRuns) await this.#below(subRun);

    const notes = [...new Set([...(recorded.check?.notes ?? []), ...found.map(({ message }) => message)])];
    const remarks = { ...(notes.length > 0 && { notes }), ...(call.sources && { sources: call.sources }) };
    const check =
      notes.length > 0 || call.sources
        ? ({ verdict: 'accepted', reason: null, ...recorded.check, ...remarks } as const)
        : recorded.check;
    const { outcome, errorMessage = recorded.errorMessage } = judged<CallEnd>(
      { outcome: recorded.outcome, result: recorded.result, resultText: recorded.resultText },
      spec.failsWhen,
    );
    const readOnly = isRead(spec, recorded.arguments) ? { readOnly: true as const } : undefined;
    this.log.addCall(
      toolCallEntry(
        Object.assign({}, recorded, readOnly, { check, outcome, errorMessage, succeeded: outcome === 'succeeded' }),
      ),
    );
  }

  async #completion(completion: ChatCompletionDiagnostics): Promise<void> {
    const { response, succeeded, sequence, model } = completion;
    const { evidence, answerChecks, context } = this.#rules;
    this.log.addCompletion(completion);
    this.#model = model === 'unknown' ? null : model;
    const text = response && succeeded ? answerIn(response) : '';
    if (!response || text.trim() === '') return;
    const besideCalls = partsOf(response).some(isToolCall);
    const diagnostics = this.#now;
    const unsupported = !evidence
      ? []
      : evidence.readClaims
        ? await unsupportedBy(evidence.readClaims, text, diagnostics)
        : unsupportedIn(text, diagnostics);
    const found = unsupported.map((claim): Found => {
      const call = claim.deed?.call;
      const about = call && { toolCallId: call.toolCallId, toolName: call.toolName };
      return { kind: 'unsupported_claim', message: findingFor([claim]).problem, quote: claim.quote, ...about };
    });
    for (const check of besideCalls ? checksBesideCalls<TextCheck>(answerChecks) : answerChecks) {
      const message = reasonOf(await check(text, diagnostics, { context }));
      if (message !== undefined) found.push({ kind: 'check', message, quote: shorten(text, MAX_QUOTE) });
    }
    this.#report(found, completion);
    for (const { message: reason } of found)
      this.#noted.push({ sequence, text, reason, ...(besideCalls && { besideCalls }) });
  }
}

/** Runs an audit's checks over a record. Rejects with whatever one of the user's own checks throws. */
export async function judgeRecord(run: RunDiagnostics, rules: AuditRules, history = run.history): Promise<Judged> {
  const findings: Finding[] = [];
  const judge = new RunJudge(run, rules, findings, history);
  await judge.judge();
  return { findings, record: snapshot(judge.log, run.completedAt) };
}
