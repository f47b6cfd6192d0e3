import { RequestChain, type RequestPart } from '../record/request-chain.js';
import { inputLinkOf } from '../record/run-input.js';
import type { RunDiagnostics } from '../record/types.js';
import { type RunJson, runToJson } from './save-record.js';

/** The compact form has its own format name, so that an older release refuses it instead of reading a partial input. */
export const COMPACT_FORMAT = 'onrecord.compact-run';

/** A record's JSON form, with its input as a difference from the input of the run `base`. */
export interface CompactRunJson extends Omit<RunJson, 'format' | 'inputMessages'> {
  readonly format: typeof COMPACT_FORMAT;
  readonly inputMessages: { readonly base: string; readonly parts: readonly RequestPart[] };
}

/**
 * Returns a smaller form of a chat run's record, to pass to `JSON.stringify`. It omits the messages that the previous
 * run in `history` already has, so a chat's saved records grow no faster than the chat. To read it back, pass it
 * together with the chat's earlier records, as `history` or to `reviveHistory`.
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
