import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { type Message, partsOf } from '../../diagnostics/record/messages.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { Authorship } from '../dialects/authorship.js';
import { Carryover } from '../dialects/carry-over.js';
import { THINKING_OFF, withoutThinkingIfRefused } from '../dialects/thinking.js';
import type { Step } from '../run/requests.js';
import type { Fault } from './faults.js';
import { type ModelReply, ModelRequest, type SetUp } from './model-request.js';
import { Prompter } from './prompt.js';
import { wantsRawEvents } from './read-stream.js';
import type { ReplyContext } from './reply.js';

/** Supplies a run's replies: a `ModelCaller`, or a replay. */
export type StepAnswerer = Pick<ModelCaller, 'call'>;

/** The interface through which an agent uses a replay. */
export interface ModelStandIn {
  answererFor(run: OpenRun): StepAnswerer;
  /** False if the recorded run did not count repeated invalid calls. The replay must then not count them either. */
  countsRepeats(run: OpenRun): boolean;
  /** True only if the recorded run stopped here for lack of a price. Replayed replies have their recorded costs. */
  needsPrices(run: OpenRun): boolean;
}

function callIdsIn(messages: readonly Message[]): Set<string> {
  const ids = new Set<string>();
  for (const message of messages) {
    for (const part of partsOf(message)) if (part.type === 'tool-call') ids.add(part.toolCallId);
  }
  return ids;
}

/** Sends a run's requests to the model, streamed or not, and records each one however it ends. */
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

  /** One attempt at a step. It resolves promptly on abort, even if the provider ignores the signal. */
  call(step: Step, runCancellation: Cancellation, timeoutMs: number | undefined): Promise<ModelReply | Fault> {
    const setUp = this.#setUpFor(step);
    const { prompter } = setUp;
    const asGiven = this.#optionsFor(step, prompter);
    const options = step.settings ? withoutThinkingIfRefused(step.model as LanguageModelV4, asGiven) : asGiven;
    let { warnings } = prompter;
    if (step.warning) warnings = [...warnings, step.warning];
    if (options !== asGiven) warnings = [...warnings, THINKING_OFF];
    const cancellation = timeoutMs === undefined ? runCancellation : runCancellation.child(timeoutMs);
    if (cancellation.possible) options.abortSignal = cancellation.signal;
    const reply = new ModelRequest(this.#run, step, setUp, warnings, cancellation).send(options, this.#streamed);
    return cancellation === runCancellation ? reply : reply.finally(() => cancellation.dispose());
  }

  #setUpFor({ model, toolbox, fallback }: Step): SetUp {
    const offer = toolbox.offerTo(model);
    const last = this.#last?.refused ? undefined : this.#last;
    if (last?.prompter.model === model && last.prompter.offer === offer && last.fallback === fallback) return last;
    const context: ReplyContext = {
      model,
      toolName: (name) => offer.toolName(name),
      uniqueId: (id) => this.#uniqueId(id),
    };
    const carryover = new Carryover(model, new Authorship(model, fallback, this.#run.log));
    this.#last = { prompter: new Prompter(model, offer, carryover), context, fallback, refused: false };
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

  /** Providers send empty and repeated ids, but refuse to receive them. They all accept nine letters and digits. */
  #uniqueId(providerId: string): string {
    let id = providerId;
    for (let count = this.#callIds.size; !id || this.#callIds.has(id); count++)
      id = `call${count.toString(36).padStart(5, '0')}`;
    this.#callIds.add(id);
    return id;
  }
}
