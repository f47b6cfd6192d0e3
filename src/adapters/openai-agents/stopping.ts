// With `toolUseBehavior`, the SDK ends a run with a tool's output. To the SDK our refusal of a call is such an output.
import type { Agent } from '@openai/agents';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { type AgentsRun, currentAgentsRun } from './agents-run.js';

type Behavior = Agent['toolUseBehavior'];

const watched = new WeakSet<object>();

/** A denial or an input guardrail's rejection is the SDK's own, and ends a run as it does without us. */
function isOurRefusal({ refusal, approval }: ToolCallDiagnostics): boolean {
  return refusal !== null && approval?.approved !== false;
}

/** The calls of the latest turn that have ended, in the model's order. */
function latestCalls({ run, turn }: AgentsRun): ToolCallDiagnostics[] {
  const asked = run.log.completions.at(-1)?.value.sequence ?? -1;
  const rank = ({ id }: ToolCallDiagnostics): number => turn.calls.findIndex((call) => call.id === id);
  return run.diagnostics.toolCalls
    .filter(({ sequence, callerSequence }) => sequence > asked && callerSequence === undefined)
    .sort((a, b) => rank(a) - rank(b) || a.sequence - b.sequence);
}

function afterCalls(behavior: Behavior, calls: readonly ToolCallDiagnostics[]): Behavior {
  const refused = new Set(calls.filter(isOurRefusal).map(({ id }) => id));
  if (refused.size === 0) return behavior;
  if (typeof behavior === 'function') {
    return (context, results) => {
      const made = results.filter(({ runItem }) => !refused.has(Reflect.get(runItem.rawItem, 'callId')));
      return made.length > 0 ? behavior(context, made) : { isFinalOutput: false, isInterrupted: undefined };
    };
  }
  // A tool in a namespace can be listed as `namespace.name`.
  const stopsAt = ({ toolName }: ToolCallDiagnostics): boolean =>
    typeof behavior !== 'object' ||
    behavior.stopAtToolNames.some((name) => name === toolName || name.endsWith(`.${toolName}`));
  const last = calls.find(stopsAt);
  return last && refused.has(last.id) ? 'run_llm_again' : behavior;
}

/** Makes a recorded run ask the model again where it would end with the refusal of a call. */
export function watchStopping(agent: Pick<Agent, 'toolUseBehavior'>): void {
  if (agent.toolUseBehavior === 'run_llm_again' || watched.has(agent)) return;
  watched.add(agent);
  let behavior: Behavior = agent.toolUseBehavior;
  Object.defineProperty(agent, 'toolUseBehavior', {
    get(): Behavior {
      const hostRun = currentAgentsRun();
      // A tool that copies the agent must get what it was given.
      const isRunner = hostRun && !hostRun.run.ended && currentCall()?.run !== hostRun.run;
      return isRunner && hostRun.replier === agent ? afterCalls(behavior, latestCalls(hostRun)) : behavior;
    },
    set(value: Behavior) {
      behavior = value;
    },
  });
}
