import { ArgumentError } from '../../arguments/argument-error.js';
import type { Decoder } from '../../arguments/decoder.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { disclose } from '../../tools/call/endings.js';
import { readVerdict } from '../../tools/call/run-checks.js';
import { messageOf } from '../../values/errors.js';
import type { Blueprint } from '../blueprint.js';
import { markupProblem } from '../model/call-markup.js';

/** A reply that asks for no calls. */
export interface Answer {
  readonly sequence: number;
  readonly text: string;
  readonly cutOff: boolean;
  /** The tool that its text calls in markup, which makes it no answer. */
  readonly called?: string | undefined;
}

/** An answer that stands, or why it does not: in words for the model, and for the record. */
export type Judgement =
  | { readonly output: unknown; readonly reason?: undefined }
  | { readonly reason: string; readonly told: string; readonly error?: unknown };

/**
 * Tells the model the form of its answer. It is asked for as text, and not through a provider's JSON mode,
 * which takes fewer schemas, often can't be combined with tools, and in some provider packages rounds numbers.
 */
export function outputInstructions(output: Decoder<unknown>): string {
  return `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(output.schema)}`;
}

/** Decodes an answer, if the agent has an output schema, and then runs its checks in order. Rejects only on abort. */
export async function judge(
  answer: Answer,
  blueprint: Blueprint,
  run: OpenRun,
  cancellation: Cancellation,
): Promise<Judgement> {
  if (answer.called !== undefined)
    return { reason: `It is a call of ${answer.called}, written as text.`, told: markupProblem(answer.called) };
  try {
    const decoded =
      blueprint.output &&
      (await cancellation.race(blueprint.output.decodeAsync(answer.text, { cutOff: answer.cutOff })));
    const output = decoded ? decoded.value : answer.text;
    for (const check of blueprint.answerChecks) {
      const verdict = readVerdict(await cancellation.race(check(output, run.diagnostics, { context: run.context })));
      if (verdict && !('refuse' in verdict))
        throw new TypeError('checkAnswer must return nothing or { refuse: reason }.');
      if (verdict) return { reason: verdict.refuse, told: verdict.refuse };
    }
    return { output };
  } catch (error) {
    if (cancellation.aborted) throw error;
    const told =
      error instanceof ArgumentError
        ? `It does not fit the schema.\n${error.message}`
        : `Its check failed with ${disclose(error)}`;
    return { reason: messageOf(error), told, error };
  }
}
