import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Message } from '../../diagnostics/record/messages.js';
import type { CompletionWarning, LeftOut } from '../../diagnostics/record/types.js';
import { checkKeys, type Keys } from '../../values/check-options.js';
import type { Blueprint } from '../blueprint.js';
import { type LanguageModel, type ModelSettings, mergeSettings, requireModel } from '../model/language-model.js';
import type { StepChanges } from '../options.js';
import type { Toolbox } from '../toolbox.js';
import { outputInstructions } from './answer.js';

/** Everything that goes into one request. */
export interface Step {
  readonly model: LanguageModel;
  readonly toolbox: Toolbox;
  readonly settings: ModelSettings | undefined;
  /** The sealed messages (see `sealMessage`), starting with the instructions. */
  readonly request: readonly Message[];
  /** How many of its messages are the instructions. */
  readonly instructions: number;
  /** `prepareStep` replaced the messages. */
  readonly rewritten: boolean;
  /** `prepareStep` took every tool away. */
  readonly toolless: boolean;
  readonly leftOut?: LeftOut | undefined;
  /** Which fallback model is asked, counted from 1. */
  readonly fallback?: number | undefined;
  /** Says which settings were withheld from the fallback model. */
  readonly warning?: CompletionWarning | undefined;
}

const NO_CHANGES: StepChanges = {};
const CHANGE_KEYS: Keys<StepChanges> = { model: 1, instructions: 1, tools: 1, handoffs: 1, messages: 1, settings: 1 };

/** Builds a run's requests, from its agent's options and the changes that `prepareStep` returns. */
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

  /**
   * Builds the step that sends `messages`, which are sealed. If you pass the same array again, it may only have grown.
   */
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

  // Appends to the previous request instead of copying it, so that a step's cost does not grow with the conversation.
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
