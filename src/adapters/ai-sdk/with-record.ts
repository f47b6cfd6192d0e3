import type { InferGenerateOutput, InferToolInput, OutputInterface, ToolSet } from 'ai';
import {
  type Checks,
  type ChecksByName,
  type GivenOptions,
  type HostOptions,
  readOptions,
  requireNamedTools,
} from '../host/options.js';
import { requireHost } from '../host/version.js';
import { ai6Hooks } from './ai-6/hooks.js';
import { type Ai7Options, ai7Callbacks, ai7Hooks } from './ai-7-hooks.js';
import { Lifecycle } from './lifecycle.js';
import { isAi6, refuseOldAi } from './major.js';
import { RecordedTool } from './recorded-tool.js';
import type { AgentSettings, CallOptions, ContextOf, RuntimeContext } from './types.js';

type ArgumentsOf<Tool extends ToolSet[string]> = '~args' extends keyof Tool
  ? NonNullable<Tool['~args']> extends [infer Args]
    ? Args
    : never
  : InferToolInput<Tool>;

/** A check or a list of checks for each tool, by the tool's name and typed by its arguments. Those under `'*'` run on every tool. */
export type ToolChecks<Tools extends ToolSet, Context = unknown> = {
  readonly [Name in keyof Tools | '*']?: Name extends keyof Tools
    ? Checks<ArgumentsOf<Tools[Name]>, Context>
    : ChecksByName<Context>[string];
};

/** The type of the answer that `checkAnswer` is given. An agent with no `output` has `never` there, and answers in text. */
type AnswerOf<Output extends OutputInterface> = [Output] extends [never] ? string : InferGenerateOutput<Output>;

/** The second argument of `withRecord`: the checks, and what to do with the record. */
export type RecordOptions<Tools extends ToolSet = ToolSet, Context = unknown, Answer = string> = GivenOptions<
  ToolChecks<Tools, NoInfer<Context>>,
  Context,
  Answer
>;

type PrepareCall = (call: Ai7Options) => Ai7Options | undefined | PromiseLike<Ai7Options | undefined>;

const RECORDED = Symbol.for('onrecord.v1.ai-sdk');

function hooksFor(given: Ai7Options, lifecycle: Lifecycle, options: HostOptions): object {
  const tools = new Map<string, RecordedTool>();
  for (const [name, tool] of Object.entries(given.tools ?? {})) tools.set(name, new RecordedTool(name, tool, options));
  return (isAi6() ? ai6Hooks : ai7Hooks)(given, lifecycle, tools);
}

function recorded(given: Ai7Options & { prepareCall?: PrepareCall }, options: HostOptions): object {
  const agentName = given.id ?? (given.telemetry ?? given.experimental_telemetry)?.functionId ?? 'ai-sdk';
  const lifecycle = new Lifecycle(options, agentName);
  const hooks = hooksFor(given, lifecycle, options);
  const callbacks = isAi6() ? {} : ai7Callbacks(given, lifecycle);
  const { prepareCall } = given;
  const originals = Object.fromEntries(Object.keys(hooks).map((key) => [key, Reflect.get(given, key)]));
  // An agent's `prepareCall` is given the user's own options, and what it returns is wrapped again.
  const prepare: PrepareCall = async (call) => {
    const unwrapped = { ...call, ...originals } as Ai7Options;
    const prepared = (await prepareCall?.(unwrapped)) ?? unwrapped;
    return { ...prepared, ...hooksFor(prepared, lifecycle, options) };
  };
  return { ...given, ...hooks, ...callbacks, ...(prepareCall && { prepareCall: prepare }), [RECORDED]: true };
}

/**
 * Wraps the options of `generateText` or `streamText`, in ai 6 or ai 7. Each call that is made with the result decodes
 * the tools' arguments from the model's own text, runs the checks, and is recorded as one run. You can add a prompt or
 * messages to the result. Pass every other option to `withRecord`.
 * @throws TypeError if a setting names no tool that has an `execute`, if `history` can't be read, or if ai 6 is given an option of ai 7.
 * @throws Error if the installed `ai` is too old.
 */
export function withRecord<
  Tools extends ToolSet,
  Runtime extends RuntimeContext = RuntimeContext,
  Output extends OutputInterface = OutputInterface<string, string, never>,
  Context = ContextOf<Runtime>,
>(
  options: CallOptions<Tools, Runtime, Output>,
  record?: RecordOptions<NoInfer<Tools>, Context, NoInfer<AnswerOf<Output>>>,
): NoInfer<CallOptions<Tools, Runtime, Output>>;
/** Wraps the settings of a `ToolLoopAgent`. Each call of `generate` or `stream` decodes arguments exactly, runs the checks, and is recorded as one run. */
export function withRecord<
  Call = never,
  Tools extends ToolSet = Record<never, never>,
  Runtime extends RuntimeContext = RuntimeContext,
  Output extends OutputInterface = never,
  Context = ContextOf<Runtime>,
>(
  settings: AgentSettings<Call, Tools, Runtime, Output>,
  record?: RecordOptions<NoInfer<Tools>, Context, NoInfer<AnswerOf<Output>>>,
): AgentSettings<Call, Tools, Runtime, Output>;
export function withRecord(hostOptions: object, record: object = {}): object {
  const given = hostOptions as Ai7Options;
  if (RECORDED in given)
    throw new TypeError(
      "These options came from withRecord, and can't be wrapped again. Call it once, with all of the options.",
    );
  refuseOldAi('withRecord');
  if (!isAi6()) requireHost('ai');
  if ('checks' in given || 'checkAnswer' in given)
    process.emitWarning(
      "`checks` and `checkAnswer` do nothing among the AI SDK's options. Pass them in the second argument: withRecord(options, { checks }).",
      'OnrecordOptionWarning',
    );
  const options = readOptions(record);
  const runnable = Object.entries(given.tools ?? {}).flatMap(([name, tool]) => (tool.execute ? name : []));
  requireNamedTools(options, runnable, 'prepareCall' in given);
  return recorded(given, options);
}
