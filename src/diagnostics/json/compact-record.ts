import { RequestChain, type RequestPart } from '../record/request-chain.js';
import { inputLinkOf } from '../record/run-input.js';
import type { RunDiagnostics } from '../record/types.js';
import { type RunJson, runToJson } from './save-record.js';

/** Names the compact form. A release that does not know it refuses it, and never takes a part of the input for all. */
export const COMPACT_FORMAT = 'onrecord.compact-run';

/** A record's JSON form, with its input as a difference from the input of the run `base`. */
export interface CompactRunJson extends Omit<RunJson, 'format' | 'inputMessages'> {
  readonly format: typeof COMPACT_FORMAT;
  readonly inputMessages: { readonly base: string; readonly parts: readonly RequestPart[] };
}

/**
 * A record for `JSON.stringify`, without the messages that the last run of its `history` already has. So the saved
 * records of a chat grow no faster than the chat. `history` and `reviveHistory` read it beside that earlier record.
 */
export function compactRecord(diagnostics: RunDiagnostics): object {
  if (!Array.isArray(diagnostics?.history))
    throw new TypeError("compactRecord takes a run's record, such as result.diagnostics.");
  const json = runToJson(diagnostics);
  const base = diagnostics.history.findLast(({ runId }) => runId !== json.runId);
  if (!base) return json;
  const chain = new RequestChain(inputLinkOf(base));
  const { parts } = chain.add(0, chain.seal(json.inputMessages));
  if (!parts.some(Array.isArray)) return json;
  return { ...json, format: COMPACT_FORMAT, inputMessages: { base: base.runId, parts } } satisfies CompactRunJson;
}
