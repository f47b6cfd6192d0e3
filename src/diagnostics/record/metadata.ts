import { kindOf } from '../../values/value-kind.js';
import type { RunMetadata } from './types.js';

/** Metadata as it can be given. A key whose value is undefined is left out. */
export type GivenMetadata = Readonly<Record<string, RunMetadata[string] | undefined>>;

/**
 * A run's metadata, laid over that of the run above it. Undefined if there is none.
 * @throws TypeError for a value that a filter or a span could not hold as it is.
 */
export function metadataFrom(given: GivenMetadata | undefined, above?: RunMetadata): RunMetadata | undefined {
  if (given === undefined) return above;
  if (typeof given !== 'object' || given === null || kindOf(given) !== 'plain')
    throw new TypeError("metadata is a plain object, such as { ticket: 'T-12' }.");
  const own = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [key, value] of own) {
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) continue;
    throw new TypeError(`metadata.${key} must be a string, a finite number or a boolean. Pass String(value).`);
  }
  return own.length === 0 ? above : Object.freeze({ ...above, ...(Object.fromEntries(own) as RunMetadata) });
}
