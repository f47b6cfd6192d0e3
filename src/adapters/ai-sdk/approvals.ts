import type { ToolApprovalConfiguration, ToolApprovalStatus, ToolSet } from 'ai';
import { needsApproval } from '../host/host-tools.js';
import type { HostOptions } from '../host/options.js';
import type { RecordedTool } from './recorded-tool.js';

type Configuration = ToolApprovalConfiguration<ToolSet, Record<string, unknown>>;
type Rule = (input: unknown, options: { toolCallId: string; runtimeContext: unknown }) => unknown;

/** The user's approval rules, given decoded arguments. Where they say nothing, our own tools' rules apply. */
export function approvalRules(
  given: Configuration | undefined,
  tools: ReadonlyMap<string, RecordedTool>,
  { context }: HostOptions,
): Configuration {
  const orOwn = async (
    said: unknown,
    name: string,
    ...[input, call]: Parameters<Rule>
  ): Promise<ToolApprovalStatus> => {
    const status = said as ToolApprovalStatus;
    const own = tools.get(name)?.own;
    const silent = status === undefined || (typeof status === 'string' ? status : status.type) === 'not-applicable';
    const asks = own && silent && (await needsApproval(own, input, call.toolCallId, context ?? call.runtimeContext));
    return asks ? 'user-approval' : status;
  };
  const decoded = async (name: string, input: unknown): Promise<unknown> =>
    (await tools.get(name)?.argumentsOf(input)) ?? input;

  if (typeof given === 'function') {
    return async (event) => {
      const { toolName, toolCallId, input } = event.toolCall;
      const said = await given({ ...event, toolCall: { ...event.toolCall, input: await decoded(toolName, input) } });
      return orOwn(said, toolName, input, { toolCallId, runtimeContext: event.runtimeContext });
    };
  }
  const rules: Record<string, unknown> = { ...given };
  for (const [name, tool] of tools) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (typeof rule !== 'function' && !tool.own?.needsApproval) continue;
    const wrapped: Rule = async (input, call) =>
      orOwn(typeof rule === 'function' ? await rule(await decoded(name, input), call) : rule, name, input, call);
    rules[name] = wrapped;
  }
  return rules as Configuration;
}
