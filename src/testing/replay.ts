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
import { type AnyTool, declaredNameOf, isRead, isTool, specOf, toolsByName } from '../tools/spec.js';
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

/**
 * The options of `replay`. A record lacks `context`, `history` and limits that were passed to `run`, so pass those
 * again.
 */
export interface ReplayOptions<Context = unknown> extends Pick<RunOptions<Context>, RunOption> {
  /**
   * The tools whose functions must not run. Their calls are still decoded and checked, and then get the recorded
   * result. `true` stubs every function, also inside `asTool` sub-agents. By default, nothing is stubbed.
   */
  readonly stub?: true | readonly ToolReference[];
  /** Also stubs every call that is not `readOnly`, including inside `asTool` sub-agents. Defaults to false: writes run. */
  readonly stubWrites?: boolean;
  /**
   * Text to replace in the record before the replay starts, such as `{ [recordedFolder]: newFolder }`. It applies to
   * arguments, results, messages and `history`. A key that appears in none of them throws.
   */
  readonly replace?: Readonly<Record<string, string>>;
  /**
   * Rewrites values that change on every run, such as timestamps, before both sides are compared. Return the value to
   * keep it, or null to blank it. It gets results, errors, checks' reasons, inputs and requests, but never `arguments`.
   * It is called with the whole value as plain JSON, and then with each part of what it returned. `toolName` is null
   * for an input or a request.
   */
  readonly normalize?: (
    value: JsonValue,
    place: { readonly toolName: string | null; readonly path: string },
  ) => JsonValue;
  /** Also compares each request's messages, including instructions. The target must be an agent. Defaults to false. */
  readonly compareRequests?: boolean;
  /** Return true to skip a difference and continue. If the difference would have stopped a function, the function runs. */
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
  /** The first difference, or null if the replay matched the record. */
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
    throw new TypeError('`normalize` must be a function: (value, { path }) => value.');
}

function tidyWith(normalize: NonNullable<ReplayOptions['normalize']>, toolName: string | null): Tidy {
  return (value, path) => {
    const result: unknown = normalize(value, { toolName, path });
    // Undefined and promises would each compare as equal, and so hide every difference.
    if (result === undefined || isPromiseLike(result)) {
      const fix = 'Return the value itself to compare it, or null to leave it out.';
      throw new TypeError(`\`normalize\` returned ${result ? 'a promise' : 'nothing'} for ${path}. ${fix}`);
    }
    return result === value ? value : toPlainJson(result);
  };
}

/** Restores the record and its history, and applies `replace`. */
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
      "This record lacks the input or the model's replies, so no agent can replay it. Pass the tools instead of the agent: replay(record, tools).",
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
    // The loop adds tools of its own, for long results and handoffs. The caller can't pass those, so their calls are copied.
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
 * Runs a recorded run again with today's code, and returns the first difference. Model replies and approvals come from
 * the record, also for sub-agents.
 *
 * **Tools really run, including writes,** unless you pass `stubWrites` or `stub`. A function runs only if it ran in the
 * recorded run, and gets the same arguments and idempotency key.
 * @param target Tools, to replay the calls of any record. Or an agent, to also replay its loop, answer checks and limits.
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
  if (typeof target !== 'object' || target === null || isTool(target))
    throw new TypeError("replay's second argument must be an agent or a list of tools: replay(record, [refund]).");
  const blueprint = blueprintOf(target) as Blueprint | undefined;
  if (blueprint) checkKeys<ReplayOptions>("An agent's replay", options, { ...RUN_KEYS, ...REPLAY_KEYS }, 'strict');
  else checkKeys('replay', options, REPLAY_KEYS);
  if (compareRequests && !blueprint)
    throw new TypeError(
      '`compareRequests` needs an agent, because tools make no requests. Call replay(record, agent).',
    );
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
