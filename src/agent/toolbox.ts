import { READ_RESULT } from '../diagnostics/record/feedback.js';
import type { OfferedTool } from '../diagnostics/record/run-log.js';
import { type AgentTools, ownTools } from '../tools/ai-sdk/from-ai-sdk.js';
import { withJsonForString } from '../tools/define-tool.js';
import { checksFor, EVERY_TOOL, withChecks } from '../tools/named-checks.js';
import { type AnyTool, offeredAs, type ProviderTool, specOf, type ToolSpec, toolsByName } from '../tools/spec.js';
import { readResultTool } from './context/read-result.js';
import { type AgentOffer, offerOf } from './dialects/agent-offer.js';
import type { LanguageModel } from './model/language-model.js';
import type { AgentOptions } from './options.js';

/** The agent options that apply to all its tools. */
type ToolDefaults = Pick<AgentOptions, 'strictTools' | 'jsonForString' | 'checks'>;

type RunByProvider = ToolSpec & { readonly provider: ProviderTool };

const isRunByProvider = (spec: ToolSpec): spec is RunByProvider => spec.provider?.runs === true;

/** The tools that already have a warning. `prepareStep` can make a new toolbox for every step. */
const warnedOf = new Set<string>();

/**
 * Handles checks on a tool that the provider runs. A check under `'*'` only causes a warning.
 * @throws TypeError if a check names the tool.
 */
function requireUnchecked(name: string, checks: NonNullable<ToolDefaults['checks']>): void {
  const why = `The provider runs "${name}" on its own servers, before any check can see the call`;
  const shared = checksFor(EVERY_TOOL, checks).length;
  if (checksFor(name, checks).length > shared)
    throw new TypeError(
      `checks.${name} can't be enforced. ${why}. Remove the check, or use a tool that runs in your process.`,
    );
  if (shared === 0 || warnedOf.has(name)) return;
  warnedOf.add(name);
  process.emitWarning(
    `${why}, so the checks under '*' do not cover it. If they must, use a tool that runs in your process.`,
    'OnrecordCheckWarning',
  );
}

/** The tools offered in a step. It finds the tool for a call, and builds the definitions that each model is sent. */
export class Toolbox {
  /** Whether any tool has a `maxResultChars`. */
  readonly limitsResults: boolean;
  /** The tools that the provider runs. They are offered to the model, but `names` and `find` leave them out. */
  readonly runByProvider: readonly RunByProvider[];
  /** The handoff tools. `names` and `find` include them. */
  readonly handoffs: readonly AnyTool[];
  readonly #tools: Map<string, AnyTool>;
  readonly #defaults: ToolDefaults;
  readonly #offers = new WeakMap<LanguageModel, AgentOffer>();
  #checked: Map<string, ToolSpec> | undefined;
  #offered: ReadonlyMap<string, OfferedTool> | undefined;
  #definitions: object | undefined;
  #withReader: Toolbox | undefined;

  /** @throws TypeError for a value that is not a tool, a repeated name, or a check on a tool that the provider runs. */
  constructor(
    given: AgentTools<never>,
    { strictTools, jsonForString, checks }: ToolDefaults,
    handoffs: readonly AnyTool[] = [],
  ) {
    const tools = ownTools(given);
    this.#tools = toolsByName(handoffs.length > 0 ? [...Object.values(tools), ...handoffs] : tools);
    this.#defaults = { strictTools, jsonForString, checks };
    this.handoffs = handoffs;
    const specs = [...this.#tools.values()].map(specOf);
    this.limitsResults = specs.some(({ maxResultChars }) => maxResultChars !== undefined);
    this.runByProvider = specs.filter(isRunByProvider);
    if (checks) for (const { name } of this.runByProvider) requireUnchecked(name, checks);
  }

  get names(): string[] {
    const names = [...this.#tools.keys()];
    return this.runByProvider.length > 0 ? names.filter((name) => this.find(name)) : names;
  }

  find(name: string): ToolSpec | undefined {
    const tool = this.#tools.get(name);
    const { jsonForString, checks } = this.#defaults;
    const spec = tool && withJsonForString(specOf(tool), jsonForString);
    if (spec && isRunByProvider(spec)) return undefined;
    if (!spec || !checks || spec.builtIn) return spec;
    this.#checked ??= new Map();
    if (!this.#checked.has(name)) this.#checked.set(name, withChecks(spec, name, checks));
    return this.#checked.get(name);
  }

  /** What checks can know about each tool, by name. */
  get offered(): ReadonlyMap<string, OfferedTool> {
    this.#offered ??= new Map([...this.#tools].map(([name, tool]) => [name, offeredAs(specOf(tool))]));
    return this.#offered;
  }

  /** The tools' definitions in no provider's dialect, for estimating a request's size. */
  get definitions(): object {
    this.#definitions ??= [...this.#tools.values()].map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema,
    }));
    return this.#definitions;
  }

  /** Returns a toolbox with these tools instead, or this toolbox if the tools are the same. */
  with(tools: AgentTools<never>, handoffs: readonly AnyTool[] = []): Toolbox {
    const wanted = [...Object.values(ownTools(tools)), ...handoffs];
    const same =
      wanted.length === this.#tools.size && [...this.#tools.values()].every((tool, index) => tool === wanted[index]);
    return same ? this : new Toolbox(tools, this.#defaults, handoffs);
  }

  /** Returns a toolbox that also has the tool for reading shortened results. */
  withReader(): Toolbox {
    if (this.#tools.has(READ_RESULT)) return this;
    this.#withReader ??= new Toolbox([...this.#tools.values(), readResultTool()], this.#defaults);
    return this.#withReader;
  }

  /**
   * The tools in a model's dialect.
   * @internal Its type comes from a provider package, which users' compilers must not need.
   */
  offerTo(model: LanguageModel): AgentOffer {
    let offer = this.#offers.get(model);
    if (!offer) {
      offer = offerOf(model, [...this.#tools.values()], this.#defaults.strictTools ?? false);
      this.#offers.set(model, offer);
    }
    return offer;
  }
}
