// The SDK's interruptions: the calls that wait, the decisions on them, and a way in for a check's ask.
import {
  type Agent,
  type AgentOutputType,
  type FunctionTool,
  RunContext,
  type RunState,
  type RunToolApprovalItem,
} from '@openai/agents';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { ToolSpec } from '../../tools/spec.js';
import type { HostCall } from '../host/host-approvals.js';
import { factsOf } from '../host/tool-settings.js';
import { type AgentsRun, currentAgentsRun } from './agents-run.js';

type AnyAgent = Agent<unknown, AgentOutputType>;
type State = RunState<unknown, AnyAgent>;
type Rule = FunctionTool['needsApproval'];

/** The calls that wait in this run itself. A sub-agent's are on its own record. */
export function waitingIn(state: State): (HostCall & { readonly item: RunToolApprovalItem })[] {
  return state.getInterruptions().flatMap((item) => {
    const { rawItem } = item;
    if (item.agent !== state._currentAgent) return [];
    const id = ('callId' in rawItem ? rawItem.callId : rawItem.id) ?? '';
    return [{ id, toolName: item.name ?? rawItem.type, input: replayableInput(item.arguments ?? '{}'), item }];
  });
}

/** Whether someone decided on this very call. Under `alwaysApprove`, only the saved state tells. */
function wasDecided(state: State, id: string): boolean {
  const { approvalInvocations = [] } = state.toJSON().context;
  return approvalInvocations.some(({ invocations }) => Object.hasOwn(invocations, id));
}

/** Notes the decisions that a resumed run comes with. */
export function noteDecisions(hostRun: AgentsRun, state: State): void {
  for (const call of waitingIn(state)) {
    const { id, toolName } = call;
    const asked = { toolName, agent: call.item.agent as AnyAgent };
    const decisionOn = (callId: string): boolean | undefined => state._context.isToolApproved({ ...asked, callId });
    const approved = decisionOn(id);
    if (approved === undefined) continue;
    const tool = hostRun.tools.find(({ name }) => name === toolName);
    // If a made-up call id is approved too, the decision came from `alwaysApprove`.
    const answered = decisionOn(crypto.randomUUID()) ? () => wasDecided(state, id) : undefined;
    const facts = tool && factsOf(toolName, tool, hostRun.options);
    const reason = approved ? null : (state._context.getRejectionMessage(toolName, id) ?? null);
    hostRun.approvals.decide({ ...call, answered }, { approved, reason, via: 'host' }, facts);
  }
}

/**
 * The SDK looks for a decision on a call, and if it finds none, reads the tool's `needsApproval` at once and calls it.
 * This notes that moment. It also hides an `alwaysApprove` decision from the SDK until the call's checks have run.
 */
export function watchDecisions(): void {
  const { isToolApproved } = RunContext.prototype;
  RunContext.prototype.isToolApproved = function (asked) {
    const approved = isToolApproved.call(this, asked);
    const hostRun = currentAgentsRun();
    const fromRunner = Reflect.get(asked, 'functionTool') === false;
    const call = fromRunner && hostRun?.turn.checked ? hostRun.turn.find(asked.callId) : undefined;
    if (!hostRun || !call?.target?.spec || call.refusal || approved === false) return approved;
    if (approved) hostRun.approvals.standing.add(call.id);
    hostRun.ruling = call;
    return undefined;
  };
}

/** The function to use instead of a tool's `needsApproval` right now, or undefined to keep the original. */
export function ruleFor(hostRun: AgentsRun, tool: FunctionTool, needsApproval: Rule): Rule | undefined {
  const { turn, ruling, approvals } = hostRun;
  if (ruling?.toolName === tool.name) {
    hostRun.ruling = undefined;
    return async (runContext, input, id) => {
      const waits =
        !approvals.standing.has(ruling.id) && Boolean(await needsApproval.call(tool, runContext, input, id));
      const screened = Boolean(tool.inputGuardrails?.length);
      return (await hostRun.rule(ruling.target?.spec as ToolSpec, ruling, { waits, screened })).waits;
    };
  }
  // After a pause only the JSON is left, and that of a refused call can look sound.
  if (!turn.calls.some(({ toolName, refusal }) => refusal && toolName === tool.name)) return undefined;
  return async (runContext, input, id = '') => !turn.find(id)?.refusal && needsApproval(runContext, input, id);
}
