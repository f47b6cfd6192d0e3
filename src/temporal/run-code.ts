import { activeIn, type Blueprint, blueprintOf, describeAgent } from '../agent/blueprint.js';
import { readableIn } from '../agent/context/fit-request.js';
import type { Readable } from '../agent/context/read-result.js';
import type { RunSettings } from '../agent/options.js';
import { Frame } from '../agent/run/frame.js';
import { type RunLimits, withSettings } from '../agent/run/limits.js';
import type { Toolbox } from '../agent/toolbox.js';
import type { RunObserver } from '../diagnostics/live/events.js';
import type { Message } from '../diagnostics/record/messages.js';
import { sealMessage } from '../diagnostics/record/request-chain.js';
import { snapshot } from '../diagnostics/record/snapshot.js';
import { DraftRun } from '../journal/draft-run.js';
import type { Start } from '../journal/entry-format.js';
import type { JournaledRun } from '../journal/journaled-run.js';
import { ownTools } from '../tools/ai-sdk/from-ai-sdk.js';
import { toolsByName } from '../tools/spec.js';
import { nearest } from '../values/nearest.js';
import { reviveValue } from '../values/saved-value.js';

/** This worker can't serve a run, though another may: it lacks the agent, or has another journal. */
export class SetupError extends Error {
  override readonly name = 'SetupError';
}

/** The code behind a durable run on this worker. The journal holds only names. */
export class RunCode {
  /** The agent that has the conversation. */
  readonly blueprint: Blueprint;
  readonly limits: RunLimits;
  readonly settings: RunSettings;
  readonly #journaled: JournaledRun;
  readonly #context: unknown;
  readonly #line: readonly RunCode[];
  readonly #first: Blueprint;
  #readable: Readable | undefined;

  /**
   * Finds the top agent by its name, and each sub-agent as a tool of the one above.
   * @throws SetupError if one is missing.
   */
  static async of(journaled: JournaledRun, start: Start, agents: ReadonlyMap<string, Blueprint>): Promise<RunCode> {
    const { agentName } = journaled.log.head;
    if (!journaled.parent) {
      const blueprint = agents.get(agentName);
      if (blueprint) return new RunCode(journaled, blueprint, start);
      const close = nearest(agentName, agents.keys());
      const advice = close === undefined ? `It has: ${[...agents.keys()].join(', ')}.` : `Did you mean "${close}"?`;
      throw new SetupError(`This worker has no agent named "${agentName}". ${advice} See \`agents\` in createWorker.`);
    }
    const above = await RunCode.of(journaled.parent, start, agents);
    const { toolName } = journaled.parent.callAt(journaled.index as number);
    const agent = (await above.toolbox()).find(toolName)?.agent;
    if (agent) return new RunCode(journaled, blueprintOf(agent), above);
    throw new SetupError(`On this worker, "${journaled.parent.log.head.agentName}" has no sub-agent "${toolName}".`);
  }

  private constructor(journaled: JournaledRun, first: Blueprint, above: RunCode | Start) {
    const blueprint = activeIn(journaled.log, first);
    if (!blueprint)
      throw new SetupError(
        `On this worker, "${first.options.name}" has no handoff to "${journaled.log.state.activeAgent}".`,
      );
    const below = above instanceof RunCode;
    this.#journaled = journaled;
    this.#context = below ? above.#context : reviveValue(above.context);
    this.#line = below ? [...above.#line, this] : [this];
    this.#first = first;
    this.blueprint = blueprint;
    this.settings = below ? {} : (reviveValue(above.settings) as RunSettings);
    this.limits = withSettings(blueprint.limits, this.settings);
  }

  /** Whether other tasks of this run or its parents can be running at the same time. */
  get crowded(): boolean {
    return this.#line.some((code) => code.limits.toolConcurrency > 1 && (code.#journaled.turn?.calls.length ?? 0) > 1);
  }

  /** Whether its agent has a `stopWhen`, or one that it can hand off to. */
  get hasStopWhen(): boolean {
    const agents = this.#first.team?.().members ?? [this.#first];
    return agents.some(({ options }) => options.stopWhen !== undefined);
  }

  /** The `onEvent` of its agent, and of those above. */
  get observers(): RunObserver[] {
    return this.#line.flatMap((code) => [
      ...new Set([code.#first, code.blueprint].flatMap(({ options }) => options.onEvent ?? [])),
    ]);
  }

  /** Opens the run as the journal has it now, under the budgets and approvers of all the runs above it. */
  takeUp(op: string): { run: DraftRun; frame: Frame } {
    const run = DraftRun.of(this.#journaled, { context: this.#context, observers: this.observers, op });
    const frames = run.line.map((level, depth) => {
      const code = this.#line[depth] as RunCode;
      describeAgent(level.log, code.blueprint);
      const frame = new Frame(level, { blueprint: code.blueprint, limits: code.limits, canPause: true });
      frame.readable = code.#readable;
      if (code.#journaled.unmetered) frame.markUnmetered();
      return frame;
    });
    return { run, frame: frames.at(-1) as Frame };
  }

  /** The tools that the latest step offered. Code can't be stored, so where `prepareStep` chose them, it is asked again. */
  async toolbox(): Promise<Toolbox> {
    const { toolbox, options } = this.blueprint;
    const { log, step: latest } = this.#journaled;
    const offering = (tools: Toolbox, shown: readonly Message[]): Toolbox => {
      this.#readable = latest?.reader ? readableIn(shown, tools, this.limits) : undefined;
      return latest?.reader ? tools.withReader() : tools;
    };
    if (!latest?.tools) return offering(toolbox, this.#journaled.messages);
    const { step, tools: offered, tick, messages = [] } = latest;
    const info = { step, messages, diagnostics: snapshot(log, Date.now(), tick), context: this.#context };
    const run = DraftRun.of(this.#journaled, { context: this.#context });
    try {
      const changes = await run.within(() => options.prepareStep?.(info));
      const tools = toolsByName(ownTools(changes?.tools ?? options.tools ?? []));
      const handoffs = toolbox.handoffs.filter(({ name }) => offered.includes(name));
      const shown = latest.reader ? (changes?.messages?.map(sealMessage) ?? messages) : [];
      return offering(
        toolbox.with(
          offered.flatMap((name) => tools.get(name) ?? []),
          handoffs,
        ),
        shown,
      );
    } finally {
      run.leave();
    }
  }
}
