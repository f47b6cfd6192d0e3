import type { SavedRun } from '../diagnostics/json/revive-record.js';
import { recordRun } from '../diagnostics/live/access.js';
import type { CallEnd } from '../diagnostics/live/open-call.js';
import { OpenRun } from '../diagnostics/live/open-run.js';
import { inScope } from '../diagnostics/live/scope.js';
import type { Arguments, RunDiagnostics } from '../diagnostics/record/types.js';
import { type ApprovalDecision, asking } from '../tools/call/approval.js';
import { callTool } from '../tools/call/call-tool.js';
import { Cancellation } from '../tools/call/cancellation.js';
import { cutOff, judged, refused, returned, threw } from '../tools/call/endings.js';
import type { CallTo } from '../tools/calls-to.js';
import { type AnyTool, isRead, isTool, specOf, type ToolSpec } from '../tools/spec.js';
import { matcherOf, type ToolReference } from '../tools/tool-reference.js';
import { checkKeys } from '../values/check-options.js';
import { messageOf } from '../values/errors.js';
import { toPlainText } from '../values/plain-json.js';
import { type ArgumentDelivery, argumentsText } from './arguments-text.js';

/** A call that never happened, to put on record. Its function does not run. */
export interface MadeUpCall {
  readonly tool: ToolReference;
  /** With a `Tool` they are decoded, so the record holds what a real call's would. Otherwise they are taken as they are. */
  readonly args?: Arguments;
  /** What it returned. A `fail(…)` makes it a failed call. */
  readonly result?: unknown;
  /** What it threw, which makes it a failed call. */
  readonly error?: unknown;
  /** For a call that never ran, or one that was cut off. */
  readonly outcome?: 'refused' | 'unknown';
  /** Whether it changed nothing. By default a `Tool` says so itself, and any other call is a write. */
  readonly readOnly?: boolean;
  readonly metrics?: Readonly<Record<string, unknown>>;
}

/** The circumstances of a call under test. */
export interface TestToolOptions {
  /** The calls that came before it in the run, oldest first. */
  readonly after?: readonly MadeUpCall[];
  /** The conversation's earlier runs, real or made up. */
  readonly history?: readonly SavedRun[];
  readonly context?: unknown;
  /** The decision, should the call need approval. Without one, such a call is refused. */
  readonly approve?: ApprovalDecision;
  readonly delivery?: ArgumentDelivery;
  readonly signal?: AbortSignal;
}

const AGENT_NAME = 'test';

function endOf(made: MadeUpCall, spec: ToolSpec | undefined, readOnly: boolean): CallEnd {
  const given = (['result', 'error', 'outcome'] as const).filter((key) => made[key] !== undefined);
  if (given.length > 1) throw new TypeError(`A made-up call ends in one way. Give ${given.join(' or ')}, not both.`);
  if (made.outcome === 'refused') return refused('check', 'It was refused.');
  if (made.outcome === 'unknown') return cutOff('timed out', undefined, readOnly || spec?.idempotent);
  if (made.outcome)
    throw new TypeError('A made-up call succeeds by default. To make it fail, give `error`, or `result: fail(…)`.');
  if (made.error !== undefined) return threw(made.error);
  return judged(returned(made.result), made.result === undefined ? undefined : spec?.failsWhen);
}

function argumentsOf({ tool, args }: MadeUpCall): Arguments {
  if (!args || !isTool(tool)) return args ?? {};
  try {
    return tool.decode(argumentsText(args)) as Arguments;
  } catch (cause) {
    const fix = `To take them as they are, name the tool by a string: { tool: '${tool.name}' }.`;
    throw new TypeError(`No real call of ${tool.name} could have these arguments. ${messageOf(cause)} ${fix}`, {
      cause,
    });
  }
}

function makeUp(run: OpenRun, calls: readonly MadeUpCall[]): void {
  for (const made of calls) {
    checkKeys('A made-up call', made, { tool: 1, args: 1, result: 1, error: 1, outcome: 1, readOnly: 1, metrics: 1 });
    const { name: toolName, declaredName } = matcherOf(made.tool);
    const spec = isTool(made.tool) ? specOf(made.tool) : undefined;
    const args = argumentsOf(made);
    const readOnly = isRead(made.readOnly === undefined ? (spec ?? {}) : made, args);
    const end = endOf(made, spec, readOnly);
    const call = run.startToolCall({
      toolName,
      rawArguments: toPlainText(made.args ?? {}),
      arguments: args,
    });
    call.declaredName = declaredName;
    if (readOnly) call.readOnly = true;
    for (const [key, value] of Object.entries(made.metrics ?? {})) call.attachMetric(key, value);
    call.end(end);
  }
}

function inMadeUpRun<T>(options: TestToolOptions, work: (run: OpenRun) => T | PromiseLike<T>): Promise<T> {
  const { after = [], history, context } = options;
  return inScope(undefined, () =>
    recordRun({ agentName: AGENT_NAME, history, context }, (run) => {
      makeUp(run as OpenRun, after);
      return work(run as OpenRun);
    }),
  );
}

/** The record of a finished run that made these calls: for a check, for `history`, or for a fake `InFlightDiagnostics`. */
export function madeUpRecord(calls: readonly MadeUpCall[]): RunDiagnostics {
  const run = inScope(undefined, () => new OpenRun({ agentName: AGENT_NAME }));
  try {
    makeUp(run, calls);
  } finally {
    run.end();
  }
  return run.diagnostics;
}

/** Runs any code, such as a plain function, in a run that has made these calls. Resolves to what `work` returns. */
export function afterCalls<T>(calls: readonly MadeUpCall[], work: () => T | PromiseLike<T>): Promise<T> {
  return inMadeUpRun({ after: calls }, () => work());
}

/**
 * Sends one call down the path that a model's call takes, in a run that has made the calls in `after`, and resolves to
 * its record. Whatever the call does wrong is in that record, as it would be in a real run.
 * @param args Text is sent as it is. Any other value is written as JSON, with every digit.
 */
export async function testTool<T extends AnyTool>(
  tool: T,
  args: unknown = {},
  options: TestToolOptions = {},
): Promise<CallTo<T>> {
  if (!isTool(tool)) {
    throw new TypeError('testTool takes a tool, such as one from a .gen file. For a plain function, use afterCalls.');
  }
  checkKeys('testTool', options, { after: 1, history: 1, context: 1, approve: 1, delivery: 1, signal: 1 });
  const { approve: decision, delivery, signal } = options;
  const ask = decision === undefined ? undefined : asking(() => decision);
  return inMadeUpRun(options, async (run) => {
    const { sequence } = run.log.tree;
    const cancellation = Cancellation.following([signal]);
    await callTool(run, specOf(tool), { raw: argumentsText(args, delivery), cancellation, ask });
    cancellation.dispose();
    return run.diagnostics.toolCalls.find((call) => call.sequence === sequence) as CallTo<T>;
  });
}
