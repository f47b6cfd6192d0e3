// Running answer checks: the same for an agent, a host and an audit.
import { ArgumentError } from '../arguments/argument-error.js';
import type { OpenRun } from '../diagnostics/live/open-run.js';
import type { RefusedAnswer, RunDiagnostics } from '../diagnostics/record/types.js';
import type { Cancellation } from '../tools/call/cancellation.js';
import { disclose } from '../tools/call/endings.js';
import { readVerdict } from '../tools/call/run-checks.js';
import { READS_ALL_TEXT, requireInPlace } from '../tools/named-checks.js';
import type { Verdict } from '../tools/tool.js';
import { messageOf } from '../values/errors.js';

/** Marks an answer check that must not fail a run. When the model has no try left, its refusal becomes a note. */
export const NEVER_FAILS_A_RUN: unique symbol = Symbol.for('onrecord.v1.never-fails-a-run');

/** An answer check, as far as running it needs to know. */
export type TextCheck = (answer: unknown, diagnostics: RunDiagnostics, run: { readonly context: unknown }) => unknown;

/** Text that is to be checked. */
export interface CheckedText extends Omit<RefusedAnswer, 'reason'> {
  /** What the checks are given: the text, or a typed answer. */
  readonly output: unknown;
  /** The model has no retries left. */
  readonly lastTry?: boolean;
}

/** Why text was refused: `reason` goes on the record, and `told` is sent to the model. */
export interface TextRefusal {
  readonly reason: string;
  readonly told: string;
  readonly error?: unknown;
}

/**
 * The option `checkAnswer` as a list.
 * @throws TypeError if any item is not an answer check.
 */
export function answerChecksIn(checkAnswer: unknown): TextCheck[] {
  const checks: unknown[] = [checkAnswer ?? []].flat();
  for (const check of checks) {
    if (typeof check !== 'function')
      throw new TypeError('checkAnswer must be a function, (answer, diagnostics) => verdict, or a list of them.');
    requireInPlace(check, 'answer');
  }
  return checks as TextCheck[];
}

/** The checks that judge text beside tool calls. */
export function checksBesideCalls<Check extends object>(checks: readonly Check[]): Check[] {
  return checks.filter((check) => READS_ALL_TEXT in check);
}

/** Runs checks in order until one refuses, and puts their notes and that refusal on record. Rejects only on abort. */
export async function checkText(
  { output, lastTry, ...text }: CheckedText,
  checks: readonly TextCheck[],
  run: OpenRun,
  cancellation: Cancellation,
): Promise<TextRefusal | undefined> {
  for (const check of checks) {
    const found = await objectionOf(check, output, run, cancellation);
    if (!found) continue;
    if ('note' in found) run.noteAnswer({ ...text, reason: found.note });
    else if (lastTry && NEVER_FAILS_A_RUN in check) run.noteAnswer({ ...text, reason: found.reason });
    else {
      run.refuseAnswer({ ...text, reason: found.reason });
      return found;
    }
  }
  return undefined;
}

async function objectionOf(
  check: TextCheck,
  output: unknown,
  run: OpenRun,
  cancellation: Cancellation,
): Promise<TextRefusal | { readonly note: string } | undefined> {
  try {
    const returned = await cancellation.race(check(output, run.diagnostics, { context: run.context }));
    const verdict = readVerdict(returned as Verdict<unknown>);
    if (!verdict || 'note' in verdict) return verdict;
    if ('correct' in verdict) throw new TypeError('checkAnswer must return nothing or { refuse: reason }.');
    const reason = 'refuse' in verdict ? verdict.refuse : verdict.ask;
    return { reason, told: reason };
  } catch (error) {
    if (cancellation.aborted) throw error;
    return refusalFor(error);
  }
}

/** The refusal of text whose check threw. */
export function refusalFor(error: unknown): TextRefusal {
  const told =
    error instanceof ArgumentError
      ? `It does not fit the schema.\n${error.message}`
      : `Its check failed with ${disclose(error)}`;
  return { reason: messageOf(error), told, error };
}
