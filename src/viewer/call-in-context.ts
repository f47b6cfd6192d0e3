import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { lineOf } from '../diagnostics/record/walk-runs.js';
import { NotFound, type Reader } from './reader.js';
import { recordAt } from './record-at.js';
import { type CallStep, findStep } from './steps.js';
import { plural } from './wording.js';

/** A stored call, and the record as it stood when the call started. */
export interface CallInContext {
  readonly call: CallStep;
  readonly run: RunDiagnostics;
  readonly before: RunDiagnostics;
  /** A sentence for the reader, present if `before` may lack part of what the call saw. */
  readonly gap?: string | undefined;
}

function gapIn(top: RunDiagnostics, named: number, found: number): string | undefined {
  if (found < named) return `It was also given ${plural(named - found, 'earlier run')} that the store does not have.`;
  if (named > 0 || !top.inputMessages.some(({ role }) => role === 'assistant')) return undefined;
  return 'The store has no history for this run. Either the run was given none, or it was saved from JSON or by an earlier release.';
}

/** @throws NotFound if that step is not a tool call. */
export function callInContext(reader: Reader, runId: string, sequence: number): CallInContext {
  const { step: call, run } = findStep(reader.tree(runId), runId, sequence) ?? {};
  if (!call || !run || !('toolName' in call))
    throw new NotFound(`Step ${sequence} of run ${runId} is not a tool call.`);
  const line = lineOf(run);
  const histories = reader.histories(line.map((each) => each.runId));
  const found = (id: string): RunDiagnostics[] => (histories.get(id) ?? []).filter((each) => each !== undefined);
  const named = [...histories.values()].flat();
  const gap = gapIn(line[0] as RunDiagnostics, named.length, named.filter(Boolean).length);
  return { call, run, before: recordAt(call, run, (each) => found(each.runId)), gap };
}
