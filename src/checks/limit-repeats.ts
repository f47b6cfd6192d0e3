import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { sameCalls } from '../tools/call/repeats.js';
import { callsByRun } from '../tools/calls-to.js';
import type { Refusal, ToolContext } from '../tools/tool.js';
import { requireCount } from '../values/check-options.js';
import { EVERYWHERE } from './requirement.js';

/** Refuses a call once the same tool has been asked `max` times for the same arguments, in this run and its sub-agents. */
export function limitRepeats(
  max: number,
): (args: unknown, diagnostics: RunDiagnostics, call: ToolContext) => Refusal | undefined {
  requireCount('max', max, 1);
  return (args, diagnostics, { toolName }) => {
    const calls = callsByRun(diagnostics, { ...EVERYWHERE, history: false }).flat();
    const asSent = calls.map((call) =>
      call.originalArguments ? { ...call, arguments: call.originalArguments } : call,
    );
    const count = Math.max(sameCalls(calls, toolName, args).length, sameCalls(asSent, toolName, args).length);
    if (count < max) return undefined;
    return {
      refuse: `${toolName} has had these arguments ${count} time(s) already. Use that result, or try something else.`,
    };
  };
}
