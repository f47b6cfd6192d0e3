import type { ToolApprovalConfiguration, ToolApprovalStatus, ToolSet } from 'ai';
import { needsApproval } from '../host/host-tools.js';
import type { Lifecycle } from './lifecycle.js';
import type { RecordedTool } from './recorded-tool.js';

type Configuration = ToolApprovalConfiguration<ToolSet, Record<string, unknown>>;

interface Asking {
  readonly toolCallId: string;
  readonly messages: object;
  readonly runtimeContext: unknown;
}

type Rule = (input: unknown, options: Asking) => unknown;

/** The user's approval rules, given decoded arguments, inside the run. Where they say nothing, our own tools' rules apply. */
export function approvalRules(
  given: Configuration | undefined,
  tools: ReadonlyMap<string, RecordedTool>,
  lifecycle: Lifecycle,
): Configuration {
  const apply = (rule: Rule, name: string, input: unknown, asking: Asking): Promise<ToolApprovalStatus> => {
    const hostRun = lifecycle.runOf(asking.messages);
    const tool = tools.get(name);
    const { toolCallId: id } = asking;
    const decide = async (): Promise<ToolApprovalStatus> => {
      const status = (await rule(input, asking)) as ToolApprovalStatus;
      const said = (typeof status === 'string' ? status : status?.type) ?? 'not-applicable';
      if (said === 'approved') hostRun?.approvals.standing.add(id);
      if (said !== 'not-applicable' || !tool?.own) return status;
      const context = hostRun?.run.context ?? asking.runtimeContext;
      return (await needsApproval(tool.own, input, id, context)) ? 'user-approval' : status;
    };
    return hostRun ? hostRun.run.within(decide) : decide();
  };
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
  for (const [name, tool] of tools) {
    const own = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (typeof own !== 'function' && !tool.own?.needsApproval) continue;
    const rule: Rule = async (input, asking) =>
      typeof own === 'function' ? own(await decoded(name, input), asking) : own;
    rules[name] = ((input, asking) => apply(rule, name, input, asking)) satisfies Rule;
  }
  return rules as Configuration;
}
