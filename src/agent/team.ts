// Handoffs. A handoff changes the active agent. It stays within one run, with one record and one budget.

import type { OpenCall } from '../diagnostics/live/open-call.js';
import { currentCall } from '../diagnostics/live/scope.js';
import { type Message, partsOfType } from '../diagnostics/record/messages.js';
import type { RunLog } from '../diagnostics/record/run-log.js';
import { specFrom, toolFrom } from '../tools/define-tool.js';
import { fail } from '../tools/failure.js';
import { type ChecksByName, requireToolNames } from '../tools/named-checks.js';
import type { AnyTool } from '../tools/spec.js';
import { type Blueprint, blueprintOf } from './blueprint.js';
import type { Stop } from './loop.js';
import type { Frame } from './run/frame.js';
import type { TurnCall } from './run/turn.js';
import { Toolbox } from './toolbox.js';

const ONE_AT_A_TIME = 'A reply can hand the conversation to one agent only, and this one has done so already.';

const toolNameFor = (agentName: string): string => `transfer_to_${agentName.replace(/\s+/g, '_')}`;

function handOver(to: string): unknown {
  const { run, sequence } = currentCall() as OpenCall;
  const { handoffs = [], activeAgent: from = run.log.head.agentName } = run.log.state;
  const frame = run.frame as Frame;
  if (handoffs.length >= frame.limits.maxHandoffs) return fail('The conversation has been handed on too often.');
  const handoff = Object.freeze({ sequence, from, to });
  run.log.change({ handoffs: Object.freeze([...handoffs, handoff]), activeAgent: to });
  run.emit({ type: 'handoff', ...handoff });
  return `The conversation is now with ${to}. You are ${to}: go on from here, and answer the user yourself.`;
}

function handoffTo({ options: { name, description } }: Blueprint): AnyTool {
  const does = `Hands the conversation to the agent "${name}", which then answers the user.`;
  const definition = { name: toolNameFor(name), description: description ? `${does} ${description}` : does };
  // A handoff is read-only, so that checks don't take it as evidence that something was done.
  return toolFrom({ ...specFrom({ ...definition, readOnly: true, execute: () => handOver(name) }), handsTo: name });
}

/** Returns the blueprints of an agent's `handoffs`. @throws TypeError if they are not a list of agents. */
export function receiversOf({ name, handoffs = [] }: Blueprint['options']): Blueprint[] {
  const agents: unknown = typeof handoffs === 'function' ? handoffs() : handoffs;
  const receivers = Array.isArray(agents) ? agents.map((agent) => blueprintOf(Object(agent))) : [undefined];
  if (receivers.every((receiver) => receiver !== undefined)) return receivers;
  throw new TypeError(
    `The handoffs of "${name}" must be a list of agents. For agents that are defined later, pass () => [agent].`,
  );
}

function bothChecks(first: ChecksByName = {}, own: ChecksByName = {}): ChecksByName {
  const names = new Set([...Object.keys(own), ...Object.keys(first)]);
  const under = (checks: ChecksByName, name: string): unknown => (Object.hasOwn(checks, name) && checks[name]) || [];
  return Object.fromEntries(
    [...names].map((name) => [name, [...new Set([under(own, name), under(first, name)].flat())]]),
  ) as ChecksByName;
}

/** An agent, and every agent that it can reach through handoffs. */
export class Team {
  readonly #first: Blueprint;
  readonly #members = new Map<string, Blueprint>();

  /** @throws TypeError if two agents share a name, their `output` schemas differ, or a check names an unknown tool. */
  constructor(first: Blueprint) {
    const agents = new Set([first]);
    for (const agent of agents) for (const receiver of receiversOf(agent.options)) agents.add(receiver);
    this.#first = first;
    for (const agent of agents) this.#add(agent);
    for (const { options } of agents) {
      const reach = options === first.options ? this.members : [this.member(options.name) as Blueprint];
      const names = reach.flatMap(({ toolbox }) => toolbox.names);
      requireToolNames(
        'checks',
        options.checks ?? {},
        names,
        reach.some((each) => each.options.prepareStep),
      );
    }
  }

  get members(): Blueprint[] {
    return [...this.#members.values()];
  }

  /** Returns an agent's blueprint in this team. It adds the handoff tools, and the first agent's checks and limits. */
  member(name: string): Blueprint | undefined {
    return this.#members.get(name);
  }

  /** Returns the name of the agent that is active when a run starts. It reads `history`, or else the input messages. */
  holderOf({ history, head }: RunLog): string | undefined {
    const last = history.at(-1);
    const name = last
      ? last.agentName === head.agentName && last.activeAgent
      : this.#lastReceiverIn(head.inputMessages);
    return name && this.#members.has(name) ? name : undefined;
  }

  #lastReceiverIn(messages: readonly Message[]): string | undefined {
    const names = new Map([...this.#members.keys()].map((name) => [toolNameFor(name), name]));
    const results = partsOfType(messages, 'tool-result');
    return names.get(
      results.findLast(({ toolName, output }) => names.has(toolName) && output?.type === 'text')?.toolName ?? '',
    );
  }

  #add(agent: Blueprint): void {
    const first = this.#first;
    const { name, tools = [], approve = first.options.approve } = agent.options;
    if (this.#members.has(name))
      throw new TypeError(`Two agents that are linked by handoffs are named "${name}". Rename one of them.`);
    if (agent.options.output !== first.options.output) {
      const fix = 'Give both agents the same `output` schema object, or remove `output` from both.';
      throw new TypeError(
        `The agent "${first.options.name}" can hand off to "${name}", so their answers must have the same type. ${fix}`,
      );
    }
    const checks = bothChecks(first.options.checks, agent.options.checks);
    const limits = { ...first.limits };
    for (const key of ['toolTimeoutMs', 'modelTimeoutMs', 'maxResultChars', 'contextWindow'] as const)
      Object.assign(limits, { [key]: agent.limits[key] ?? limits[key] });
    this.#members.set(name, {
      ...agent,
      options: { ...agent.options, approve },
      limits: { ...limits, fallbackModels: agent.limits.fallbackModels },
      own: agent === first ? undefined : agent.limits,
      toolbox: new Toolbox(tools, { ...agent.options, checks }, receiversOf(agent.options).map(handoffTo)),
      answerChecks: [...new Set([...agent.answerChecks, ...first.answerChecks])],
      toolboxWith: (toolName) => (this.members.find(({ toolbox }) => toolbox.find(toolName)) ?? agent).toolbox,
    });
  }
}

/** Returns a reply's calls, with every handoff after the first marked for refusal. */
export function withOneHandoff(calls: readonly TurnCall[], toolbox: Toolbox): readonly TurnCall[] {
  const isHandoff = ({ toolName }: TurnCall): boolean => toolbox.find(toolName)?.handsTo !== undefined;
  const first = calls.find(isHandoff);
  return first
    ? calls.map((call) =>
        call !== first && isHandoff(call) ? { ...call, doubtful: true, problem: ONE_AT_A_TIME } : call,
      )
    : calls;
}

/** Returns a stop if the run's last call was a handoff beyond `maxHandoffs`. */
export function loopIn(log: RunLog, most: number, toolbox: Toolbox | undefined): Stop | undefined {
  const last = log.calls.at(-1)?.value;
  if (last?.outcome !== 'failed' || toolbox?.find(last.toolName)?.handsTo === undefined) return undefined;
  const message = `The agents handed the conversation on ${most} time(s), and none answered. See maxHandoffs.`;
  return { reason: 'max_steps', detail: 'handoffs', message };
}
