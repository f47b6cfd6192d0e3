// The tasks of a run other than its calls.

import type { PlannedCall, Reply } from '../agent/loop.js';
import { ModelCaller } from '../agent/model/model-caller.js';
import { type Answer, judge, sendBack } from '../agent/run/answer.js';
import { planCalls } from '../agent/run/call-steps.js';
import { type Step, Steps } from '../agent/run/requests.js';
import { type CompletionJson, completionToJson } from '../diagnostics/record/entries.js';
import type { ChatCompletionDiagnostics } from '../diagnostics/record/types.js';
import { TakenRun } from '../journal/draft-run.js';
import type { RunChange } from '../journal/entry-format.js';
import { saveValue } from '../values/saved-value.js';
import { type Attempt, brief, type Job, perform } from './attempt.js';
import { ABORTED, type Activities, type Halt } from './protocol.js';

/** Temporal lets a workflow have 2,000 activities under way. */
const MAX_CONCURRENCY = 500;

/** JSON has no Infinity. */
const finite = (count: number): number => Math.min(count, Number.MAX_SAFE_INTEGER);

async function prepare({ job, run }: Attempt, index: number): Promise<{ step: Step; change: RunChange }> {
  const { blueprint, settings } = job.cast;
  const messages = Object.freeze(job.kept.conversation);
  const info = { step: index, messages, diagnostics: run.diagnostics, context: run.context };
  const changes = await job.cancellation.race(blueprint.options.prepareStep?.(info));
  const step = new Steps(blueprint, run, settings.settings).next(messages, changes ?? undefined);
  const tools = step.toolbox === blueprint.toolbox ? undefined : step.toolbox.names;
  return { step, change: { type: 'step', step: index, tools } };
}

/** Gives the workflow its limits, and the calls that the input left waiting. */
export function open(job: Job): ReturnType<Activities['onrecordOpen']> {
  return perform(job, {}, async (attempt) => {
    const { run } = attempt;
    const { turn } = job.kept;
    const { maxSteps, maxRetries, retryDelayMs, maxAnswerRetries, toolConcurrency } = job.cast.limits;
    const limits = {
      maxSteps: finite(maxSteps),
      maxRetries: finite(maxRetries),
      retryDelayMs: finite(retryDelayMs),
      maxAnswerRetries: finite(maxAnswerRetries),
      toolConcurrency: Math.min(toolConcurrency, MAX_CONCURRENCY),
    };
    run.emit({ type: 'run-start', diagnostics: run.diagnostics });
    if (!turn) return attempt.commit({ limits, calls: [] }, []);
    const { step, change } = await prepare(attempt, 0);
    return attempt.commit({ limits, calls: planCalls(turn, step.toolbox) }, [change, ...run.changes()]);
  });
}

/** The record of a request whose reply never reaches the journal. It may have been billed: its tokens are incomplete. */
function asLost({ job, run }: Attempt, { model, request }: Step): CompletionJson {
  const scratch = TakenRun.of(job.kept);
  scratch.log.tree.sequence = run.log.tree.sequence;
  scratch
    .startSealedCompletion({ model: model.modelId, provider: model.provider }, request)
    .fail('The reply was lost before it was on record.', {});
  return completionToJson(scratch.log.completions.at(-1)?.value as ChatCompletionDiagnostics);
}

/** Puts an earlier attempt's request on record as lost. That is no fault of the model's, so it uses up no retry. */
function recordLostRequest({ ledger, kept, op, rank }: Job): Promise<void> {
  return ledger.write(() => {
    const task = kept.open.get(op);
    if (!task?.intent || !('completion' in task.intent) || task.rank > rank) return undefined;
    const { sequence, next } = task;
    const changes: RunChange[] = [
      { type: 'claim', op, claim: { by: '', rank, sequence, next } },
      { type: 'completion', completion: task.intent.completion },
    ];
    return { runId: kept.runId, changes };
  });
}

/** One attempt at a reply. */
export async function complete(job: Job, index: number): Promise<Reply | Halt> {
  await recordLostRequest(job);
  return perform<Reply | Halt>(job, { next: 'completion' }, async (attempt) => {
    const { run } = attempt;
    const { kept, cancellation, cast } = job;
    const { step, change } = await prepare(attempt, index);
    await attempt.intend({ completion: asLost(attempt, step) }, [change]);
    const reply = await new ModelCaller(run, false, kept.messages).call(step, cancellation, cast.limits.modelTimeoutMs);
    run.leave();
    const changes = run.changes();
    if ('error' in reply) {
      const { error, message, ...fault } = reply;
      const outcome = cancellation.aborted
        ? { stop: ABORTED }
        : { type: 'error' as const, ...fault, message: brief(message) };
      return attempt.commit(outcome, [...changes, { type: 'cause', value: saveValue(error) }]);
    }
    const { message, calls, cutOff, unmetered } = reply;
    if (unmetered) changes.push({ type: 'unmetered' });
    if (calls.length === 0) return attempt.commit({ type: 'answer' }, [...changes, { type: 'answer', cutOff }]);
    const planned = planCalls({ reply: message, calls }, step.toolbox);
    return attempt.commit({ type: 'calls', calls: planned }, [...changes, { type: 'turn', calls }]);
  });
}

/** Decodes and checks the answer. */
export function judgeAnswer(job: Job): Promise<{ objection?: string } | Halt> {
  return perform<{ objection?: string }>(job, {}, async (attempt) => {
    const { run } = attempt;
    const answer = job.kept.answer as Answer;
    const judgement = await judge(answer, job.cast.blueprint, run, job.cancellation);
    run.leave();
    if (judgement.reason === undefined) {
      run.recordOutput(answer.text);
      return attempt.commit({}, [...run.changes(), { type: 'output', value: saveValue(judgement.output) }]);
    }
    const message = sendBack(answer, judgement, run);
    return attempt.commit({ objection: brief(judgement.reason) }, [
      ...run.changes(),
      { type: 'message', message },
      { type: 'cause', value: saveValue(judgement.error) },
    ]);
  });
}

/** Takes up the calls that wait, once all have their decisions. */
export async function resume(job: Job): Promise<{ calls?: readonly PlannedCall[] } | Halt> {
  const { ledger, kept, cast, op } = job;
  if ([...kept.waiting.keys()].some((approvalId) => !kept.decisions.has(approvalId))) {
    const pause = { runId: kept.runId, changes: [{ type: 'pause' }] } as const;
    await ledger.write(() => (kept.paused || kept.ended || kept.done.has(op) ? undefined : pause));
    return {};
  }
  const calls = kept.turn ? planCalls(kept.turn, await job.cancellation.race(cast.toolbox())) : [];
  return perform(job, {}, (attempt) => attempt.commit({ calls }, [{ type: 'resume' }]));
}
