// The SDK's replies on their way to and from the answer checks.
import type { AgentInputItem, AgentOutputItem, ModelRequest } from '@openai/agents';
import type { Aside, HostAnswers, HostReply } from '../host/host-answers.js';
import type { AgentsRun } from './agents-run.js';

function itemOf({ role, text }: Aside): AgentInputItem {
  if (role === 'user') return { role, content: text };
  return { type: 'message', role, status: 'completed', content: [{ type: 'output_text', text }] };
}

/** A request with the refused answers and the feedback of its run. */
export function withAsides(request: ModelRequest, answers: HostAnswers, again: boolean): ModelRequest {
  const { input: given, conversationId } = request;
  if (!answers.checked) return request;
  const input = answers.withAsides(typeof given === 'string' ? [itemOf({ role: 'user', text: given })] : given, itemOf);
  // A conversation that OpenAI keeps has all but the feedback from the attempt before.
  return { ...request, input: conversationId && again ? input.slice(-1) : input };
}

/** Whether the SDK has work to do for an item, so that the reply is no final answer. */
function isOpenCall(item: AgentOutputItem): boolean {
  if (item.type === 'hosted_tool_call') return [item.name, item.providerData?.type].includes('mcp_approval_request');
  return /^(?:function|computer|shell|apply_patch)_call$/.test(item.type ?? '');
}

function isSaid(item: AgentOutputItem): item is Extract<AgentOutputItem, { role: 'assistant' }> {
  return 'role' in item && item.role === 'assistant';
}

/** A reply as the checks are given it: with an `outputType`, as the SDK will parse it. Undefined if it says nothing. */
export function replyToJudge({ replier }: AgentsRun, output: readonly AgentOutputItem[]): HostReply | undefined {
  const parts = output.filter(isSaid).flatMap(({ content }) => content.filter((part) => part.type === 'output_text'));
  if (parts.length === 0) return undefined;
  const text = parts.map((part) => part.text).join('');
  return { text, hasCalls: output.some(isOpenCall), parse: replier && (() => replier.processFinalOutput(text)) };
}

/** A reply's items without what the model said. OpenAI wants an item back that follows reasoning, so that one is blanked. */
export function withoutText(output: readonly AgentOutputItem[]): AgentOutputItem[] {
  return output.flatMap((item, index): AgentOutputItem[] => {
    if (!isSaid(item)) return [item];
    return output[index - 1]?.type === 'reasoning' ? [{ ...item, content: [{ type: 'output_text', text: '' }] }] : [];
  });
}
