import type {
  GenerateTextInclude,
  InferGenerateOutput,
  InferToolInput,
  OutputInterface,
  streamText,
  ToolLoopAgentSettings,
  ToolSet,
} from 'ai';
import {
  type Checks,
  type ChecksByName,
  type GivenOptions,
  type HostOptions,
  readOptions,
  requireNamedTools,
} from '../host/options.js';
import { requireHost } from '../host/version.js';
import { approvalRules } from './approvals.js';
import { Lifecycle } from './lifecycle.js';
import { recordedModel, repairHook } from './recorded-model.js';
import { RecordedTool } from './recorded-tool.js';

type RuntimeContext = Record<string, unknown>;

/** The options of `streamText`, which hold those of `generateText`. */
type CallOptions<Tools extends ToolSet, Runtime extends RuntimeContext, Output extends OutputInterface> = Parameters<
  typeof streamText<Tools, Runtime, Output>
>[0] & { include?: GenerateTextInclude };

type ArgumentsOf<Tool extends ToolSet[string]> = '~args' extends keyof Tool
  ? NonNullable<Tool['~args']> extends [infer Args]
    ? Args
    : never
  : InferToolInput<Tool>;

/** Checks by tool name, each typed by its tool's arguments, and under `'*'` for every tool. */
export type ToolChecks<Tools extends ToolSet, Context = unknown> = {
  readonly [Name in keyof Tools | '*']?: Name extends keyof Tools
    ? Checks<ArgumentsOf<Tools[Name]>, Context>
    : ChecksByName<Context>[string];
};

/** What the caller gets as `output`. An agent without one has the type `never` for it. */
type AnswerOf<Output extends OutputInterface> = [Output] extends [never] ? string : InferGenerateOutput<Output>;

/** What `withRecord` can be given besides the AI SDK's options. */
export type RecordOptions<Tools extends ToolSet = ToolSet, Context = unknown, Answer = string> = GivenOptions<
  ToolChecks<Tools, NoInfer<Context>>,
  Context,
  Answer
>;

type AnyOptions = CallOptions<ToolSet, RuntimeContext, OutputInterface> & { id?: string };
type PrepareCall = (call: AnyOptions) => AnyOptions | undefined | PromiseLike<AnyOptions | undefined>;

const RECORDED = Symbol.for('onrecord.v1.ai-sdk');

/** The options that stand between the AI SDK and the tools. An agent's `prepareCall` can replace them for one call. */
function aroundTools(given: AnyOptions, lifecycle: Lifecycle, options: HostOptions): Partial<AnyOptions> {
  const tools = new Map<string, RecordedTool>();
  for (const [name, tool] of Object.entries(given.tools ?? {})) tools.set(name, new RecordedTool(name, tool, options));
  return {
    telemetry: lifecycle.telemetry(given.telemetry ?? given.experimental_telemetry, tools),
    tools: Object.fromEntries([...tools].map(([name, tool]) => [name, tool.forHost()])),
    toolApproval: approvalRules(given.toolApproval, tools, lifecycle),
    repairToolCall: repairHook(given.repairToolCall ?? given.experimental_repairToolCall),
    // A step can name another model, so it is wrapped here.
    async prepareStep(step) {
      try {
        const changes = await given.prepareStep?.(step);
        return { ...changes, model: recordedModel(changes?.model ?? step.model, tools) };
      } catch (error) {
        lifecycle.noteFailure(step.steps[0]?.callId, error);
        throw error;
      }
    },
  };
}

function recorded(given: AnyOptions & { prepareCall?: PrepareCall }, options: HostOptions): object {
  const lifecycle = new Lifecycle(options, given.abortSignal);
  const hooks = aroundTools(given, lifecycle, options);
  const agentName = given.id ?? (given.telemetry ?? given.experimental_telemetry)?.functionId ?? 'ai-sdk';
  const { prepareCall } = given;
  const originals = Object.fromEntries(Object.keys(hooks).map((key) => [key, given[key as keyof AnyOptions]]));
  const callbacks: Partial<AnyOptions> = {
    async onStart(event) {
      lifecycle.start(event, agentName);
      await (given.onStart ?? given.experimental_onStart)?.(event);
    },
    async onStepStart(event) {
      lifecycle.startStep(event);
      await (given.onStepStart ?? given.experimental_onStepStart)?.(event);
    },
    async onEnd(event) {
      await lifecycle.end(event);
      await (given.onEnd ?? given.onFinish)?.(event);
    },
  };
  const prepare: PrepareCall = async (call) => {
    const unwrapped = { ...call, ...originals } as AnyOptions;
    const prepared = (await prepareCall?.(unwrapped)) ?? unwrapped;
    return { ...prepared, ...aroundTools(prepared, lifecycle, options) } as AnyOptions;
  };
  return { ...given, ...hooks, ...callbacks, ...(prepareCall && { prepareCall: prepare }), [RECORDED]: true };
}

/**
 * Gives the options of `generateText` or `streamText` back with every tool's arguments decoded from the model's own
 * text, the checks in place, and the run on record until it ends.
 * @throws TypeError for a setting that names no tool with an `execute`, or a history that can't be read.
 */
export function withRecord<
  Tools extends ToolSet,
  Runtime extends RuntimeContext = RuntimeContext,
  Output extends OutputInterface = OutputInterface<string, string, never>,
  Context = Runtime,
>(
  options: CallOptions<Tools, Runtime, Output>,
  record?: RecordOptions<NoInfer<Tools>, Context, NoInfer<AnswerOf<Output>>>,
): NoInfer<CallOptions<Tools, Runtime, Output>>;
/** The same for the settings of a `ToolLoopAgent`. Each of its calls is a run of its own. */
export function withRecord<
  Call = never,
  Tools extends ToolSet = Record<never, never>,
  Runtime extends RuntimeContext = RuntimeContext,
  Output extends OutputInterface = never,
  Context = Runtime,
>(
  settings: ToolLoopAgentSettings<Call, Tools, Runtime, Output>,
  record?: RecordOptions<NoInfer<Tools>, Context, NoInfer<AnswerOf<Output>>>,
): ToolLoopAgentSettings<Call, Tools, Runtime, Output>;
export function withRecord(hostOptions: object, record: object = {}): object {
  const given = hostOptions as AnyOptions;
  if (RECORDED in given) throw new TypeError('These options have been through withRecord. Call it once, on the whole.');
  requireHost('ai');
  if ('checks' in given || 'checkAnswer' in given)
    process.emitWarning(
      "Checks among the AI SDK's options do nothing. Give them as withRecord's second argument.",
      'OnrecordOptionWarning',
    );
  const options = readOptions(record);
  const runnable = Object.entries(given.tools ?? {}).flatMap(([name, tool]) => (tool.execute ? name : []));
  requireNamedTools(options, runnable, 'prepareCall' in given);
  return recorded(given, options);
}
