import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { partsOf, textOf } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { messageOf } from '../../values/errors.js';
import { refusesEarlierReplies } from '../dialects/authorship.js';
import { recordProviderCalls } from '../run/provider-calls.js';
import type { Step } from '../run/requests.js';
import { explained, type Fault, faultOf, wasTurnedDown } from './faults.js';
import type { Prompter } from './prompt.js';
import { type Received, receivedWhole, StreamReader } from './read-stream.js';
import { replyBehind } from './rejected-call.js';
import { completionEndOf, endingIn, faultIn, type ReadReply, type ReplyContext, readReply } from './reply.js';
import { isTooLarge } from './too-large.js';

/** A reply that is on record. */
export interface ModelReply extends ReadReply {
  readonly sequence: number;
  /** The provider reported no usage. */
  readonly unmetered: boolean;
}

/** What a run keeps from step to step, while its model and tools stay the same. */
export interface SetUp {
  readonly prompter: Prompter;
  readonly context: ReplyContext;
  readonly fallback: number | undefined;
  /** The provider refused earlier replies. The next request needs a new set-up, which reads that from the record. */
  refused: boolean;
}

/** One request to a model. It opens a completion on the record, and ends it whatever the provider does. */
export class ModelRequest {
  readonly #run: OpenRun;
  readonly #step: Step;
  readonly #setUp: SetUp;
  readonly #warnings: readonly CompletionWarning[];
  readonly #cancellation: Cancellation;
  readonly #completion: OpenCompletion;
  #reader: StreamReader | undefined;
  /** As much of the reply as has come. */
  #received: Received | undefined;

  /** @param warnings What we left out of the request ourselves. */
  constructor(
    run: OpenRun,
    step: Step,
    setUp: SetUp,
    warnings: readonly CompletionWarning[],
    cancellation: Cancellation,
  ) {
    const { modelId, provider } = step.model;
    this.#run = run;
    this.#step = step;
    this.#setUp = setUp;
    this.#warnings = warnings;
    this.#cancellation = cancellation;
    this.#completion = run.startSealedCompletion({ model: modelId, provider }, step.request);
    if (step.leftOut || step.fallback) this.#completion.facts = step;
  }

  /** Sends the request. It resolves promptly on abort, even if the provider ignores the signal. */
  send(options: LanguageModelV4CallOptions, streamed: boolean): Promise<ModelReply | Fault> {
    const cancellation = this.#cancellation;
    let asked: Received | PromiseLike<Received>;
    try {
      if (cancellation.aborted) throw cancellation.reason;
      asked = cancellation.race(this.#completion.within(() => this.#ask(options, streamed)));
    } catch (thrown) {
      asked = Promise.reject(thrown);
    }
    return Promise.resolve(asked).then(
      (received) => this.#read(received),
      (thrown) => this.#fail(thrown),
    );
  }

  #ask(options: LanguageModelV4CallOptions, streamed: boolean): PromiseLike<Received> {
    const model = this.#step.model as LanguageModelV4;
    if (!streamed) return model.doGenerate(options);
    const reader = new StreamReader(this.#completion);
    this.#reader = reader;
    return model.doStream(options).then(({ stream }) => {
      this.#received = reader.received;
      return reader.read(stream, (name) => this.#step.toolbox.find(this.#setUp.context.toolName(name))?.limits);
    });
  }

  #read(received: Received): ModelReply | Fault {
    try {
      this.#received = this.#reader ? received : receivedWhole(received);
      return this.#accept(this.#received);
    } catch (thrown) {
      return this.#fail(thrown);
    }
  }

  #accept(received: Received): ModelReply {
    const ending = endingIn(received, this.#step.model);
    const fault = faultIn(received, ending);
    if (fault) throw new Error(fault);
    const { message, calls, cutOff, paused } = readReply(received, ending, this.#setUp.context);
    const end = completionEndOf(received, ending, this.#warnings);
    this.#completion.succeedWith(end, message);
    recordProviderCalls(this.#run, this.#step, paused);
    const unmetered = end.tokens?.inputTokens === undefined && end.tokens?.outputTokens === undefined;
    return { message, calls, cutOff, paused, sequence: this.#completion.sequence, unmetered };
  }

  #fail(thrown: unknown): ModelReply | Fault {
    const { aborted, reason, timedOutAfter } = this.#cancellation;
    const completion = this.#completion;
    const received = this.#received;
    const setUp = this.#setUp;
    this.#reader?.cancel();
    const rejected = aborted ? undefined : replyBehind(thrown, received);
    if (rejected) return this.#accept(rejected);

    const error = aborted ? reason : explained(thrown, received?.wire);
    const ending = received?.content && endingIn(received, this.#step.model);
    const response =
      received && ending && readReply(received, ending, { ...setUp.context, uniqueId: (id) => id }).message;
    const tooLarge = !aborted && isTooLarge(error, received?.wire?.error);
    if (tooLarge) completion.facts = { ...completion.facts, tooLarge };
    completion.fail(
      error,
      !received && wasTurnedDown(error)
        ? undefined
        : { ...completionEndOf(received ?? {}, ending, this.#warnings), response },
    );

    const fault: Fault =
      timedOutAfter === undefined
        ? faultOf(error, received !== undefined)
        : { reason: 'timeout', message: `The model gave no reply within ${timedOutAfter} ms.`, error, retryable: true };
    if (this.#reader && response && partsOf(response).some((part) => 'text' in part && part.text !== '')) {
      const { sequence } = completion;
      this.#run.emit({ type: 'answer-withdrawn', sequence, text: textOf(response), reason: fault.message });
    }
    recordProviderCalls(this.#run, this.#step, false);
    setUp.refused = setUp.prompter.carryover.sendsBack && refusesEarlierReplies(messageOf(error));
    if (setUp.refused) return { ...fault, mended: true };
    return tooLarge ? { ...fault, retryable: false, tooLarge } : fault;
  }
}
