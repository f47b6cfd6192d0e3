import type { Infer, Schema } from '../arguments/decoder.js';
import { shape } from '../arguments/shapes/shape.js';
import type { RunObserver } from '../diagnostics/live/events.js';
import { specFrom, TOOL_KEYS, toolFrom } from '../tools/define-tool.js';
import type { Failure } from '../tools/failure.js';
import type { Tool, ToolContext, ToolOptions } from '../tools/tool.js';
import { checkKeys } from '../values/check-options.js';
import { BLUEPRINT, type Blueprint, blueprintFrom, blueprintOf } from './blueprint.js';
import type { AgentOptions, AgentStream, RunInput, RunOptions, RunResult, StreamOptions } from './options.js';
import { type StartedRun, startRun, subAgentFor } from './run/start-run.js';
import { streamRun } from './stream.js';

/** The type of an agent's answer: the type of its `output` schema, or `string` if it has none. */
export type OutputOf<OutputSchema> = OutputSchema extends Schema ? Infer<OutputSchema> : string;

/** The options argument of `run` and `stream`. It is required only if the agent's tools need a `context`. */
export type OptionsFor<Options, Context> = undefined extends Context
  ? [options?: Options]
  : [options: Options & { readonly context: Context }];

/** The options of `agent.asTool`. They include a tool's options, such as `name`, `timeoutMs` and `needsApproval`. */
export interface AsToolOptions<Context = unknown> extends ToolOptions<{ input: string }, Context> {
  /** What the sub-agent does. The calling model reads this to decide when to call it. */
  readonly description: string;
  /**
   * Lets the sub-agent's calls wait for approval, which also pauses the calling run. If false, a call that would wait
   * is denied. Defaults to true in `onrecord/conversations`, and to false elsewhere.
   */
  readonly canPause?: boolean | undefined;
}

/**
 * A model with instructions and tools. An agent keeps no state between runs, so you can use the same agent for many
 * runs at once.
 * @example
 * const agent = new Agent({ name: 'support', model: openai('gpt-5'), tools: [refund] });
 * const { text, diagnostics } = await agent.run('Refund order 42.');
 */
export class Agent<Context = unknown, const OutputSchema extends Schema | undefined = undefined> {
  /** The agent's `name` option. */
  readonly name: string;

  /**
   * Creates an agent. It makes no request until you call `run` or `stream`.
   * @throws TypeError or RangeError if an option is invalid, such as two tools with the same name.
   */
  constructor(options: AgentOptions<NoInfer<OutputOf<OutputSchema>>, Context, OutputSchema>) {
    Object.defineProperty(this, BLUEPRINT, { value: blueprintFrom(options as Blueprint['options']) });
    this.name = options.name;
  }

  /**
   * Runs the agent until the model answers, a call waits for approval, or `stopWhen` is met.
   *
   * If the run fails, the promise rejects with a `RunError`, which has the whole record. If the input or an option is
   * invalid, it rejects with a TypeError or RangeError, and no run starts.
   */
  async run(
    input: RunInput,
    ...[options]: OptionsFor<RunOptions<Context>, Context>
  ): Promise<RunResult<OutputOf<OutputSchema>>> {
    return (await startRun(blueprintOf(this), input, (options ?? {}) as RunOptions).result) as RunResult<
      OutputOf<OutputSchema>
    >;
  }

  /**
   * Like `run`, but returns the run's events as they happen. The run starts immediately, before you read any event.
   * @throws TypeError or RangeError if the input or an option is invalid.
   */
  stream(
    input: RunInput,
    ...[options]: OptionsFor<StreamOptions<Context>, Context>
  ): AgentStream<OutputOf<OutputSchema>> {
    const given = (options ?? {}) as StreamOptions;
    const start = (stream: RunObserver): StartedRun => startRun(blueprintOf(this), input, given, { stream });
    return streamRun(start, given) as AgentStream<OutputOf<OutputSchema>>;
  }

  /**
   * Returns a tool that runs this agent as a sub-agent. The tool has one string parameter, `input`, and its name
   * defaults to the agent's.
   *
   * The tool returns the sub-agent's answer, or a `fail(…)` if the sub-agent's run fails. That run's record is in the
   * caller's `subRuns`.
   */
  asTool(options: AsToolOptions<Context>): Tool<{ input: string }, OutputOf<OutputSchema> | Failure, Context> {
    checkKeys('asTool', options, { ...TOOL_KEYS, canPause: 1 }, 'strict');
    if (options.canPause !== undefined && typeof options.canPause !== 'boolean')
      throw new TypeError("asTool's `canPause` must be true or false.");
    const execute = subAgentFor({ agent: this }) as (args: { input: string }, call: ToolContext<Context>) => unknown;
    const parameters = shape.object({
      input: shape.string({ description: 'The task, with everything needed to do it.' }),
    });
    const own = { parameters, execute, agent: this, agentTools: blueprintOf(this).toolbox.offered };
    return toolFrom(specFrom({ ...options, name: options.name ?? this.name, ...own }));
  }
}
