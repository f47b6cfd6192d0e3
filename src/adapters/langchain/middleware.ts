import {
  type AgentMiddleware,
  AIMessage,
  type BaseMessage,
  createMiddleware,
  type ToolCallRequest,
  ToolMessage,
} from 'langchain';
import { rejectedArrival } from '../../agent/model/arrived-calls.js';
import { replyBehind as replyBehindError } from '../../agent/model/rejected-call.js';
import { isClientCall } from '../../agent/model/reply.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import { type AskedCall, callInText, distinctIds, type Target } from '../host/decode-calls.js';
import { currentHostRun, type HostRun } from '../host/host-run.js';
import { ownSpecOf } from '../host/host-tools.js';
import { isChecked } from '../host/options.js';
import { failCompletion } from '../host/replies.js';
import { messageOf, sendable } from './messages.js';
import { toolMessageOf } from './own-tools.js';
import { callNative, callOf, callOwn, isClientTool, specFor } from './recorded-tool.js';
import { callsIn, completionEndOf, faultIn, refusalIn, withCalls } from './reply.js';

/** The name of the middleware that shows an agent to have been through `withRecord`. */
export const OUTERMOST = 'onrecord-order';

function requireRun(): HostRun {
  const hostRun = currentHostRun();
  if (hostRun) return hostRun;
  throw new TypeError(
    'This graph was rebuilt after withRecord, so it has no run. Call withRecord last, and run what it returns.',
  );
}

function replyBehind({ state }: ToolCallRequest): AIMessage | undefined {
  return state.messages.findLast((message) => AIMessage.isInstance(message));
}

function modelIdOf(model: object): string {
  const {
    model: id,
    modelName,
    _defaultConfig,
  } = model as { model?: unknown; modelName?: string; _defaultConfig?: { model?: string } };
  return typeof id === 'string' ? id : (modelName ?? _defaultConfig?.model ?? model.constructor.name);
}

/** The call that a provider has rejected, if that is all that an error says. */
function rejectedCallIn(error: unknown): AskedCall | undefined {
  const { content = [], rejection = '' } = replyBehindError(error, undefined) ?? {};
  const call = content.find(isClientCall);
  return call && { id: distinctIds()(''), toolName: call.toolName, ...rejectedArrival(call.input, rejection) };
}

/** Sits outside all other middleware, where it sees every call come and go, so that none is waited for in vain. */
export function orderMiddleware(): AgentMiddleware {
  return createMiddleware({
    name: OUTERMOST,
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
    async wrapModelCall(request, handler) {
      const hostRun = requireRun();
      const model = modelIdOf(request.model);
      const sent = [...(request.systemMessage.text ? [request.systemMessage] : []), ...request.messages];
      const completion = hostRun.startCompletion({ model, requestMessages: sent.map(messageOf) });
      let response: AIMessage | { messages: BaseMessage[] };
      let rejected: AskedCall | undefined;
      try {
        const cleaned = { systemMessage: sendable(request.systemMessage), messages: request.messages.map(sendable) };
        response = await completion.within(() => handler({ ...request, ...cleaned }));
      } catch (error) {
        rejected = rejectedCallIn(error);
        if (!rejected) {
          failCompletion(completion, error);
          throw error;
        }
        response = new AIMessage('');
      }
      // With a structured answer, LangChain gives the messages that led to it, and makes none of their calls.
      if (!AIMessage.isInstance(response)) {
        const reply = (response as { messages: BaseMessage[] }).messages.find((message) =>
          AIMessage.isInstance(message),
        );
        completion.succeed(reply && { ...completionEndOf(reply), response: messageOf(reply) });
        return response as AIMessage;
      }
      const fault = faultIn(response);
      if (fault) {
        const error = new Error(fault);
        completion.fail(error, { ...completionEndOf(response), response: messageOf(response) });
        throw error;
      }
      const offered = new Set(request.tools.filter(isClientTool).map(({ name }) => name));
      const calls = rejected ? [rejected] : callsIn(response, model, offered);
      const inText = calls.length === 0 ? callInText(response.text, offered) : undefined;
      if (inText) calls.push(inText);
      const asWritten = withCalls(
        response,
        calls.map((call) => ({ ...call, input: replayableInput(call.raw) })),
      );
      completion.succeed({ ...completionEndOf(response), response: messageOf(asWritten) });
      const targets = new Map<string, Target>();
      for (const tool of request.tools.filter(isClientTool)) {
        const called = calls.some(({ toolName }) => toolName === tool.name);
        targets.set(tool.name, called ? { spec: specFor(tool, hostRun.options) } : {});
      }
      const admitted = await hostRun.admit(calls, targets);
      return calls.length > 0 ? withCalls(response, admitted) : response;
    },

    async wrapToolCall(request, handler) {
      const hostRun = requireRun();
      const { tool } = request;
      if (!isClientTool(tool)) return handler(request);
      const call = callOf(request);
      const refusal = hostRun.resuming ? refusalIn(replyBehind(request), call) : undefined;
      if (refusal) {
        hostRun.run.startToolCall({ id: call.id, toolName: call.toolName }).end(refusal);
        return toolMessageOf(call, refusal);
      }
      const spec = specFor(tool, hostRun.options);
      return ownSpecOf(tool)
        ? callOwn(hostRun, spec, request, handler)
        : callNative(hostRun, spec, request, handler, rethrow);
    },
  });
}
