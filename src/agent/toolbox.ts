import { withJsonForString } from '../tools/define-tool.js';
import { type AnyTool, specOf, type ToolSpec, toolsByName } from '../tools/spec.js';
import type { ToolSet } from '../tools/tool.js';
import { type Offer, offerTools } from './dialects/offer.js';
import type { LanguageModel } from './model/language-model.js';
import type { AgentOptions } from './options.js';

/** An agent's options for the tools that have none of their own. */
type ToolDefaults = Pick<AgentOptions, 'strictTools' | 'jsonForString'>;

/** The tools on offer in a step: what can run, and how each model is told of it. */
export class Toolbox {
  readonly #tools: Map<string, AnyTool>;
  readonly #defaults: ToolDefaults;
  readonly #offers = new WeakMap<LanguageModel, Offer>();

  /** @throws TypeError if one is not a tool, or two share a name. */
  constructor(tools: ToolSet<never>, { strictTools, jsonForString }: ToolDefaults) {
    this.#tools = toolsByName(tools);
    this.#defaults = { strictTools, jsonForString };
  }

  get names(): string[] {
    return [...this.#tools.keys()];
  }

  find(name: string): ToolSpec | undefined {
    const tool = this.#tools.get(name);
    return tool && withJsonForString(specOf(tool), this.#defaults.jsonForString);
  }

  /** The toolbox for other tools, which is this one if they are the same. */
  with(tools: ToolSet<never>): Toolbox {
    const wanted = Object.values(tools);
    const same =
      wanted.length === this.#tools.size && [...this.#tools.values()].every((tool, index) => tool === wanted[index]);
    return same ? this : new Toolbox(tools, this.#defaults);
  }

  /** The tools in a model's dialect. */
  offerTo(model: LanguageModel): Offer {
    let offer = this.#offers.get(model);
    if (!offer) {
      const offered = [...this.#tools.values()].map((tool) => {
        const { strict = this.#defaults.strictTools ?? false, decoder } = specOf(tool);
        const { name, description, inputSchema } = tool;
        return { name, description, inputSchema, strict: strict && !decoder.nullDiffersFromAbsent };
      });
      offer = offerTools(model, offered);
      this.#offers.set(model, offer);
    }
    return offer;
  }
}
