import type { Decoder } from '../../arguments/decoder.js';
import {
  checksBesideCalls,
  checkText,
  refusalFor,
  type TextCheck,
  type TextRefusal,
} from '../../checks/answer-checks.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Message } from '../../diagnostics/record/messages.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import type { Blueprint } from '../blueprint.js';
import { answerIn } from '../model/answer-text.js';
import { markupProblem } from '../model/call-markup.js';

/** A reply that asks for no calls. */
export interface Answer {
  readonly sequence: number;
  readonly text: string;
  readonly cutOff: boolean;
  /** Set if the text is a call of this tool, written in markup. Such a reply is not accepted as an answer. */
  readonly called?: string | undefined;
}

/** An accepted answer's output, or the reason that the answer was refused. */
export type Judgement = { readonly output: unknown; readonly reason?: undefined } | TextRefusal;

/**
 * Returns the instructions that ask for a JSON answer. We don't use a provider's JSON mode: it accepts fewer schemas,
 * often can't be combined with tools, and rounds numbers in some provider packages.
 */
export function outputInstructions(output: Decoder<unknown>): string {
  return `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(output.schema)}`;
}

/**
 * Decodes an answer, if the agent has an output schema, and then runs its checks in order. A refusal goes on record.
 * Rejects only on abort.
 */
export async function judge(
  answer: Answer,
  blueprint: Blueprint,
  run: OpenRun,
  cancellation: Cancellation,
  maxRetries: number,
): Promise<Judgement> {
  const { sequence, text, called, cutOff } = answer;
  const unreadable = (refusal: TextRefusal): Judgement => {
    run.refuseAnswer({ sequence, text, reason: refusal.reason });
    return refusal;
  };
  if (called !== undefined)
    return unreadable({ reason: `It is a call of ${called}, written as text.`, told: markupProblem(called) });
  let output: unknown = text;
  try {
    if (blueprint.output) output = (await cancellation.race(blueprint.output.decodeAsync(text, { cutOff }))).value;
  } catch (error) {
    if (cancellation.aborted) throw error;
    return unreadable(refusalFor(error));
  }
  if (blueprint.answerChecks.length === 0) return { output };
  const lastTry = run.log.state.refusedAnswers.filter(({ besideCalls }) => !besideCalls).length >= maxRetries;
  const refusal = await checkText({ sequence, text, output, lastTry }, blueprint.answerChecks, run, cancellation);
  return refusal ?? { output };
}

/**
 * Checks the text of a reply that asks for calls, before any call starts. Returns undefined if there is nothing to
 * check. Otherwise it resolves to the feedback for the model, if any. It never rejects, because an abort stops the
 * calls anyway.
 */
export function judgeBesideCalls(
  { sequence, message }: { readonly sequence: number; readonly message: Message },
  answerChecks: readonly TextCheck[],
  run: OpenRun,
  cancellation: Cancellation,
): Promise<string | undefined> | undefined {
  const checks = checksBesideCalls(answerChecks);
  const text = checks.length > 0 ? answerIn(message) : '';
  if (text.trim() === '') return undefined;
  return checkText({ sequence, text, output: text, besideCalls: true }, checks, run, cancellation).then(
    (refusal) => refusal?.told,
    () => undefined,
  );
}
