import { ArgumentError, createIssue } from '../../arguments/argument-error.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import type { Approver } from '../../tools/call/approval.js';
import { callTool } from '../../tools/call/call-tool.js';
import type { Cancellation } from '../../tools/call/cancellation.js';
import { badArguments, outputOf, refused, unknownTool } from '../../tools/call/endings.js';
import type { PlannedCall } from '../loop.js';
import type { Toolbox } from '../toolbox.js';
import { resultPart, type Turn, type TurnCall } from './turn.js';

/** What the calls of a turn are made with. */
export interface CallSetting {
  readonly run: OpenRun;
  /** The tools that were offered when the calls were asked for. */
  readonly toolbox: Pick<Toolbox, 'find' | 'names'>;
  readonly cancellation: Cancellation;
  readonly approve: Approver | undefined;
  readonly timeoutMs: number | undefined;
}

/** The calls of a turn that have yet to be made. */
export function planCalls(turn: Turn, toolbox: Toolbox): PlannedCall[] {
  const planned: PlannedCall[] = [];
  for (const [index, call] of turn.calls.entries()) {
    const spec = toolbox.find(call.toolName);
    if (!call.result)
      planned.push({ index, alone: spec !== undefined && (spec.checks.length > 0 || !!spec.needsApproval) });
  }
  return planned;
}

function endUnrun(run: OpenRun, call: TurnCall, end: CallEnd): void {
  run.startToolCall({ toolName: call.toolName, id: call.id, rawArguments: call.raw }).end(end);
  call.result = resultPart(call, outputOf(end));
}

/** The end of a call whose arguments may look whole and not be. */
export function cutShort(call: Pick<TurnCall, 'raw'>): CallEnd {
  const facts = { path: '', code: 'syntax', expected: 'complete arguments', received: call.raw } as const;
  return badArguments(
    new ArgumentError([createIssue(facts, 'The reply was cut off, so some of them may be missing.')]),
  );
}

/** Sends a call down the one path, and notes its result or its approval request on it. */
export async function makeCall(call: TurnCall, setting: CallSetting, askOnly = false): Promise<'ended' | 'paused'> {
  const { run, toolbox, cancellation, approve, timeoutMs } = setting;
  const spec = toolbox.find(call.toolName);
  if (!spec || call.doubtful) {
    endUnrun(run, call, spec ? cutShort(call) : unknownTool(call.toolName, toolbox.names));
    return 'ended';
  }
  const { raw, id, delivery, resumed } = call;
  const end = await callTool(run, spec, { raw, id, delivery, resumed, cancellation, approve, timeoutMs, askOnly });
  if (end.paused) {
    call.approvalId = end.paused.approvalId;
    call.input = spec.decoder.canonical(raw, delivery).value;
    return 'paused';
  }
  if (!askOnly) call.result = resultPart(call, outputOf(end));
  return 'ended';
}

/** Keeps a call for after a pause. One that could never run is refused now, since its text does not survive in messages. */
export async function holdBack(call: TurnCall, setting: CallSetting): Promise<unknown> {
  const spec = setting.toolbox.find(call.toolName);
  if (!spec || call.doubtful) return makeCall(call, setting);
  try {
    call.input = spec.decoder.canonical(call.raw, call.delivery).value;
  } catch (error) {
    return endUnrun(setting.run, call, badArguments(error));
  }
  return spec.needsApproval && !call.resumed?.decision ? makeCall(call, setting, true) : undefined;
}

/** Gives each call that has no result one that says why, so that the conversation can be sent again. */
export function stopCalls(turn: Turn, run: OpenRun, why: string): void {
  for (const call of turn.calls)
    if (!call.result) endUnrun(run, call, refused('stopped', `The run stopped first. ${why}`));
}
