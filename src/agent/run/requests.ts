import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Message } from '../../diagnostics/record/messages.js';
import type { CompletionWarning, LeftOut } from '../../diagnostics/record/types.js';
import { checkKeys, type Keys } from '../../values/check-options.js';
import type { Blueprint } from '../blueprint.js';
import { type LanguageModel, type ModelSettings, mergeSettings, requireModel } from '../model/language-model.js';
import type { StepChanges } from '../options.js';
import type { Toolbox } from '../toolbox.js';
import { outputInstructions } from './answer.js';

/** All that goes into one request. */
export interface Step {
  readonly model: LanguageModel;
  readonly toolbox: Toolbox;
  readonly settings: ModelSettings | undefined;
  /** Sealed, instructions first. */
  readonly request: readonly Message[];
  /** How many of its messages are the instructions. */
  readonly instructions: number;
  /** `prepareStep` gave its messages. */
  readonly rewritten: boolean;
  /** `prepareStep` took every tool away. */
  readonly toolless: boolean;
  readonly leftOut?: LeftOut | undefined;
  /** Which of the fallback models it asks, counted from 1. */
  readonly fallback?: number | undefined;
  /** What that model is not given of the settings. */
  readonly warning?: CompletionWarning | undefined;
}

const NO_CHANGES: StepChanges = {};
const CHANGE_KEYS: Keys<StepChanges> = { model: 1, instructions: 1, tools: 1, handoffs: 1, messages: 1, settings: 1 };

/** Puts together the requests of one run, from its agent and what `prepareStep` changes. */
export class Requests {
  /** The tools of the latest step. */
  toolbox: Toolbox;
  readonly #blueprint: Blueprint;
  readonly #run: OpenRun;
  readonly #settings: ModelSettings | undefined;
  readonly #outputInstructions: string | undefined;
  #instructions: string | undefined;
  #system: readonly Message[];
  #conversation: readonly Message[] | undefined;
  #request: Message[] = [];

  constructor(blueprint: Blueprint, run: OpenRun, settings: ModelSettings | undefined) {
    this.toolbox = blueprint.toolbox;
    this.#blueprint = blueprint;
    this.#run = run;
    this.#settings = mergeSettings(blueprint.options.settings, settings);
    this.#outputInstructions = blueprint.output && outputInstructions(blueprint.output);
    this.#system = this.#systemFor(blueprint.options.instructions);
  }

  /** The step that sends `messages`, which are sealed. An array that comes again must only have grown. */
  next(messages: readonly Message[], changes: StepChanges = NO_CHANGES): Step {
    checkKeys('What prepareStep returns', changes, CHANGE_KEYS);
    const { options, toolbox } = this.#blueprint;
    const { model = options.model, instructions = options.instructions } = changes;
    if (changes.model) requireModel(model);
    if (instructions !== this.#instructions) this.#system = this.#systemFor(instructions);
    const before = this.toolbox;
    const { tools, handoffs = !tools } = changes;
    this.toolbox =
      tools || !handoffs ? before.with(tools ?? options.tools ?? [], handoffs ? toolbox.handoffs : []) : toolbox;
    if (this.toolbox !== before) this.#run.log.offer(this.toolbox.offered);
    const request = changes.messages
      ? this.#run.requests.seal([...this.#system, ...changes.messages], messages)
      : this.#requestFor(messages);
    return {
      model,
      toolbox: this.toolbox,
      settings: mergeSettings(this.#settings, changes.settings),
      request,
      instructions: this.#system.length,
      rewritten: changes.messages !== undefined,
      toolless: tools !== undefined && this.toolbox.offered.size === 0,
    };
  }

  // The request grows with the conversation, in place of being copied, so that a step costs the same however many came before.
  #requestFor(messages: readonly Message[]): readonly Message[] {
    if (messages !== this.#conversation) this.#request = [...this.#system];
    this.#conversation = messages;
    for (let index = this.#request.length - this.#system.length; index < messages.length; index++) {
      this.#request.push(messages[index] as Message);
    }
    return this.#request;
  }

  #systemFor(instructions: string | undefined): readonly Message[] {
    this.#conversation = undefined;
    this.#instructions = instructions;
    const content = [instructions, this.#outputInstructions].filter(Boolean).join('\n\n');
    return content ? [Object.freeze({ role: 'system', content })] : [];
  }
}
