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
import { type ArgumentDelivery, argumentsText, checkDelivery } from './arguments-text.js';

/** A fake call to add to a test's record. Its function does not run. It counts as succeeded by default. */
export interface MadeUpCall {
  /** The tool, the function that it was made from, or its name. */
  readonly tool: ToolReference;
  /** The arguments. If `tool` is a `Tool`, they are decoded as in a real call. Otherwise they are stored as given. */
  readonly args?: Arguments;
  /** What it returned. A `fail(…)` makes it a failed call. */
  readonly result?: unknown;
  /** What it threw, which makes it a failed call. */
  readonly error?: unknown;
  /** `refused` for a call that never ran, or `unknown` for one that timed out. */
  readonly outcome?: 'refused' | 'unknown';
  /** Whether the call is a read. Defaults to the `Tool`'s own setting, or to false for a function or a name. */
  readonly readOnly?: boolean;
  /** The call's `customMetrics`. */
  readonly metrics?: Readonly<Record<string, unknown>>;
}

/** The options of `testTool`. */
export interface TestToolOptions {
  /** Made-up calls to record before the tested call, oldest first. */
  readonly after?: readonly MadeUpCall[];
  /** The conversation's earlier runs, real or made up. */
  readonly history?: readonly SavedRun[];
  /** The trusted values that the tool and its checks get as `context`. */
  readonly context?: unknown;
  /** The decision if the call needs approval. By default, such a call is refused. */
  readonly approve?: ApprovalDecision;
  /** `stringified` puts every argument inside a string, as some providers do. Defaults to `literal`. */
  readonly delivery?: ArgumentDelivery;
  /** Aborts the call. */
  readonly signal?: AbortSignal;
}

const AGENT_NAME = 'test';

function endOf(made: MadeUpCall, spec: ToolSpec | undefined, readOnly: boolean): CallEnd {
  const given = (['result', 'error', 'outcome'] as const).filter((key) => made[key] !== undefined);
  if (given.length > 1)
    throw new TypeError(`A made-up call can end in only one way. Give just one of ${given.join(' or ')}.`);
  if (made.outcome === 'refused') return refused('check', 'It was refused.');
  if (made.outcome === 'unknown') return cutOff('timed out', undefined, readOnly || spec?.idempotent);
  if (made.outcome)
    throw new TypeError(
      "A made-up call's `outcome` can only be 'refused' or 'unknown'. For a success, leave it out. For a failure, give `error`, or `result: fail(…)`.",
    );
  if (made.error !== undefined) return threw(made.error);
  return judged(returned(made.result), made.result === undefined ? undefined : spec?.failsWhen);
}

function argumentsOf({ tool, args }: MadeUpCall): Arguments {
  if (!args || !isTool(tool)) return args ?? {};
  try {
    return tool.decode(argumentsText(args)) as Arguments;
  } catch (cause) {
    const fix = `Fix them, or skip decoding by passing the tool's name: { tool: '${tool.name}' }.`;
    const problem = `The \`args\` of a made-up call don't fit the tool "${tool.name}".`;
    throw new TypeError(`${problem} ${messageOf(cause)} ${fix}`, { cause });
  }
}

function makeUp(run: OpenRun, calls: readonly MadeUpCall[]): void {
  if (!(Symbol.iterator in Object(calls))) throw new TypeError('Made-up calls go in a list: [{ tool: refund }].');
  for (const made of calls) {
    if (isTool(made)) throw new TypeError(`A made-up call is an object around the tool: write { tool: ${made.name} }.`);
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

/**
 * Returns the record of a finished run that made these calls. Pass it to a check, as `history`, or as the `current` of
 * a fake `InFlightDiagnostics`. It has no completions.
 */
export function madeUpRecord(calls: readonly MadeUpCall[]): RunDiagnostics {
  const run = inScope(undefined, () => new OpenRun({ agentName: AGENT_NAME }));
  try {
    makeUp(run, calls);
  } finally {
    run.end();
  }
  return run.diagnostics;
}

/** Runs `work` inside a run whose record already has these calls. Resolves to what `work` returns. */
export function afterCalls<T>(calls: readonly MadeUpCall[], work: () => T | PromiseLike<T>): Promise<T> {
  return inMadeUpRun({ after: calls }, () => work());
}

/**
 * Decodes, checks, approves and runs one call as if a model had made it, and resolves to the call's record. It does not
 * reject when the call is refused or fails, so assert on `outcome`, `refusal` or `resultText`.
 * @param args A string is sent unchanged. Any other value becomes JSON, with every digit. Defaults to `{}`.
 */
export async function testTool<T extends AnyTool>(
  tool: T,
  args: unknown = {},
  options: TestToolOptions = {},
): Promise<CallTo<T>> {
  if (!isTool(tool)) {
    throw new TypeError(
      'testTool takes a tool from tool({ … }) or from a .gen file. For a plain function, use afterCalls.',
    );
  }
  checkKeys('testTool', options, { after: 1, history: 1, context: 1, approve: 1, delivery: 1, signal: 1 });
  const { approve: decision, delivery, signal } = options;
  checkDelivery(delivery);
  const ask = decision === undefined ? undefined : asking(() => decision);
  return inMadeUpRun(options, async (run) => {
    const { sequence } = run.log.tree;
    const cancellation = Cancellation.following([signal]);
    await callTool(run, specOf(tool), { raw: argumentsText(args, delivery), cancellation, ask });
    cancellation.dispose();
    return run.diagnostics.toolCalls.find((call) => call.sequence === sequence) as CallTo<T>;
  });
}
