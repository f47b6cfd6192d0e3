import type { ModelMessage, ToolApprovalConfiguration, ToolApprovalStatus, ToolSet } from 'ai';
import type { HostRun } from '../host/host-run.js';
import { needsApproval } from '../host/host-tools.js';
import type { Lifecycle } from './lifecycle.js';
import type { RecordedTool, RecordedTools } from './recorded-tool.js';

type Configuration = ToolApprovalConfiguration<ToolSet, Record<string, unknown>>;

interface Asking {
  readonly toolCallId: string;
  readonly messages: ModelMessage[];
  readonly runtimeContext: unknown;
  readonly toolContext?: unknown;
}

type Rule = (input: unknown, options: Asking) => unknown;

function read(status: ToolApprovalStatus): Exclude<ToolApprovalStatus, string | undefined> {
  return typeof status === 'string' ? { type: status } : (status ?? { type: 'not-applicable' });
}

/** The AI SDK makes no calls of a reply that ended in any other way. */
function makesCalls({ run }: HostRun): boolean {
  return /^(?:stop|tool-calls)$/.test(run.log.completions.at(-1)?.value.finishReason ?? '');
}

/** A rule's status, changed to a request for approval if one of the call's checks asks for it. */
async function withAsks(
  status: ToolApprovalStatus,
  hostRun: HostRun,
  tool: RecordedTool,
  id: string,
  input: unknown,
): Promise<ToolApprovalStatus> {
  const { type, reason } = read(status);
  const waits = type === 'user-approval';
  const ruled = type === 'denied' || !makesCalls(hostRun) ? { waits } : await tool.rule(hostRun, id, input, waits);
  if (ruled.waits || type === 'denied') hostRun.turn.setAside.add(id);
  if (ruled.reason === undefined) return ruled.waits === waits ? status : 'not-applicable';
  return { type: 'user-approval', reason: waits && reason ? `${reason}\n${ruled.reason}` : ruled.reason };
}

/**
 * Whether a call needs approval. The user's rule runs inside the run. If it has no opinion, the `needsApproval` of an
 * onrecord tool applies. A check that asks for approval overrules everything but a denial.
 */
export function approvalStatus(
  rule: () => unknown,
  hostRun: HostRun | undefined,
  tool: RecordedTool | undefined,
  input: unknown,
  { toolCallId: id, runtimeContext }: Pick<Asking, 'toolCallId' | 'runtimeContext'>,
): Promise<ToolApprovalStatus> {
  const decide = async (): Promise<ToolApprovalStatus> => {
    let status = (await rule()) as ToolApprovalStatus;
    const said = read(status).type;
    if (said === 'approved') hostRun?.approvals.standing.add(id);
    const context = hostRun?.run.context ?? runtimeContext;
    if (said === 'not-applicable' && tool?.own && (await needsApproval(tool.own, input, id, context)))
      status = 'user-approval';
    return hostRun?.turn.checked && tool?.runsHere ? withAsks(status, hostRun, tool, id, input) : status;
  };
  return hostRun ? hostRun.run.within(decide) : decide();
}

/** The `toolApproval` that ai 7 is given: the user's rules, with decoded arguments, each through `approvalStatus`. */
export function approvalRules(
  given: Configuration | undefined,
  tools: RecordedTools,
  lifecycle: Lifecycle,
): Configuration {
  const apply = (rule: Rule, name: string, input: unknown, asking: Asking): Promise<ToolApprovalStatus> =>
    approvalStatus(() => rule(input, asking), lifecycle.runOf(asking.messages), tools.get(name), input, asking);
  const decoded = async (name: string, input: unknown): Promise<unknown> =>
    (await tools.get(name)?.argumentsOf(input)) ?? input;

  if (typeof given === 'function') {
    return (event) => {
      const { toolName, toolCallId, input } = event.toolCall;
      const rule: Rule = async () =>
        given({ ...event, toolCall: { ...event.toolCall, input: await decoded(toolName, input) } });
      return apply(rule, toolName, input, { ...event, toolCallId });
    };
  }
  const rules: Record<string, unknown> = { ...given };
  const checked = [...tools.values()].some((tool) => tool.hasChecks);
  for (const [name, tool] of tools) {
    const own = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (typeof own !== 'function' && !tool.own?.needsApproval && !(checked && tool.runsHere)) continue;
    const rule: Rule = async (input, asking) => {
      if (own) return typeof own === 'function' ? own(await decoded(name, input), asking) : own;
      // The AI SDK asks a tool only if there is no rule for it.
      const { toolCallId, messages, toolContext: context } = asking;
      return (await tool.needsApproval(input, { toolCallId, messages, context })) ? 'user-approval' : undefined;
    };
    rules[name] = ((input, asking) => apply(rule, name, input, asking)) satisfies Rule;
  }
  return rules as Configuration;
}
