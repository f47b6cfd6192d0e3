import { reviveDiagnostics, type SavedRun } from '../../diagnostics/json/revive-record.js';
import type { ValueSource } from '../../diagnostics/record/types.js';
import { toPlainJson } from '../../values/plain-json.js';
import { Trail } from '../trail/trail.js';
import { findSource } from './source-index.js';

/**
 * Returns where a value first came from: the context, the instructions, the user's words or a tool's result. It searches
 * the run, its history, its parent runs and all sub-agents. Returns null if there is no source, as for a made-up value.
 *
 * What a model wrote is never a source, and neither is a result that only repeats the value from its own arguments.
 * @param value One value, such as a string, a number or a date.
 * @param diagnostics A live or a saved record.
 * @throws TypeError for a list or an object, whose parts may each have another source.
 */
export function sourceOf(value: unknown, diagnostics: SavedRun | null): ValueSource | null {
  const json = toPlainJson(value);
  if (typeof json === 'object' && json !== null)
    throw new TypeError('sourceOf takes one value, and not a list or an object. Call it for each part.');
  if (json === null || diagnostics === null) return null;
  return findSource(value, Trail.of(reviveDiagnostics(diagnostics))) ?? null;
}
