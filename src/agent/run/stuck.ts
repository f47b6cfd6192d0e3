// Detects a model that keeps sending the same invalid call after it is refused.
import type { CallEnd, OpenCall } from '../../diagnostics/live/open-call.js';
import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { shorten } from '../../values/shorten.js';
import type { Stop } from '../loop.js';

type Sent = Pick<ToolCallDiagnostics, 'toolName' | 'rawArguments'>;

const isInvalid = ({ refusal }: Pick<CallEnd, 'refusal'> | ToolCallDiagnostics): boolean =>
  refusal === 'arguments' || refusal === 'unknown_tool';
const isSame = (a: Sent, b: Sent): boolean => a.toolName === b.toolName && a.rawArguments === b.rawArguments;
const stepStart = (log: RunLog): number => log.completions.at(-1)?.value.sequence ?? -1;

/** If an earlier step sent the same invalid call, counts the repeat and adds a reminder to the call's result text. */
export function notingRepeats<End extends CallEnd>(call: OpenCall, end: End): End {
  if (!isInvalid(end)) return end;
  const { log } = call.run;
  const start = stepStart(log);
  const before = log.calls.findLast(({ value }) => value.sequence < start && isSame(value, call))?.value;
  if (!before || !isInvalid(before)) return end;
  call.repeats = (before.repeats ?? 0) + 1;
  const again = `You have now sent this same call ${call.repeats + 1} times, and it is refused each time.`;
  return {
    ...end,
    resultText: `${again} Do not repeat it unchanged: correct it, use another tool, or answer.\n${end.resultText}`,
  };
}

/** Returns a stop if each of the last `most` steps sent the same invalid call, with no valid call in between. */
export function stuckIn(log: RunLog, most: number): Stop | undefined {
  const { calls } = log;
  const start = stepStart(log);
  const invalid: ToolCallDiagnostics[] = [];
  const suspects: ToolCallDiagnostics[] = [];
  for (let index = calls.length - 1; index >= 0; index--) {
    const call = (calls[index] as (typeof calls)[number]).value;
    if (!isInvalid(call) || (call.sequence < start && suspects.length === 0)) break;
    if (call.sequence > start && (call.repeats ?? 0) + 1 >= most) suspects.push(call);
    invalid.push(call);
  }
  const stuck = suspects.find(
    (call) => new Set(invalid.flatMap((each) => (isSame(each, call) ? [each.repeats] : []))).size >= most,
  );
  if (!stuck) return undefined;
  const what = `The model sent the same invalid call of ${JSON.stringify(shorten(stuck.toolName, 100))} ${most} times in a row.`;
  return { reason: 'max_steps', detail: 'stuck', message: `${what} See maxRepeatedRefusals.` };
}
