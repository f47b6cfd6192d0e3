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

/** The type of an agent's answer: its output schema's, or text. */
export type OutputOf<OutputSchema> = OutputSchema extends Schema ? Infer<OutputSchema> : string;

/** The options of a run. They can be left out unless the agent's tools need a context. */
export type OptionsFor<Options, Context> = undefined extends Context
  ? [options?: Options]
  : [options: Options & { readonly context: Context }];

/** How an agent is offered as a tool. */
export interface AsToolOptions<Context = unknown> extends ToolOptions<{ input: string }, Context> {
  readonly description: string;
  /**
   * Lets a call inside it wait for approval, which pauses the runs above it too. Otherwise such a call is denied.
   * The default is true in `onrecord/conversations`, and false elsewhere.
   */
  readonly canPause?: boolean | undefined;
}

/** A model with instructions and tools. It holds no state, so one agent serves any number of runs at once. */
export class Agent<Context = unknown, const OutputSchema extends Schema | undefined = undefined> {
  readonly name: string;

  /** @throws TypeError or RangeError for a mistake in the options, such as two tools with one name. */
  constructor(options: AgentOptions<NoInfer<OutputOf<OutputSchema>>, Context, OutputSchema>) {
    Object.defineProperty(this, BLUEPRINT, { value: blueprintFrom(options as Blueprint['options']) });
    this.name = options.name;
  }

  /** Runs until the model answers, or a call waits for approval. Rejects with a `RunError` that holds the whole record. */
  async run(
    input: RunInput,
    ...[options]: OptionsFor<RunOptions<Context>, Context>
  ): Promise<RunResult<OutputOf<OutputSchema>>> {
    return (await startRun(blueprintOf(this), input, (options ?? {}) as RunOptions).result) as RunResult<
      OutputOf<OutputSchema>
    >;
  }

  /** The same run as `run`, with its events as they happen. It starts at once. */
  stream(
    input: RunInput,
    ...[options]: OptionsFor<StreamOptions<Context>, Context>
  ): AgentStream<OutputOf<OutputSchema>> {
    const given = (options ?? {}) as StreamOptions;
    const start = (stream: RunObserver): StartedRun => startRun(blueprintOf(this), input, given, { stream });
    return streamRun(start, given) as AgentStream<OutputOf<OutputSchema>>;
  }

  /** This agent as another's tool: named after it, with one string parameter, `input`. Its runs are among the caller's `subRuns`. */
  asTool(options: AsToolOptions<Context>): Tool<{ input: string }, OutputOf<OutputSchema> | Failure, Context> {
    checkKeys('asTool', options, { ...TOOL_KEYS, canPause: 1 }, 'strict');
    if (options.canPause !== undefined && typeof options.canPause !== 'boolean')
      throw new TypeError('canPause is true or false.');
    const execute = subAgentFor({ agent: this }) as (args: { input: string }, call: ToolContext<Context>) => unknown;
    const parameters = shape.object({
      input: shape.string({ description: 'The task, with everything needed to do it.' }),
    });
    const own = { parameters, execute, agent: this, agentTools: blueprintOf(this).toolbox.offered };
    return toolFrom(specFrom({ ...options, name: options.name ?? this.name, ...own }));
  }
}
