import { READ_RESULT } from '../diagnostics/record/feedback.js';
import type { OfferedTool } from '../diagnostics/record/run-log.js';
import { withJsonForString } from '../tools/define-tool.js';
import { withChecks } from '../tools/named-checks.js';
import { type AnyTool, offeredAs, specOf, type ToolSpec, toolsByName } from '../tools/spec.js';
import type { ToolSet } from '../tools/tool.js';
import { readResultTool } from './context/read-result.js';
import { type Offer, offerTools } from './dialects/offer.js';
import type { LanguageModel } from './model/language-model.js';
import type { AgentOptions } from './options.js';

/** What an agent's options say about its tools. */
type ToolDefaults = Pick<AgentOptions, 'strictTools' | 'jsonForString' | 'checks'>;

/** The tools on offer in a step: what can run, and how each model is told of it. */
export class Toolbox {
  /** Whether any of them has a `maxResultChars`. */
  readonly limitsResults: boolean = false;
  /** The tools that hand the conversation on. They are among the others. */
  readonly handoffs: readonly AnyTool[];
  readonly #tools: Map<string, AnyTool>;
  readonly #defaults: ToolDefaults;
  readonly #offers = new WeakMap<LanguageModel, Offer>();
  #checked: Map<string, ToolSpec> | undefined;
  #offered: ReadonlyMap<string, OfferedTool> | undefined;
  #definitions: object | undefined;
  #withReader: Toolbox | undefined;

  /** @throws TypeError if one is not a tool, or two share a name. */
  constructor(
    tools: ToolSet<never>,
    { strictTools, jsonForString, checks }: ToolDefaults,
    handoffs: readonly AnyTool[] = [],
  ) {
    this.#tools = toolsByName(handoffs.length > 0 ? [...Object.values(tools), ...handoffs] : tools);
    this.#defaults = { strictTools, jsonForString, checks };
    this.handoffs = handoffs;
    for (const tool of this.#tools.values()) this.limitsResults ||= specOf(tool).maxResultChars !== undefined;
  }

  get names(): string[] {
    return [...this.#tools.keys()];
  }

  find(name: string): ToolSpec | undefined {
    const tool = this.#tools.get(name);
    const { jsonForString, checks } = this.#defaults;
    const spec = tool && withJsonForString(specOf(tool), jsonForString);
    if (!spec || !checks || spec.builtIn) return spec;
    this.#checked ??= new Map();
    if (!this.#checked.has(name)) this.#checked.set(name, withChecks(spec, name, checks));
    return this.#checked.get(name);
  }

  /** The tools as checks know them. */
  get offered(): ReadonlyMap<string, OfferedTool> {
    this.#offered ??= new Map([...this.#tools].map(([name, tool]) => [name, offeredAs(specOf(tool))]));
    return this.#offered;
  }

  /** What any model is told of them, to estimate its size by. */
  get definitions(): object {
    this.#definitions ??= [...this.#tools.values()].map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema,
    }));
    return this.#definitions;
  }

  /** The toolbox for other tools, which is this one if they are the same. */
  with(tools: ToolSet<never>, handoffs: readonly AnyTool[] = []): Toolbox {
    const wanted = [...Object.values(tools), ...handoffs];
    const same =
      wanted.length === this.#tools.size && [...this.#tools.values()].every((tool, index) => tool === wanted[index]);
    return same ? this : new Toolbox(tools, this.#defaults, handoffs);
  }

  /** These tools, and the one that reads shortened results. */
  withReader(): Toolbox {
    if (this.#tools.has(READ_RESULT)) return this;
    this.#withReader ??= new Toolbox([...this.#tools.values(), readResultTool()], this.#defaults);
    return this.#withReader;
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
