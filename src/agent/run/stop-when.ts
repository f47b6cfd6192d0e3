// Ending a run on a condition on its record, in place of an answer.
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

/** How the source of the AI SDK's conditions begins, minified or not. */
const TAKES_STEPS = /^[\w\s]*\(\s*\{\s*steps\b/;

/** A condition that reads `steps` in some other way must not be false for ever. */
const WITHOUT_STEPS: ProxyHandler<RunDiagnostics> = {
  get(record, key) {
    if (key === 'steps') throw new TypeError(NO_STEPS);
    return Reflect.get(record, key);
  },
};

/**
 * The option `stopWhen` as a list.
 * @throws TypeError for what is no condition on the record.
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

/** The conditions that hold after the latest step. A receiver's own count once it has made a step. */
export function conditionsFor({ limits, blueprint, run }: StepContext): readonly StopCondition[] | undefined {
  const own = blueprint.own?.stopWhen;
  if (!own) return limits.stopWhen;
  const { state, completions } = run.log;
  const justHanded = (state.handoffs?.at(-1)?.sequence ?? -1) > (completions.at(-1)?.value.sequence ?? -1);
  return justHanded ? limits.stopWhen : [...(limits.stopWhen ?? []), ...own];
}

/** The run that this one takes up, if its process stopped after a step's calls, where its conditions were due. */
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

/** The last reply's text becomes the output, so it is held to the answer checks. One that refuses withdraws it. */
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

/** Asks the run's conditions, and if one is met puts on record that the run ends so. */
export async function askStopWhen(
  context: StepContext,
  diagnostics: RunDiagnostics = context.run.diagnostics,
): Promise<{ met: boolean }> {
  if (!(await isMet(context, diagnostics))) return context.commit({ met: false }, []);
  const changes = await endingChanges(context);
  context.run.log.change({ endedBy: 'stopWhen' });
  return context.commit({ met: true }, changes);
}
