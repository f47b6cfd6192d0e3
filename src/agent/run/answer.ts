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
  /** The tool that its text calls in markup, which makes it no answer. */
  readonly called?: string | undefined;
}

/** An answer that stands, or why it does not. */
export type Judgement = { readonly output: unknown; readonly reason?: undefined } | TextRefusal;

/**
 * Tells the model the form of its answer. It is asked for as text, and not through a provider's JSON mode,
 * which takes fewer schemas, often can't be combined with tools, and in some provider packages rounds numbers.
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
 * Checks the text of a reply that asks for calls, before any of them starts. It gives nothing where there is nothing to
 * check, and otherwise a promise of what the model must be told. That never rejects: an abort stops the calls anyway.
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
