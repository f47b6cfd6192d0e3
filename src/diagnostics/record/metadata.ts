import { kindOf } from '../../values/value-kind.js';
import type { RunMetadata } from './types.js';

/**
 * Labels for a run. Each value is a string, a finite number or a boolean. A key whose value is undefined is omitted.
 */
export type GivenMetadata = Readonly<Record<string, RunMetadata[string] | undefined>>;

/**
 * Merges a run's metadata over its parent's. Returns undefined if neither has any.
 * @throws TypeError for a value that the store's filters or a span's attributes could not hold unchanged.
 */
export function metadataFrom(given: GivenMetadata | undefined, above?: RunMetadata): RunMetadata | undefined {
  if (given === undefined) return above;
  if (typeof given !== 'object' || given === null || kindOf(given) !== 'plain')
    throw new TypeError("metadata must be a plain object, such as { ticket: 'T-12' }.");
  const own = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [key, value] of own) {
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) continue;
    throw new TypeError(
      `metadata.${key} must be a string, a finite number or a boolean. Convert other values to strings first.`,
    );
  }
  return own.length === 0 ? above : Object.freeze({ ...above, ...(Object.fromEntries(own) as RunMetadata) });
}
