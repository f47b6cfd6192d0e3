import { AIMessage, type BaseMessage, HumanMessage, type ModelRequest } from 'langchain';
import { ArgumentMeter, TOO_LARGE } from '../../agent/model/argument-meter.js';
import { rejectedArrival } from '../../agent/model/arrived-calls.js';
import { replyBehind as replyBehindError } from '../../agent/model/rejected-call.js';
import { isClientCall } from '../../agent/model/reply.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import { toPlainText } from '../../values/plain-json.js';
import { type AskedCall, callInText, distinctIds, type Target } from '../host/decode-calls.js';
import { type Aside, type HostReply, untilItStands } from '../host/host-answers.js';
import type { HostRun } from '../host/host-run.js';
import { ownSpecOf } from '../host/host-tools.js';
import { failCompletion } from '../host/replies.js';
import { HeldStream } from './held-stream.js';
import { messageOf, sendable, withoutText } from './messages.js';
import { isClientTool, offerTools, specFor } from './recorded-tool.js';
import { callsIn, completionEndOf, faultIn, withCalls } from './reply.js';
import { meters } from './reply-listener.js';

/** What LangChain gives for a structured answer, although its types say that it gives a message. */
interface Structured {
  readonly structuredResponse: unknown;
  readonly messages: BaseMessage[];
}

type Response = AIMessage | Structured;
type Handler = (request: ModelRequest) => AIMessage | Promise<AIMessage>;

function modelIdOf(model: object): string {
  const {
    model: id,
    modelName,
    _defaultConfig,
  } = model as { model?: unknown; modelName?: string; _defaultConfig?: { model?: string } };
  return typeof id === 'string' ? id : (modelName ?? _defaultConfig?.model ?? model.constructor.name);
}

/** The call that a provider has rejected or that passed its size limit, if that is all that an error says. */
function rejectedCallIn(error: unknown, { overrun }: ArgumentMeter): AskedCall | undefined {
  if (overrun !== undefined) return { id: distinctIds()(''), toolName: overrun, ...rejectedArrival('', TOO_LARGE) };
  const { content = [], rejection = '' } = replyBehindError(error, undefined) ?? {};
  const call = content.find(isClientCall);
  return call && { id: distinctIds()(''), toolName: call.toolName, ...rejectedArrival(call.input, rejection) };
}

/** Makes one request to the model, puts it on record, and gives the reply with its calls decoded. */
async function exchange(hostRun: HostRun, request: ModelRequest, handler: Handler): Promise<Response> {
  const model = modelIdOf(request.model);
  const sent = [...(request.systemMessage.text ? [request.systemMessage] : []), ...request.messages];
  const completion = hostRun.startCompletion({ model, requestMessages: sent.map(messageOf) });
  const meter = new ArgumentMeter((name) => ownSpecOf(request.tools.find((tool) => tool.name === name) ?? {})?.limits);
  meters.set(hostRun, meter);
  let response: Response;
  let rejected: AskedCall | undefined;
  try {
    const cleaned = { systemMessage: sendable(request.systemMessage), messages: request.messages.map(sendable) };
    response = await completion.within(() => handler({ ...request, ...cleaned }));
  } catch (error) {
    rejected = rejectedCallIn(error, meter);
    if (!rejected) {
      failCompletion(completion, error);
      throw error;
    }
    response = new AIMessage('');
  } finally {
    meters.delete(hostRun);
  }
  // With a structured answer, LangChain gives the messages that led to it, and makes none of their calls.
  if (!AIMessage.isInstance(response)) {
    const reply = (response as Structured).messages.find((message) => AIMessage.isInstance(message));
    completion.succeed(reply && { ...completionEndOf(reply), response: messageOf(reply) });
    return response;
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
}

function asideMessage({ role, text }: Aside): BaseMessage {
  return role === 'user' ? new HumanMessage(text) : new AIMessage(text);
}

function replyToJudge(response: Response): HostReply {
  if (AIMessage.isInstance(response)) return { text: response.text, hasCalls: Boolean(response.tool_calls?.length) };
  const { structuredResponse } = response as Structured;
  return { text: toPlainText(structuredResponse), hasCalls: false, parse: () => structuredResponse };
}

/** Asks the model for a step's reply, and again for as long as the checks send its answer back. */
export async function recordedReply(hostRun: HostRun, request: ModelRequest, handler: Handler): Promise<AIMessage> {
  const { answers } = hostRun;
  offerTools(hostRun, request.tools);
  if (!answers.checked) return (await exchange(hostRun, request, handler)) as AIMessage;
  return untilItStands(async () => {
    const messages = answers.withAsides(request.messages, asideMessage, messageOf);
    const held = new HeldStream();
    const response = await held.during(() => exchange(hostRun, { ...request, messages }, handler));
    const fate = await answers.judge(replyToJudge(response), request.runtime.signal);
    if (fate === 'sent-back') return undefined;
    const standing = fate === 'withdrawn' ? withoutText(response as AIMessage) : undefined;
    await held.release(standing);
    return standing ?? (response as AIMessage);
  });
}
