import type { Agent, FunctionTool, Tool } from '@openai/agents';
import type { Admitted } from '../host/decode-calls.js';
import { currentHostRun, HostRun } from '../host/host-run.js';

/** A run of the SDK's `Runner`. */
export class AgentsRun extends HostRun {
  /** The agent whose tool was announced last. */
  agent: Agent | undefined;
  /** The current agent, which parses the answer and says when to stop. */
  replier: Pick<Agent, 'processFinalOutput' | 'toolUseBehavior'> | undefined;
  /** The call for which the SDK is about to read a tool's `needsApproval`. */
  ruling: Admitted | undefined;
  /** The tools that the current agent offers. */
  tools: readonly Tool[] = [];
  /** The calls that the SDK has announced and is about to invoke, by id. */
  readonly starting = new Map<string, FunctionTool>();
  /** A model is replying, so that one which it delegates to is not counted again. */
  replying = false;

  /** Notes the tools that the current agent offers. */
  useTools(tools: readonly Tool[]): void {
    this.tools = tools;
    this.offer(
      tools.map((tool) => [tool.name, tool]),
      (tool) => (tool.type === 'function' ? tool.parameters : undefined),
    );
  }
}

/** The innermost run on this async flow, if it is the SDK's. */
export function currentAgentsRun(): AgentsRun | undefined {
  const hostRun = currentHostRun();
  return hostRun instanceof AgentsRun ? hostRun : undefined;
}

/** Puts a method on one of the SDK's objects, where a copy made by spreading does not pick it up. */
export function replace<Owner extends object, Key extends keyof Owner>(
  owner: Owner,
  key: Key,
  value: Owner[Key],
): void {
  Object.defineProperty(owner, key, { value, writable: true, configurable: true });
}
