// ai 6 has no `toolApproval`, so the approval rules of our tools and the asks of checks go through each tool's `needsApproval`.
import type { Tool as HostTool, ModelMessage, ToolSet } from 'ai';
import { approvalStatus } from '../approvals.js';
import type { FinalStep, Lifecycle } from '../lifecycle.js';
import type { RecordedTool, RecordedTools } from '../recorded-tool.js';
import type { Calls } from './calls.js';

/** What ai 6 gives a tool's hooks. */
interface HookOptions {
  readonly toolCallId: string;
  readonly messages: ModelMessage[];
  readonly experimental_context: unknown;
}

/** Why the checks want approval for a call, by the call's input. */
const reasons = new WeakMap<object, string>();

/** Adds the checks' reasons to a step's approval requests and to its messages, where ai 7 has them. */
export function addReasons({ content, response }: FinalStep & { response: { messages: ModelMessage[] } }): void {
  for (const request of content) {
    if (request.type !== 'tool-approval-request') continue;
    const reason = reasons.get(request.toolCall.input as object);
    if (reason === undefined) continue;
    const copies = response.messages
      .flatMap((message) =>
        message.role === 'assistant' && typeof message.content !== 'string' ? message.content : [],
      )
      .filter((part) => part.type === request.type && part.approvalId === request.approvalId);
    for (const part of [request, ...copies]) Object.assign(part, { reason });
  }
}

function approvalRule(
  name: string,
  tool: RecordedTool,
  lifecycle: Lifecycle,
  calls: Calls,
): (input: unknown, options: HookOptions) => Promise<boolean> {
  return async (input, options) => {
    const { toolCallId: id, experimental_context: runtimeContext } = options;
    const stepsRun = lifecycle.runOf(options.messages);
    const hostRun = stepsRun ?? lifecycle.get(calls.starting?.id);
    const rule = async (): Promise<'user-approval' | undefined> =>
      (await tool.needsApproval(input, options as never)) ? 'user-approval' : undefined;
    const status = await approvalStatus(rule, hostRun, tool, input, { toolCallId: id, runtimeContext });
    const { type, reason } = typeof status === 'object' ? status : { type: status, reason: undefined };
    if (reason !== undefined) reasons.set(Object(input), reason);
    if (stepsRun || !hostRun || type === 'user-approval') return type === 'user-approval';
    // Before the first step, ai 6 asks again about each approved call, and takes "no" for a sign that the client made
    // the approval up. A check may have asked for it, which without the history is known only once the checks have run.
    if (!hostRun.approvals.askedFor({ id, toolName: name, input })) hostRun.onlyIfAsked.add(id);
    return true;
  };
}

function toolForAi6(name: string, tool: RecordedTool, lifecycle: Lifecycle, calls: Calls): HostTool {
  const hostTool = tool.forHost();
  if (tool.runsHere) Object.assign(hostTool, { needsApproval: approvalRule(name, tool, lifecycle, calls) });
  const { onInputStart, onInputDelta, onInputAvailable, needsApproval, toModelOutput } = hostTool;
  const wrapped: HostTool = { ...hostTool };
  // A stream goes on to the end of its step after an error in `onInputAvailable` or `needsApproval`, and then ends well.
  const noteError = async <T>({ messages }: { messages: object }, hook: () => T): Promise<Awaited<T>> => {
    try {
      return await hook();
    } catch (error) {
      lifecycle.runOf(messages)?.run.recordFailure(error);
      throw error;
    }
  };
  if (onInputAvailable)
    wrapped.onInputAvailable = (event) => noteError(event, () => onInputAvailable.call(hostTool, event));
  if (typeof needsApproval === 'function')
    wrapped.needsApproval = (input, options) => {
      calls.noteInput(input, options.messages);
      return noteError(options, () => needsApproval.call(hostTool, input, options));
    };
  if (onInputStart)
    wrapped.onInputStart = (event) => calls.failOnError(event.messages, () => onInputStart.call(hostTool, event));
  if (onInputDelta)
    wrapped.onInputDelta = (event) => calls.failOnError(event.messages, () => onInputDelta.call(hostTool, event));
  if (toModelOutput)
    wrapped.toModelOutput = (result) => calls.failOnError(result.input, () => toModelOutput.call(hostTool, result));
  return wrapped;
}

/** The tools that ai 6 is given. */
export function toolsForAi6(tools: RecordedTools, lifecycle: Lifecycle, calls: Calls): ToolSet {
  return Object.fromEntries([...tools].map(([name, tool]) => [name, toolForAi6(name, tool, lifecycle, calls)]));
}
