// `stopWhen`: ends a run when a condition on its record is true, without waiting for an answer.
import { checksBesideCalls, checkText } from '../../checks/answer-checks.js';
import { feedbackOn, isFeedback } from '../../diagnostics/record/feedback.js';
import { textOf } from '../../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import { answerIn } from '../model/answer-text.js';
import type { StopCondition } from '../options.js';
import type { Change } from './run-state.js';
import type { StepContext } from './steps.js';

const NO_STEPS =
  "stopWhen is given the run's record, and not the AI SDK's { steps }. For isStepCount(5), write (run) => run.chatCompletions.length >= 5. For hasToolCall('x'), write (run) => run.toolCalls.some((call) => call.toolName === 'x').";

/** Matches the start of the source code of the AI SDK's conditions, even when minified. */
const TAKES_STEPS = /^[\w\s]*\(\s*\{\s*steps\b/;

/** Throws for any other condition that reads `steps`, since it would never become true. */
const WITHOUT_STEPS: ProxyHandler<RunDiagnostics> = {
  get(record, key) {
    if (key === 'steps') throw new TypeError(NO_STEPS);
    return Reflect.get(record, key);
  },
};

/**
 * Returns the `stopWhen` option as a list.
 * @throws TypeError for a value that is not a function, or is one of the AI SDK's conditions.
 */
export function stopConditionsIn(stopWhen: unknown): readonly StopCondition[] {
  const conditions: unknown[] = [stopWhen].flat();
  for (const condition of conditions) {
    if (typeof condition !== 'function')
      throw new TypeError('stopWhen must be a function, (diagnostics) => boolean, or a list of them.');
    if (TAKES_STEPS.test(String(condition))) throw new TypeError(NO_STEPS);
  }
  return conditions as StopCondition[];
}

/** Returns the conditions to evaluate after the latest step. A handoff receiver's own apply once it has made a step. */
export function conditionsFor({ limits, blueprint, run }: StepContext): readonly StopCondition[] | undefined {
  const own = blueprint.own?.stopWhen;
  if (!own) return limits.stopWhen;
  const { state, completions } = run.log;
  const justHanded = (state.handoffs?.at(-1)?.sequence ?? -1) > (completions.at(-1)?.value.sequence ?? -1);
  return justHanded ? limits.stopWhen : [...(limits.stopWhen ?? []), ...own];
}

/** Returns the previous run if it was interrupted after a step's calls, before its conditions were evaluated. */
export function interruptedAfterCalls({ run, state }: StepContext): RunDiagnostics | undefined {
  const before = run.log.history.at(-1);
  if (before?.status !== 'interrupted' || before.toolCalls.length === 0) return undefined;
  const last = state.messages.findLast((message) => message.role !== 'user' || !isFeedback(textOf(message)));
  return last?.role === 'tool' ? before : undefined;
}

async function isMet(context: StepContext, diagnostics: RunDiagnostics): Promise<boolean> {
  const record = new Proxy(diagnostics, WITHOUT_STEPS);
  for (const condition of conditionsFor(context) ?? []) {
    const met: unknown = await context.cancellation.race(condition(record));
    if (typeof met !== 'boolean') throw new TypeError(`stopWhen must give true or false, and gave ${typeof met}.`);
    if (met) return true;
  }
  return false;
}

/**
 * The last reply's text becomes the output, so the answer checks run on it. If a check refuses, the output is empty.
 */
async function endingChanges({ run, blueprint, cancellation }: StepContext): Promise<Change[]> {
  const { completions, calls, state } = run.log;
  const reply = completions.at(-1)?.value;
  // A run that has only made the calls of a pause has no reply of its own.
  const sequence = reply?.sequence ?? calls.at(-1)?.value.sequence ?? 0;
  const nothing: Change = { type: 'output', value: '' };
  if (state.refusedAnswers.at(-1)?.sequence === sequence) return [nothing];
  const text = reply?.response ? answerIn(reply.response) : '';
  const asked = checksBesideCalls(blueprint.answerChecks);
  const checks = blueprint.answerChecks.filter((check) => !asked.includes(check));
  const refusal = await checkText({ sequence, text, output: text, besideCalls: true }, checks, run, cancellation);
  if (!refusal) return [{ type: 'output', value: text }];
  return text === '' ? [nothing] : [nothing, { type: 'message', message: feedbackOn('text', refusal.told) }];
}

/** Evaluates the run's conditions. If one is met, records that `stopWhen` ended the run. */
export async function askStopWhen(
  context: StepContext,
  diagnostics: RunDiagnostics = context.run.diagnostics,
): Promise<{ met: boolean }> {
  if (!(await isMet(context, diagnostics))) return context.commit({ met: false }, []);
  const changes = await endingChanges(context);
  context.run.log.change({ endedBy: 'stopWhen' });
  return context.commit({ met: true }, changes);
}
