import {
  type FunctionTool,
  getCurrentTraceContext,
  getGlobalTraceProvider,
  type MCPServer,
  NoopTrace,
  type Tool,
  withTraceContext,
} from '@openai/agents';
import type { Decoder } from '../../arguments/decoder.js';
import { replayableInput } from '../../arguments/replayable-input.js';
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import type { CallResult } from '../../tools/call/call-request.js';
import { lostAnswerIn } from '../../tools/call/lost-answer.js';
import type { ToolSpec } from '../../tools/spec.js';
import { isMarkedUnknown, isUnknownResult } from '../../tools/unknown-mark.js';
import { identityOf } from '../../values/identity.js';
import { toPlainText } from '../../values/plain-json.js';
import { peek } from '../../values/read-safely.js';
import { kindOf } from '../../values/value-kind.js';
import { suspended } from '../host/host-approvals.js';
import { decoderCache, jsonDecoder, nativeSpec, ownSpecOf } from '../host/host-tools.js';
import { jsonSafe } from '../host/host-values.js';
import type { HostOptions } from '../host/options.js';
import { configured } from '../host/tool-settings.js';
import { type AgentsRun, currentAgentsRun, replace } from './agents-run.js';
import { ruleFor } from './approvals.js';
import { hearingCaughtError } from './caught-error.js';
import { hostOutputOf } from './own-tools.js';
import { watchListings } from './read-hints.js';
import { isInputError, rejectedInput, watchParsing } from './rejected-input.js';

type Invoke = FunctionTool['invoke'];

const watched = new WeakSet<FunctionTool | MCPServer>();
/** The calls whose failure the SDK has turned into a result. */
const failedCalls = new WeakSet<OpenCall>();
/** The calls that an MCP server said may have taken effect. */
const unknownCalls = new WeakSet<OpenCall>();
/** For each call that never got its answer, the error that the SDK caught. */
const lostAnswers = new WeakMap<OpenCall, unknown>();
const cached = decoderCache<Decoder<Arguments>>();

/** The spec of a function tool, ours or the SDK's, with all its checks. */
export function specFor(tool: FunctionTool, options: HostOptions): ToolSpec {
  const { name, parameters } = tool;
  const decoder = (): Decoder<Arguments> =>
    cached(parameters, options, () => jsonDecoder(name, () => parameters, options));
  return configured(ownSpecOf(tool, options) ?? nativeSpec(name, decoder()), name, tool, options);
}

/**
 * The SDK's tools catch what they throw, and return their `errorFunction`'s text like any result. The one sign of it
 * is an error set on the current span, so `work` runs under a span that reports that, with tracing on or off.
 */
function noticingErrors<T>(call: OpenCall | undefined, work: () => T): T {
  const context = getCurrentTraceContext() ?? { trace: new NoopTrace() };
  const data = { type: 'custom', name: 'onrecord', data: {} } as const;
  const real = context.span ?? getGlobalTraceProvider().createSpan({ data, disabled: true }, context.trace);
  const span = new Proxy(real, {
    get(target, key): unknown {
      const value: unknown = Reflect.get(target, key);
      if (typeof value !== 'function') return value;
      return (...given: [{ message?: string }?]): unknown => {
        if (key === 'setError' && given[0]?.message?.startsWith('Error running tool') && call) failedCalls.add(call);
        return Reflect.apply(value, target, given);
      };
    },
    set: (target, key, value) => Reflect.set(target, key, value),
  });
  return withTraceContext({ trace: context.trace, span }, work);
}

function noteIfLost(call: OpenCall | undefined, error: unknown): void {
  if (call && lostAnswerIn(error) !== undefined) lostAnswers.set(call, error);
}

function hasPausedSubRun(): boolean {
  const call = currentCall();
  const subRuns = call?.run.diagnostics.subRuns ?? [];
  return subRuns.some(({ parentSequence, status }) => parentSequence === call?.sequence && status === 'paused');
}

function recordedInvoke(hostRun: AgentsRun, tool: FunctionTool, invoke: Invoke): Invoke {
  return async (runContext, text, details) => {
    const id = details?.toolCall?.callId ?? '';
    const spec = specFor(tool, hostRun.options);
    const call = { id, toolName: tool.name, input: replayableInput(text) };
    const execution = { signal: details?.signal };
    const asked = { toolName: tool.name, callId: id, agent: hostRun.agent };
    // As after `approve(item, { alwaysApprove: true })`.
    if (spec.needsApproval && runContext.isToolApproved(asked)) hostRun.approvals.standing.add(id);
    hostRun.starting.delete(id);
    if (ownSpecOf(tool)) return hostOutputOf(await hostRun.call(spec, call, execution));

    let told: string | undefined;
    const neverParsed = watchParsing(details);
    let caught = false;
    const execute = async (args: Arguments): Promise<unknown> => {
      // For the very text that it has parsed already, the SDK keeps the values that its approval rule saw.
      const given = identityOf(args) === identityOf(call.input) ? text : toPlainText(args);
      const open = currentCall() as OpenCall;
      const run = (): Promise<unknown> => invoke.call(tool, runContext, given, details);
      const result = await noticingErrors(open, () => hearingCaughtError(run, (error) => noteIfLost(open, error)));
      // The SDK's words for a caught error ask the model to try again.
      caught = failedCalls.has(open) && lostAnswers.has(open);
      if (caught) throw lostAnswers.get(open);
      return result;
    };
    const amend = (end: CallEnd): CallResult => {
      told = end.resultText;
      if (hasPausedSubRun()) return suspended(end);
      const open = currentCall() as OpenCall;
      const failed = failedCalls.has(open);
      if (unknownCalls.has(open)) return { ...end, outcome: 'unknown', errorMessage: told };
      if ((failed || isInputError(end.error)) && neverParsed()) return rejectedInput(end);
      return failed && end.outcome === 'succeeded' ? { ...end, outcome: 'failed', errorMessage: told } : end;
    };
    const end = await hostRun.call(spec, call, { ...execution, execute, amend });
    if (caught || (end.outcome === 'refused' && told === undefined)) return end.resultText;
    if (end.error !== undefined && end.result === undefined) throw end.error;
    if (end.resultText !== told || end.result === undefined) return end.resultText;
    return asHostOutput(end);
  };
}

/** An image or a file in the SDK's own form, whose bytes it reads itself. */
function isMedia(part: unknown): boolean {
  const type = peek(part, 'type');
  return (type === 'image' || type === 'file') && (peek(part, type) ?? peek(part, 'data')) !== undefined;
}

/** The SDK prints a result that holds a bigint as "[object with circular references]". */
function asHostOutput({ outcome, result, resultText }: CallEnd): unknown {
  try {
    JSON.stringify(result);
    if (outcome !== 'succeeded') return resultText;
    if (Array.isArray(result) && result.some(isMedia))
      return result.map((part) => (isMedia(part) ? part : jsonSafe(part)));
    return isMedia(result) || kindOf(Object(result)) === 'bytes' ? result : jsonSafe(result);
  } catch {
    return resultText;
  }
}

function intercept<Key extends 'invoke' | 'needsApproval'>(
  tool: FunctionTool,
  key: Key,
  standIn: (hostRun: AgentsRun, original: FunctionTool[Key]) => FunctionTool[Key] | undefined,
): void {
  let original = tool[key];
  Object.defineProperty(tool, key, {
    get() {
      const hostRun = currentAgentsRun();
      return (hostRun && standIn(hostRun, original)) ?? original;
    },
    set(value: FunctionTool[Key]) {
      original = value;
    },
  });
}

/**
 * Makes a recorded run decode, check and record a function tool's calls. The SDK finds a tool's parser, approval policy
 * and MCP server by the identity of its functions, so each function is replaced only while it is being called.
 */
export function watchTool(tool: Tool): void {
  if (tool.type !== 'function' || watched.has(tool)) return;
  watched.add(tool);
  intercept(tool, 'invoke', (hostRun, invoke) =>
    [...hostRun.starting.values()].includes(tool) ? recordedInvoke(hostRun, tool, invoke) : undefined,
  );
  intercept(tool, 'needsApproval', (hostRun, needsApproval) => ruleFor(hostRun, tool, needsApproval));
}

/** Notes the results that an MCP server marks as errors, since the SDK passes on only their content. */
export function watchServer(server: MCPServer): void {
  if (watched.has(server)) return;
  watched.add(server);
  watchListings(server);
  for (const key of ['callTool', 'callToolResult'] as const) {
    const method = server[key];
    if (!method) continue;
    replace(server, key, (async (...given: unknown[]): Promise<unknown> => {
      const call = currentCall();
      try {
        const result: { isError?: boolean } | undefined = await Reflect.apply(method, server, given);
        if (call && result?.isError === true) (isUnknownResult(result) ? unknownCalls : failedCalls).add(call);
        return result;
      } catch (error) {
        if (call && isMarkedUnknown(error)) unknownCalls.add(call);
        noteIfLost(call, error);
        throw error;
      }
    }) as never);
  }
}
