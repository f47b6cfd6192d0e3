import type { Agent } from '../agent/agent.js';
import { type Blueprint, blueprintOf } from '../agent/blueprint.js';
import type { RunOptions } from '../agent/options.js';
import { RUN_KEYS } from '../agent/run/limits.js';
import { startRun } from '../agent/run/start-run.js';
import { RunError } from '../agent/run-error.js';
import type { Schema } from '../arguments/decoder.js';
import { reviveDiagnostics, reviveHistory, type SavedRun } from '../diagnostics/json/revive-record.js';
import type { RunObserver } from '../diagnostics/live/events.js';
import { OpenRun } from '../diagnostics/live/open-run.js';
import { inScope } from '../diagnostics/live/scope.js';
import { withStandIn } from '../diagnostics/live/stand-in.js';
import { READ_RESULT } from '../diagnostics/record/feedback.js';
import { partsOf } from '../diagnostics/record/messages.js';
import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { allCallsOf, completionsOf } from '../diagnostics/record/walk-runs.js';
import { ownTools } from '../tools/ai-sdk/from-ai-sdk.js';
import type { ApprovalDecision } from '../tools/call/approval.js';
import { callTool } from '../tools/call/call-tool.js';
import { Cancellation, isPromiseLike } from '../tools/call/cancellation.js';
import { unknownTool } from '../tools/call/endings.js';
import { type AnyTool, declaredNameOf, isRead, specOf, toolsByName } from '../tools/spec.js';
import type { ToolSet } from '../tools/tool.js';
import type { ToolReference } from '../tools/tool-reference.js';
import { checkKeys, type Keys } from '../values/check-options.js';
import type { JsonValue } from '../values/json-value.js';
import { toPlainJson } from '../values/plain-json.js';
import { type Caller, copyCall, reenact } from './copy-record.js';
import type { ReplayDifference, Tidy } from './differences.js';
import { arrivalOf } from './recorded-replies.js';
import { replaceText } from './replace-text.js';
import { Replayer } from './replayer.js';
import { stubMatcher } from './stubs.js';

type RunOption =
  'context' | 'history' | 'maxSteps' | 'maxDepth' | 'maxAnswerRetries' | 'budget' | 'toolConcurrency' | 'toolTimeoutMs';

/** How to replay. A record holds neither `context` nor `history`, nor limits that were set for the one run: give them again. */
export interface ReplayOptions<Context = unknown> extends Pick<RunOptions<Context>, RunOption> {
  /**
   * The tools whose functions must not run. Their calls are still decoded and checked, and then end as they did on
   * record. With `true` no function runs, and an `asTool` sub-agent is replayed in the same way.
   */
  readonly stub?: true | readonly ToolReference[];
  /** Stubs every call that is not `readOnly`, beside those in `stub`. An `asTool` sub-agent is replayed in the same way. */
  readonly stubWrites?: boolean;
  /**
   * Texts on record, each with what to put in its place before the replay starts: `{ [recordedFolder]: folder }`.
   * It applies to arguments, results, messages and `history`. A text that none of them holds is an error.
   */
  readonly replace?: Readonly<Record<string, string>>;
  /**
   * Gives what to compare in place of a result, an error, a check's reason, an input or a request, on both sides. It is
   * called with the whole value as plain JSON, and then with each part of what it returned. It never sees `arguments`.
   * `toolName` is null for an input or a request.
   */
  readonly normalize?: (
    value: JsonValue,
    place: { readonly toolName: string | null; readonly path: string },
  ) => JsonValue;
  /** Also compares the messages of each request, instructions included. The target must be an agent. */
  readonly compareRequests?: boolean;
  /** Returns true for a difference that does not count, such as a timestamp in a result. The replay then goes on. */
  readonly ignore?: (difference: ReplayDifference) => boolean;
}

const REPLAY_KEYS: Keys<ReplayOptions> = {
  stub: 1,
  stubWrites: 1,
  replace: 1,
  normalize: 1,
  compareRequests: 1,
  ignore: 1,
  context: 1,
  history: 1,
  maxSteps: 1,
  maxDepth: 1,
  maxAnswerRetries: 1,
  budget: 1,
  toolConcurrency: 1,
  toolTimeoutMs: 1,
};

/** What a replay found. */
export interface ReplayResult {
  /** The first difference. Null if everything came out as it did on record. */
  readonly difference: ReplayDifference | null;
  /** The record of the replay itself, as far as it went. */
  readonly diagnostics: RunDiagnostics;
}

/** @throws TypeError for a value that would leave an option silently off. */
function checkValues({ stub = [], stubWrites = false, compareRequests = false, normalize }: ReplayOptions): void {
  if (stub !== true && !Array.isArray(stub)) throw new TypeError('`stub` takes a list of tools, or true for all.');
  for (const [key, value] of Object.entries({ stubWrites, compareRequests }))
    if (typeof value !== 'boolean') throw new TypeError(`\`${key}\` must be true or false.`);
  if (normalize !== undefined && typeof normalize !== 'function')
    throw new TypeError('`normalize` must be a function.');
}

function tidyWith(normalize: NonNullable<ReplayOptions['normalize']>, toolName: string | null): Tidy {
  return (value, path) => {
    const result: unknown = normalize(value, { toolName, path });
    // Either would make any two values equal.
    if (result === undefined || isPromiseLike(result)) {
      const fix = 'Return the value itself to compare it, or null to leave it out.';
      throw new TypeError(`\`normalize\` returned ${result ? 'a promise' : 'nothing'} for ${path}. ${fix}`);
    }
    return result === value ? value : toPlainJson(result);
  };
}

/** The record and its history, as they are to be played. */
function recordsOf(
  saved: SavedRun,
  { replace, history }: ReplayOptions,
): { recorded: RunDiagnostics; history: NonNullable<ReplayOptions['history']> } {
  const original = reviveDiagnostics(saved);
  const earlier = history ?? original.history;
  if (replace === undefined) return { recorded: original, history: earlier };
  const [recorded, ...replaced] = replaceText([original, ...reviveHistory(earlier)], replace);
  return { recorded: recorded as RunDiagnostics, history: replaced };
}

/** The decisions that a run was resumed with. */
function approvalsOf(recorded: RunDiagnostics): Record<string, ApprovalDecision> {
  const { inputMessages } = recorded;
  const asked = new Set(
    inputMessages.flatMap(partsOf).map((part) => part.type === 'tool-approval-request' && part.approvalId),
  );
  const decisions = allCallsOf(recorded).flatMap(({ approval }) =>
    approval && asked.has(approval.approvalId) ? approval : [],
  );
  return Object.fromEntries(
    decisions.map(({ approvalId, approved, reason }) => [approvalId, { approved, reason: reason ?? undefined }]),
  );
}

async function replayLoop(
  recorded: RunDiagnostics,
  blueprint: Blueprint,
  options: RunOptions,
): Promise<RunDiagnostics> {
  const { inputMessages, toolCalls } = recorded;
  const replies = completionsOf(recorded).filter(({ succeeded }) => succeeded);
  const approvals = approvalsOf(recorded);
  const resumed = inputMessages.some(({ role }) => role === 'assistant');
  if (
    inputMessages.length === 0 ||
    replies.some(({ response }) => !response) ||
    (!resumed && toolCalls.length > 0 && replies.length === 0)
  ) {
    throw new TypeError(
      "This record lacks the input or the model's replies, so no agent can replay it. Pass the tools in its place.",
    );
  }
  try {
    return (await startRun(blueprint, inputMessages, { ...options, approvals }).result).diagnostics;
  } catch (error) {
    if (error instanceof RunError) return error.diagnostics;
    throw error;
  }
}

function callerFor(
  tools: ReadonlyMap<string, AnyTool>,
  stubbed: (call: ToolCallDiagnostics) => boolean,
  timeoutMs: number | undefined,
  replayer: Replayer,
): Caller {
  const cancellation = Cancellation.following([]);
  return async (run, from, recorded) => {
    const { id, toolName, rawArguments: raw } = recorded;
    const tool = tools.get(toolName);
    const { delivery, doubtful } = arrivalOf(recorded);
    // The loop's own tools are no part of those that were given.
    const loops =
      recorded.declaredName === `onrecord.${READ_RESULT}` ||
      from.handoffs?.some(({ sequence }) => sequence === recorded.sequence);
    if (doubtful || loops || recorded.providerExecuted || (!tool && stubbed(recorded)))
      replayer.copying(() => copyCall(run, from, recorded));
    else if (!tool)
      run.startToolCall({ id, toolName, rawArguments: raw }).end(unknownTool(toolName, [...tools.keys()]));
    else await callTool(run, specOf(tool), { id, raw, delivery, cancellation, timeoutMs, ask: () => undefined });
  };
}

/**
 * Plays a recorded run again against today's code, and stops at the first difference. Replies and approvals come from
 * the record, for sub-agents too: no model and no approver is asked. **Tools really run** unless they are stubbed,
 * but only in a call that ran on record, with the same arguments and the same idempotency key.
 * @param target An agent, to replay its loop, answer checks and limits too; or only tools, for a record of any loop.
 * @throws TypeError if the record can't be read or replayed.
 */
export async function replay<Context = unknown>(
  saved: SavedRun,
  target: Agent<Context, Schema | undefined> | ToolSet<Context>,
  options: ReplayOptions<NoInfer<Context>> = {},
): Promise<ReplayResult> {
  const given = options as ReplayOptions;
  const { recorded, history } = recordsOf(saved, given);
  const { stub = [], stubWrites = false, replace: _, normalize, compareRequests = false, ignore, ...rest } = given;
  checkValues(given);
  if (typeof target !== 'object' || target === null)
    throw new TypeError('replay takes a record, and an agent or its tools.');
  const blueprint = blueprintOf(target) as Blueprint | undefined;
  if (blueprint) checkKeys<ReplayOptions>("An agent's replay", options, { ...RUN_KEYS, ...REPLAY_KEYS }, 'strict');
  else checkKeys('replay', options, REPLAY_KEYS);
  if (compareRequests && !blueprint)
    throw new TypeError('`compareRequests` needs an agent: tools alone make no request.');
  const tools = toolsByName(blueprint ? ownTools(blueprint.options.tools ?? []) : (target as ToolSet));
  const receivers = blueprint
    ?.team?.()
    .members.flatMap(({ own, options }) => (own ? Object.values(ownTools(options.tools ?? [])) : []));
  const stubbed = stubMatcher(stub === true ? [] : stub, [...tools.values(), ...(receivers ?? [])], recorded);
  const replayer = new Replayer(recorded, {
    comparesRequests: compareRequests,
    tidyFor: (toolName) => normalize && tidyWith(normalize, toolName),
    stubs: (spec, args) =>
      spec.handsTo === undefined &&
      (stubbed({ toolName: spec.name, declaredName: declaredNameOf(spec) }) ||
        (!spec.agent && (stub === true || (stubWrites && !isRead(spec, args))))),
    ignores: (difference) => ignore?.(difference) === true,
  });
  const onEvent: RunObserver = replayer.observe;

  const play = (): Promise<RunDiagnostics> => {
    if (blueprint) return replayLoop(recorded, blueprint, { ...rest, history, onEvent });
    const makeCall = callerFor(tools, stubbed, rest.toolTimeoutMs, replayer);
    const { agentName, inputMessages } = recorded;
    const run = new OpenRun(
      { agentName, history, context: rest.context, onEvent },
      { sealedInput: [...inputMessages] },
    );
    return reenact(run, recorded, makeCall, () => replayer.stopped);
  };
  const diagnostics = await inScope(undefined, () => withStandIn(replayer, play));
  return { difference: replayer.verdict(), diagnostics };
}
