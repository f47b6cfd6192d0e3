// Goes through a finished record again, moment by moment, and shows each check what it would have seen at the time.
import { answerIn } from '../agent/model/answer-text.js';
import type { Unsourced } from '../checks/sources/require-source.js';
import { leavesIn } from '../checks/trail/leaves.js';
import type { CallEnd } from '../diagnostics/live/open-call.js';
import { requestOf, toolCallEntry } from '../diagnostics/record/entries.js';
import { mapFields, RUN_PROGRESS, RUN_START } from '../diagnostics/record/fields.js';
import { isToolCall, partsOf } from '../diagnostics/record/messages.js';
import { RunLog, type RunProgress, type RunSetting } from '../diagnostics/record/run-log.js';
import { momentOf, snapshot } from '../diagnostics/record/snapshot.js';
import {
  type Arguments,
  type ChatCompletionDiagnostics,
  type CheckRecord,
  REDACTION_MARK,
  type RefusedAnswer,
  type RunDiagnostics,
  type ToolCallDiagnostics,
} from '../diagnostics/record/types.js';
import { allCallsOf, completionsOf, findRun, lineOf, runsIn } from '../diagnostics/record/walk-runs.js';
import { CallContext } from '../tools/call/call-context.js';
import { Cancellation } from '../tools/call/cancellation.js';
import { judged } from '../tools/call/endings.js';
import { readsTheTurn } from '../tools/named-checks.js';
import { isRead, type ToolSpec } from '../tools/spec.js';
import { collectingUnknownNames } from '../tools/tool-reference.js';
import { toPlainText } from '../values/plain-json.js';
import { AuditedTools } from './audited-tools.js';
import type { Episode } from './episode.js';
import { type Finding, inventedValues, type Objected, objectionsToCall, objectionsToText } from './findings.js';
import { modelOf, openingModelOf } from './models.js';
import type { AuditRules } from './rules.js';
import { timelineOf } from './timeline.js';

/** What an audit makes of one episode. */
export interface Judged {
  readonly findings: Finding[];
  /** The record, with the findings as notes. */
  readonly record: RunDiagnostics;
}

/** What the judges of an episode's runs share. */
interface Shared {
  readonly episode: Episode;
  readonly rules: AuditRules;
  readonly tools: AuditedTools;
  readonly findings: Finding[];
}

/** Whether a call's result is missing from the log, as opposed to a call that was seen to time out. */
export function lacksResult({ outcome, error }: ToolCallDiagnostics): boolean {
  return outcome === 'unknown' && error === undefined;
}

/** A saved run's instructions, as its first request shows them. */
export function instructionsOf(run: RunDiagnostics): string | undefined {
  const [first] = completionsOf(run);
  const opening = first && requestOf(first).parts[0];
  return opening && 'role' in opening && opening.role === 'system' ? opening.content : undefined;
}

/** What a run was given. One that is still in memory has all of it, and a saved one shows a part. */
function settingOf(run: RunDiagnostics, history: readonly RunDiagnostics[], { rules, tools }: Shared): RunSetting {
  const live = momentOf(run)?.log.setting;
  return {
    context: rules.context ?? live?.context,
    instructions: live?.instructions ?? instructionsOf(run),
    tools: live?.tools ?? tools.offeredFor([...history.flatMap(allCallsOf), ...run.toolCalls]),
  };
}

/** Rebuilds one run's record entry by entry, and runs the checks at each entry. */
class RunJudge {
  readonly log: RunLog;
  readonly #run: RunDiagnostics;
  readonly #shared: Shared;
  readonly #notedAnswers = new Map<string, RefusedAnswer>();
  /** The sequences of the completions whose text a check refused during the run. */
  readonly #withdrawn: ReadonlySet<number>;
  /** The calls that have started and not ended. */
  readonly #open = new Map<ToolCallDiagnostics, { readonly spec: ToolSpec; readonly check: CheckRecord | null }>();
  /** Set once a call of the latest reply lacks its result: the names that such calls may have given to new things. */
  #unanswered: Set<string> | undefined;
  #model: string | null;

  constructor(run: RunDiagnostics, above: RunLog | undefined, shared: Shared) {
    const history = (above ? undefined : shared.rules.history) ?? run.history;
    this.log = new RunLog(mapFields(run, RUN_START), above, history);
    Object.assign(this.log.setting, settingOf(run, history, shared));
    this.#run = run;
    this.#withdrawn = new Set(run.refusedAnswers.map(({ sequence }) => sequence));
    this.#shared = shared;
    this.#model = openingModelOf(
      run,
      (id) => history.find(({ runId }) => runId === id) ?? shared.episode.findRun?.(id),
    );
    for (const noted of run.notedAnswers ?? []) this.#note(noted);
  }

  async reply(completion: ChatCompletionDiagnostics): Promise<void> {
    const { response, succeeded, sequence } = completion;
    this.log.addCompletion(completion);
    this.#model = modelOf(completion);
    this.#unanswered = undefined;
    const text = response && succeeded && !this.#run.purpose ? answerIn(response) : '';
    if (!response || text.trim() === '') return;
    const besideCalls = partsOf(response).some(isToolCall);
    const { context } = this.log.setting;
    const objections = await objectionsToText({ text, besideCalls }, this.#now, this.#shared.rules, context);
    this.#report(objections, sequence, this.#withdrawn.has(sequence));
    for (const { note } of objections)
      this.#note({ sequence, text, reason: note, ...(besideCalls && { besideCalls }) });
  }

  async start(recorded: ToolCallDiagnostics): Promise<void> {
    const { context, tools } = this.log.setting;
    const spec = this.#shared.tools.specFor(recorded, tools?.get(recorded.toolName)?.schema);
    // Skip the calls that a live check would not see: those with malformed arguments, those that a tool made, and those
    // that the provider ran.
    if (recorded.arguments === undefined || recorded.callerSequence !== undefined || recorded.providerExecuted) {
      this.#open.set(recorded, { spec, check: recorded.check });
      return;
    }
    const call = new CallContext(context, recorded.idempotencyKey, spec, recorded.id, Cancellation.following([]));
    const diagnostics = this.#now;
    const { sources } = this.#shared.rules;
    // The audit's own rule is one for every tool.
    call.turnTo(spec.checks.length);
    const invented = (sources?.unsourcedIn(recorded.arguments, diagnostics, call) ?? []).filter(
      (unsourced) => !this.#isBeyondTheLog(unsourced, recorded),
    );
    const objections = sources ? inventedValues(invented, recorded, sources, diagnostics) : [];
    // A check that waits for the reply's earlier calls would never have run.
    if (spec.checks.length > 0 && !(this.#unanswered && readsTheTurn(spec)))
      objections.push(...(await objectionsToCall(recorded, spec, diagnostics, call)));
    if (lacksResult(recorded)) this.#noteUnanswered(recorded.arguments, spec, invented);
    this.#report(objections, recorded.sequence, recorded.check?.verdict === 'refused');

    const notes = [...new Set([...(recorded.check?.notes ?? []), ...objections.map(({ note }) => note)])];
    const remarks = { ...(notes.length > 0 && { notes }), ...(call.sources && { sources: call.sources }) };
    const check = { verdict: 'accepted', reason: null, ...remarks, ...recorded.check } as const;
    this.#open.set(recorded, {
      spec,
      check: notes.length > 0 ? { ...check, notes } : call.sources ? check : recorded.check,
    });
  }

  end(recorded: ToolCallDiagnostics): void {
    const { spec, check } = this.#open.get(recorded) as { spec: ToolSpec; check: CheckRecord | null };
    this.#open.delete(recorded);
    const { result, resultText } = recorded;
    const end = judged<CallEnd>({ outcome: recorded.outcome, result, resultText }, spec.failsWhen);
    if ('error' in end) throw end.error;
    const { outcome, errorMessage = recorded.errorMessage } = end;
    const readOnly = isRead(spec, recorded.arguments) && { readOnly: true as const };
    const changes = { check, outcome, errorMessage, succeeded: outcome === 'succeeded' };
    this.log.addCall(toolCallEntry(Object.assign({}, recorded, readOnly, changes)));
  }

  /** Gives the run the ending that it had. */
  close(): void {
    if (!this.#run.pendingCompletion) this.log.settleCompletion();
    const notedAnswers = Object.freeze([...this.#notedAnswers.values()].sort((a, b) => a.sequence - b.sequence));
    const progress = mapFields<RunProgress>(this.#run, RUN_PROGRESS);
    this.log.change({ ...progress, ...(notedAnswers.length > 0 && { notedAnswers }) });
  }

  get #now(): RunDiagnostics {
    return snapshot(this.log, this.#run.completedAt);
  }

  /** Whether a value may well have a source that the log does not hold. */
  #isBeyondTheLog({ value, argument }: Unsourced, { check }: ToolCallDiagnostics): boolean {
    if (REDACTION_MARK.test(value)) return true;
    const wasInContext = check?.sources?.some((source) => source.kind === 'context' && source.argument === argument);
    if (wasInContext && this.log.setting.context === undefined) return true;
    return this.#unanswered?.has(value) ?? false;
  }

  #noteUnanswered(args: Arguments, spec: ToolSpec, invented: readonly Unsourced[]): void {
    this.#unanswered ??= new Set();
    for (const { text } of isRead(spec, args) ? [] : leavesIn(toPlainText(args)))
      if (!invented.some(({ value }) => value === text)) this.#unanswered.add(text);
  }

  #note(noted: RefusedAnswer): void {
    this.#notedAnswers.set(`${noted.sequence} ${noted.reason}`, noted);
  }

  #report(objections: readonly Objected[], sequence: number, caught: boolean): void {
    const { episode, findings } = this.#shared;
    const messageIndex = episode.messageIndexes?.[sequence];
    for (const found of objections.flatMap((objection) => objection.found)) {
      const place = { runId: this.#run.runId, sequence, ...(messageIndex !== undefined && { messageIndex }) };
      findings.push({ ...found, model: this.#model, ...place, ...(caught && { caught }) });
    }
  }
}

async function judgeTree(top: RunDiagnostics, shared: Shared): Promise<RunDiagnostics> {
  const runs = runsIn(top);
  const parents = new Map(runs.flatMap((run) => run.subRuns.map((subRun) => [subRun, run] as const)));
  const judges = new Map<RunDiagnostics, RunJudge>();
  // A sub-agent's run comes on record when something first happens in it.
  const judgeOf = (run: RunDiagnostics): RunJudge => {
    const parent = parents.get(run);
    const judge = judges.get(run) ?? new RunJudge(run, parent && judgeOf(parent).log, shared);
    judges.set(run, judge);
    return judge;
  };
  for (const { type, run, entry } of timelineOf(top, (call) => readsTheTurn(shared.tools.specFor(call)))) {
    if (type === 'reply') await judgeOf(run).reply(entry);
    else if (type === 'start') await judgeOf(run).start(entry);
    else judgeOf(run).end(entry);
  }
  for (const run of runs) judgeOf(run).close();
  return snapshot(judgeOf(top).log, top.completedAt);
}

/** Runs an audit's checks over an episode. Rejects with whatever the user's own code throws. */
export async function judgeRecord(episode: Episode, rules: AuditRules): Promise<Judged> {
  const shared: Shared = { episode, rules, tools: new AuditedTools(episode, rules), findings: [] };
  // A sub-agent's sources are in the runs above it.
  const top = lineOf(episode.record)[0] as RunDiagnostics;
  // A log need not list its tools, so a name that no call has is no sign of a mistake.
  const judgedTop = await collectingUnknownNames(rules.namedTools, () => judgeTree(top, shared));
  const record = findRun(judgedTop, episode.record.runId) as RunDiagnostics;
  const own = new Set(runsIn(record).map(({ runId }) => runId));
  const findings = shared.findings.filter(({ runId }) => own.has(runId));
  return { findings: findings.sort((a, b) => a.sequence - b.sequence), record };
}
