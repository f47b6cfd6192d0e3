import { type AgentMiddleware, AIMessage, createMiddleware, type ToolCallRequest, ToolMessage } from 'langchain';
import { currentHostRun, type HostRun } from '../host/host-run.js';
import { ownSpecOf } from '../host/host-tools.js';
import { describeCall, factsOf, isChecked } from '../host/tool-settings.js';
import { messageOf } from './messages.js';
import { toolMessageOf } from './own-tools.js';
import { recordedReply } from './recorded-model.js';
import { callNative, callOf, callOwn, isClientTool, offerTools, specFor } from './recorded-tool.js';
import { refusalIn } from './reply.js';

/** The name of the outermost middleware. An agent that has it is already wrapped by `withRecord`. */
export const OUTERMOST = 'onrecord-order';

function requireRun(): HostRun {
  const hostRun = currentHostRun();
  if (hostRun) return hostRun;
  throw new TypeError(
    "This agent was rebuilt after withRecord, so its runs can't be recorded. Call withRecord last, and run the agent that it returns.",
  );
}

function replyBehind({ state }: ToolCallRequest): AIMessage | undefined {
  return state.messages.findLast((message) => AIMessage.isInstance(message));
}

/** The outermost middleware. It sees every call start and end, so no call waits for one that will never run. */
export function orderMiddleware(): AgentMiddleware {
  return createMiddleware({
    name: OUTERMOST,
    async wrapModelCall(request, handler) {
      const { answers } = requireRun();
      const response = await handler(request);
      // Middleware that retries may have made an answer of the error.
      if (answers.failure) throw answers.failure;
      return response;
    },
    async wrapToolCall(request, handler) {
      const hostRun = requireRun();
      const { turn, options } = hostRun;
      const { id, toolName } = callOf(request);
      const rank = replyBehind(request)?.tool_calls?.findIndex((call) => call.id === id);
      hostRun.expect(id, isChecked(request.tool && ownSpecOf(request.tool), toolName, options), rank);
      try {
        const output = await handler(request);
        // Other middleware has answered in the tool's place, and a check that follows must see that.
        if (ToolMessage.isInstance(output)) turn.answer(id, [messageOf(output)]);
        return output;
      } finally {
        turn.order.ended(id);
      }
    },
  });
}

/**
 * Sits inside all other middleware, where it sees each attempt at a reply and each run of a tool.
 * @param rethrow Other middleware wraps tool calls.
 */
export function recordMiddleware(rethrow: boolean): AgentMiddleware {
  return createMiddleware({
    name: 'onrecord',
    wrapModelCall: (request, handler) => recordedReply(requireRun(), request, handler),

    async wrapToolCall(request, handler) {
      const hostRun = requireRun();
      const { tool } = request;
      if (!isClientTool(tool)) return handler(request);
      const call = callOf(request);
      // Middleware may supply a tool only now.
      offerTools(hostRun, [tool]);
      const refusal = hostRun.resuming ? refusalIn(replyBehind(request), call) : undefined;
      if (refusal) {
        const entry = hostRun.run.startToolCall({ id: call.id, toolName: call.toolName });
        describeCall(entry, factsOf(tool.name, tool, hostRun.options));
        entry.end(refusal);
        return toolMessageOf(call, refusal);
      }
      const spec = specFor(tool, hostRun.options);
      return ownSpecOf(tool)
        ? callOwn(hostRun, spec, request, handler)
        : callNative(hostRun, spec, request, handler, rethrow);
    },
  });
}
