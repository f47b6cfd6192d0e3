// The tasks of a run other than its calls.

import type { PlannedCall, Reply } from '../agent/loop.js';
import { ModelCaller } from '../agent/model/model-caller.js';
import { Requests, type Step } from '../agent/run/requests.js';
import * as steps from '../agent/run/steps.js';
import { type CompletionJson, completionToJson } from '../diagnostics/record/entries.js';
import { READ_RESULT } from '../diagnostics/record/feedback.js';
import type { ChatCompletionDiagnostics } from '../diagnostics/record/types.js';
import type { RunChange } from '../journal/entry-format.js';
import { type Attempt, type Job, perform } from './attempt.js';
import type { Activities, Halt } from './protocol.js';

/** Temporal lets a workflow have 2,000 activities under way. */
const MAX_CONCURRENCY = 500;

/** JSON has no Infinity. */
const finite = (count: number): number => Math.min(count, Number.MAX_SAFE_INTEGER);

const requestsOf = ({ blueprint, run, job }: Attempt): Requests =>
  new Requests(blueprint, run, job.code.settings.settings);

/**
 * The journal change that says which tools a step offers. It lists their names only if a later task must call
 * `prepareStep` again, for the tools or for the messages.
 */
function changeFor({ blueprint }: Attempt, index: number, { toolbox, rewritten }: Step): RunChange {
  const reader = toolbox.find(READ_RESULT)?.builtIn;
  const usual = toolbox === (reader ? blueprint.toolbox.withReader() : blueprint.toolbox) && !(reader && rewritten);
  return { type: 'step', step: index, tools: usual ? undefined : toolbox.names, reader };
}

/** Gives the workflow its limits, and the calls that the input left waiting. */
export function open(job: Job): ReturnType<Activities['onrecordOpen']> {
  return perform(job, {}, async (attempt) => {
    const { run } = attempt;
    const { turn } = job.journaled;
    const { maxSteps, maxRetries, retryDelayMs, maxAnswerRetries, toolConcurrency } = job.code.limits;
    const limits = {
      maxSteps: finite(maxSteps),
      maxRetries: finite(maxRetries),
      retryDelayMs: finite(retryDelayMs),
      maxAnswerRetries: finite(maxAnswerRetries),
      toolConcurrency: Math.min(toolConcurrency, MAX_CONCURRENCY),
      ...(job.code.hasStopWhen && { hasStopWhen: true as const }),
    };
    run.emit({ type: 'run-start', diagnostics: run.diagnostics });
    if (!turn) return attempt.finish({ limits, calls: [] }, []);
    const step = await steps.prepareResumed(attempt, requestsOf(attempt));
    const calls = steps.planCalls(turn.calls, step.toolbox, attempt.blueprint);
    return attempt.finish({ limits, calls }, [changeFor(attempt, 0, step), ...run.changes()]);
  });
}

/** The record of a request whose reply never reaches the journal. It may have been billed: its tokens are incomplete. */
function asLost({ job, run }: Attempt, step: Step): CompletionJson {
  const { model, request } = step;
  const scratch = job.code.takeUp(job.op).run;
  scratch.quiet = true;
  scratch.log.tree.sequence = run.log.tree.sequence;
  const completion = scratch.startSealedCompletion({ model: model.modelId, provider: model.provider }, request);
  completion.facts = step;
  completion.fail('The reply was lost before it was on record.', {});
  return completionToJson(scratch.log.completions.at(-1)?.value as ChatCompletionDiagnostics);
}

/** Puts an earlier attempt's request on record as lost. That is no fault of the model's, so it uses up no retry. */
function recordLostRequest({ runJournal, journaled, op, rank }: Job): Promise<void> {
  return runJournal.write(() => {
    const task = journaled.open.get(op);
    if (!task?.intent || !('completion' in task.intent) || task.rank > rank) return undefined;
    const { sequence, next } = task;
    const changes: RunChange[] = [
      { type: 'claim', op, claim: { by: '', rank, sequence, next } },
      { type: 'completion', completion: task.intent.completion },
    ];
    return { runId: journaled.runId, changes };
  });
}

/** One attempt at a reply. */
export async function complete(job: Job, index: number, fallbacks: number): Promise<Reply | Halt> {
  await recordLostRequest(job);
  return perform(job, { next: 'completion' }, async (attempt) => {
    return steps.complete(attempt, {
      model: new ModelCaller(attempt.run, false, job.journaled.messages),
      step: await steps.prepareStep(attempt, requestsOf(attempt), index),
      fallbacks,
      announce: (step) => attempt.intend({ completion: asLost(attempt, step) }, [changeFor(attempt, index, step)]),
    });
  });
}

/** Takes up the calls that wait, once all have their decisions. */
export async function resume(job: Job): Promise<{ calls?: readonly PlannedCall[] } | Halt> {
  const { runJournal, journaled, code, op } = job;
  if ([...journaled.waiting.keys()].some((approvalId) => !journaled.decisions.has(approvalId))) {
    const pause = { runId: journaled.runId, changes: [{ type: 'pause' }] } as const;
    await runJournal.write(() => (journaled.paused || journaled.ended || journaled.done.has(op) ? undefined : pause));
    return {};
  }
  const calls = journaled.turn
    ? steps.planCalls(journaled.turn.calls, await job.cancellation.race(code.toolbox()), code.blueprint)
    : [];
  return perform(job, {}, (attempt) => attempt.finish({ calls }, [{ type: 'resume' }]));
}
