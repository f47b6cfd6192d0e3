import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { type Message, partsOf, textOf } from '../../diagnostics/record/messages.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { messageOf } from '../../values/errors.js';
import { Authorship, refusesEarlierReplies } from '../dialects/authorship.js';
import { Carryover } from '../dialects/carry-over.js';
import { THINKING_OFF, withoutThinkingIfRefused } from '../dialects/thinking.js';
import { recordProviderCalls } from '../run/provider-calls.js';
import type { Step } from '../run/requests.js';
import { explained, type Fault, faultOf, wasTurnedDown } from './faults.js';
import { Prompter } from './prompt.js';
import { type Received, receivedWhole, StreamReader, wantsRawEvents } from './read-stream.js';
import { replyBehind } from './rejected-call.js';
import { completionEndOf, endingIn, faultIn, type ReadReply, type ReplyContext, readReply } from './reply.js';
import { isTooLarge } from './too-large.js';

/** A reply that is on record. */
export interface ModelReply extends ReadReply {
  readonly sequence: number;
  /** The provider reported no usage. */
  readonly unmetered: boolean;
}

/** What answers the steps of one run. */
export type StepAnswerer = Pick<ModelCaller, 'call'>;

/** A replay, as an agent meets it. */
export interface ModelStandIn {
  answererFor(run: OpenRun): StepAnswerer;
  /** False for a run whose record shows no repeats being counted. It must go on as it did then. */
  countsRepeats(run: OpenRun): boolean;
  /** False unless the record stops here for want of a price. Its replies bring their costs with them. */
  needsPrices(run: OpenRun): boolean;
}

/** What is kept from step to step, while the model and its tools stay the same. */
interface SetUp {
  readonly prompter: Prompter;
  readonly context: ReplyContext;
  readonly fallback: number | undefined;
}

function callIdsIn(messages: readonly Message[]): Set<string> {
  const ids = new Set<string>();
  for (const message of messages) {
    for (const part of partsOf(message)) if (part.type === 'tool-call') ids.add(part.toolCallId);
  }
  return ids;
}

/** Makes the model calls of one run, streamed or not, and puts each on record however it ends. */
export class ModelCaller {
  readonly #run: OpenRun;
  readonly #streamed: boolean;
  readonly #callIds: Set<string>;
  #last: SetUp | undefined;

  /** @param earlier The conversation so far, whose call ids must not be given out again. */
  constructor(run: OpenRun, streamed: boolean, earlier: readonly Message[] = run.log.head.inputMessages) {
    this.#run = run;
    this.#streamed = streamed;
    this.#callIds = callIdsIn(earlier);
  }

  /** One attempt at a step. It resolves promptly on abort, even if the provider does not heed the signal. */
  async call(step: Step, runCancellation: Cancellation, timeoutMs: number | undefined): Promise<ModelReply | Fault> {
    const run = this.#run;
    const model = step.model as LanguageModelV4;
    const { prompter, context } = this.#setUpFor(step);
    const asGiven = this.#optionsFor(step, prompter);
    const options = step.settings ? withoutThinkingIfRefused(model, asGiven) : asGiven;
    const warnings = [...prompter.warnings, ...prompter.offer.warnings];
    if (step.warning) warnings.push(step.warning);
    if (options !== asGiven) warnings.push(THINKING_OFF);
    const cancellation = timeoutMs === undefined ? runCancellation : runCancellation.child(timeoutMs);
    if (cancellation.possible) options.abortSignal = cancellation.signal;
    const completion = run.startSealedCompletion({ model: model.modelId, provider: model.provider }, step.request);
    if (step.leftOut || step.fallback) completion.facts = step;
    const reader = this.#streamed ? new StreamReader(completion) : undefined;
    let received: Received | undefined;
    const ask = (): PromiseLike<Received> =>
      reader
        ? model.doStream(options).then(({ stream }) => {
            received = reader.received;
            return reader.read(stream, (name) => step.toolbox.find(context.toolName(name))?.limits);
          })
        : model.doGenerate(options);
    const accept = (reply: Received): ModelReply => {
      const ending = endingIn(reply, model);
      const fault = faultIn(reply, ending);
      if (fault) throw new Error(fault);
      const { message, calls, cutOff, paused } = readReply(reply, ending, context);
      const end = completionEndOf(reply, ending, warnings);
      completion.succeedWith(end, message);
      recordProviderCalls(run, step, paused);
      const unmetered = end.tokens?.inputTokens === undefined && end.tokens?.outputTokens === undefined;
      return { message, calls, cutOff, paused, sequence: completion.sequence, unmetered };
    };

    try {
      if (cancellation.aborted) throw cancellation.reason;
      received = await cancellation.race(completion.within(ask));
      if (!reader) received = receivedWhole(received);
      return accept(received);
    } catch (thrown) {
      reader?.cancel();
      const rejected = cancellation.aborted ? undefined : replyBehind(thrown, received);
      if (rejected) return accept(rejected);
      const error = cancellation.aborted ? cancellation.reason : explained(thrown, received?.wire);
      const ending = received?.content && endingIn(received, model);
      const response = received && ending && readReply(received, ending, { ...context, uniqueId: (id) => id }).message;
      const tooLarge = !cancellation.aborted && isTooLarge(error, received?.wire?.error);
      if (tooLarge) completion.facts = { ...completion.facts, tooLarge };
      completion.fail(
        error,
        !received && wasTurnedDown(error)
          ? undefined
          : { ...completionEndOf(received ?? {}, ending, warnings), response },
      );
      const fault: Fault = cancellation.timedOut
        ? { reason: 'timeout', message: `The model gave no reply within ${timeoutMs} ms.`, error, retryable: true }
        : faultOf(error, received !== undefined);
      if (reader && response && partsOf(response).some((part) => 'text' in part && part.text !== '')) {
        const { sequence } = completion;
        run.emit({ type: 'answer-withdrawn', sequence, text: textOf(response), reason: fault.message });
      }
      recordProviderCalls(run, step, false);
      if (prompter.carryover.sendsBack && refusesEarlierReplies(messageOf(error))) {
        // The next request is put together anew, and finds this refusal on record.
        this.#last = undefined;
        return { ...fault, mended: true };
      }
      return tooLarge ? { ...fault, retryable: false, tooLarge } : fault;
    } finally {
      if (cancellation !== runCancellation) cancellation.dispose();
    }
  }

  #setUpFor({ model, toolbox, fallback }: Step): SetUp {
    const offer = toolbox.offerTo(model);
    const last = this.#last;
    if (last?.prompter.model === model && last.prompter.offer === offer && last.fallback === fallback) return last;
    const context: ReplyContext = {
      model,
      toolName: (name) => offer.toolName(name),
      uniqueId: (id) => this.#uniqueId(id),
    };
    const carryover = new Carryover(model, new Authorship(model, fallback, this.#run.log));
    this.#last = { prompter: new Prompter(model, offer, carryover), context, fallback };
    return this.#last;
  }

  #optionsFor({ settings, request }: Step, prompter: Prompter): LanguageModelV4CallOptions {
    const { offer } = prompter;
    const toolChoice = settings?.toolChoice ?? 'auto';
    const canCall = offer.tools.length > 0 && toolChoice !== 'none';
    const options: LanguageModelV4CallOptions = { prompt: prompter.promptFor(request, canCall) };
    if (settings) Object.assign(options, settings, { toolChoice: undefined });
    if (this.#streamed && wantsRawEvents(prompter.model)) options.includeRawChunks = true;
    if (offer.tools.length === 0) return options;
    options.tools = offer.tools;
    if (typeof toolChoice === 'string') options.toolChoice = { type: toolChoice };
    else if (offer.leftOut.includes(toolChoice.toolName)) options.toolChoice = { type: 'auto' };
    else options.toolChoice = { type: 'tool', toolName: offer.providerName(toolChoice.toolName) };
    return options;
  }

  /** Providers send empty and repeated ids, and refuse them back. Nine letters and digits is a form that all accept. */
  #uniqueId(providerId: string): string {
    let id = providerId;
    for (let count = this.#callIds.size; !id || this.#callIds.has(id); count++)
      id = `call${count.toString(36).padStart(5, '0')}`;
    this.#callIds.add(id);
    return id;
  }
}
