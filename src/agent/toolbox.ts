import type { OfferedTool } from '../diagnostics/record/run-log.js';
import { withJsonForString } from '../tools/define-tool.js';
import { withChecks } from '../tools/named-checks.js';
import { type AnyTool, offeredAs, specOf, type ToolSpec, toolsByName } from '../tools/spec.js';
import type { ToolSet } from '../tools/tool.js';
import { type Offer, offerTools } from './dialects/offer.js';
import type { LanguageModel } from './model/language-model.js';
import type { AgentOptions } from './options.js';

/** What an agent's options say about its tools. */
type ToolDefaults = Pick<AgentOptions, 'strictTools' | 'jsonForString' | 'checks'>;

/** The tools on offer in a step: what can run, and how each model is told of it. */
export class Toolbox {
  readonly #tools: Map<string, AnyTool>;
  readonly #defaults: ToolDefaults;
  readonly #offers = new WeakMap<LanguageModel, Offer>();
  #checked: Map<string, ToolSpec> | undefined;
  #offered: ReadonlyMap<string, OfferedTool> | undefined;

  /** @throws TypeError if one is not a tool, or two share a name. */
  constructor(tools: ToolSet<never>, { strictTools, jsonForString, checks }: ToolDefaults) {
    this.#tools = toolsByName(tools);
    this.#defaults = { strictTools, jsonForString, checks };
  }

  get names(): string[] {
    return [...this.#tools.keys()];
  }

  find(name: string): ToolSpec | undefined {
    const tool = this.#tools.get(name);
    const { jsonForString, checks } = this.#defaults;
    const spec = tool && withJsonForString(specOf(tool), jsonForString);
    if (!spec || !checks) return spec;
    this.#checked ??= new Map();
    if (!this.#checked.has(name)) this.#checked.set(name, withChecks(spec, name, checks));
    return this.#checked.get(name);
  }

  /** The tools as checks know them. */
  get offered(): ReadonlyMap<string, OfferedTool> {
    this.#offered ??= new Map([...this.#tools].map(([name, tool]) => [name, offeredAs(specOf(tool))]));
    return this.#offered;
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
