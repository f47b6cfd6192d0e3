// Answer checks under a host. Hosts can't send an answer back, so an adapter asks the model again within the host's step.

import { DEFAULT_LIMITS } from '../../agent/run/limits.js';
import {
  answerChecksIn,
  checksBesideCalls,
  checkText,
  type TextCheck,
  type TextRefusal,
} from '../../checks/answer-checks.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { feedbackOn } from '../../diagnostics/record/feedback.js';
import { textOf } from '../../diagnostics/record/messages.js';
import { Cancellation } from '../../tools/call/cancellation.js';
import { toPlainText } from '../../values/plain-json.js';
import type { HostOptions } from './options.js';

/** The latest reply, as an adapter has read it. */
export interface HostReply {
  readonly text: string;
  /** The host goes on after it, so its text is no answer. */
  readonly hasCalls: boolean;
  /** Gives the answer that the host's caller would get, if that is not the text. It throws if the text does not fit. */
  readonly parse?: (() => unknown) | undefined;
}

/**
 * What happens to a reply. `stands`: the host gets it. `withdrawn`: the host gets it without its text. `sent-back`: the
 * model is asked again.
 */
export type Fate = 'stands' | 'withdrawn' | 'sent-back';

/** A message that the model is sent, and that the host's conversation does not hold. */
export interface Aside {
  readonly role: 'user' | 'assistant';
  readonly text: string;
}

/** Asides, with the place in the host's messages at which they were first sent. */
interface Placed {
  readonly asides: readonly Aside[];
  readonly index: number;
  /** The message before them. If it has changed, the host has trimmed its messages, and they are left out. */
  readonly after: string;
}

/** What the host's call fails with. */
class AnswerRefusedError extends Error {
  override readonly name = 'AnswerRefusedError';
  readonly reason = 'answer_refused';
}

/** Calls `ask` until it returns a reply. `ask` returns undefined when the answer was refused. */
export async function untilItStands<Reply>(ask: () => Promise<Reply | undefined>): Promise<Reply> {
  for (;;) {
    const reply = await ask();
    if (reply !== undefined) return reply;
  }
}

/** Runs the answer checks of one run, and keeps the feedback to send to the model. */
export class HostAnswers {
  /** Set once the answer retries are used up. After that, even a retry by the host does not reach the model. */
  failure: Error | undefined;
  readonly #run: OpenRun;
  readonly #checks: readonly TextCheck[];
  readonly #maxRetries: number;
  readonly #placed: Placed[] = [];
  readonly #unsent: Aside[] = [];
  #refusals = 0;

  constructor(run: OpenRun, { checkAnswer = [], maxAnswerRetries = DEFAULT_LIMITS.maxAnswerRetries }: HostOptions) {
    this.#run = run;
    this.#checks = answerChecksIn(checkAnswer);
    this.#maxRetries = maxAnswerRetries;
  }

  /** Whether there is a check, so that a stream must hold each reply back until it has been judged. */
  get checked(): boolean {
    return this.#checks.length > 0;
  }

  /**
   * The messages of the host's next request, with the refused answers and the feedback of this run in their places.
   * @param plain Gives a message as plain data, if it is not.
   */
  withAsides<Sent>(
    messages: readonly Sent[],
    convert: (aside: Aside) => Sent,
    plain?: (message: Sent) => unknown,
  ): Sent[] {
    const before = (index: number): string => {
      const message = messages[index - 1];
      return toPlainText(message && plain ? plain(message) : (message ?? null));
    };
    if (this.#unsent.length > 0)
      this.#placed.push({ asides: this.#unsent.splice(0), index: messages.length, after: before(messages.length) });
    const sent = [...messages];
    for (const { asides, index, after } of this.#placed.toReversed()) {
      if (before(index) === after) sent.splice(index, 0, ...asides.map(convert));
    }
    return sent;
  }

  /**
   * Runs the checks on the latest reply, which is on record.
   * @throws `failure`, for an answer that is refused when the model has no try left, or the reason for an abort.
   */
  async judge(reply: HostReply, signal: AbortSignal | undefined): Promise<Fate> {
    if (!this.checked || this.#run.ended) return 'stands';
    const cancellation = Cancellation.following([signal]);
    const refusal = await this.#run
      .within(() => this.#check(reply, cancellation))
      .finally(() => cancellation.dispose());
    if (!refusal) return 'stands';
    const { text, hasCalls } = reply;
    if (!hasCalls && this.#refusals++ >= this.#maxRetries) {
      const message = `The answer was refused ${this.#refusals} time(s). ${refusal.reason}`;
      this.failure = new AnswerRefusedError(message, { cause: refusal.error });
      this.#run.recordFailure(this.failure, 'answer_refused');
      throw this.failure;
    }
    if (!hasCalls && text.trim() !== '') this.#unsent.push({ role: 'assistant', text });
    this.#unsent.push({ role: 'user', text: textOf(feedbackOn(hasCalls ? 'text' : 'answer', refusal.told)) });
    return hasCalls ? 'withdrawn' : 'sent-back';
  }

  async #check({ text, hasCalls, parse }: HostReply, cancellation: Cancellation): Promise<TextRefusal | undefined> {
    const run = this.#run;
    const sequence = run.log.completions.at(-1)?.value.sequence ?? 0;
    if (hasCalls) {
      const checks = text.trim() === '' ? [] : checksBesideCalls(this.#checks);
      return checkText({ sequence, text, output: text, besideCalls: true }, checks, run, cancellation);
    }
    let output: unknown = text;
    try {
      if (parse) output = await parse();
    } catch (error) {
      const reason = 'It does not fit the schema.';
      run.refuseAnswer({ sequence, text, reason });
      return { reason, told: reason, error };
    }
    const lastTry = this.#refusals >= this.#maxRetries;
    return checkText({ sequence, text, output, lastTry }, this.#checks, run, cancellation);
  }
}
