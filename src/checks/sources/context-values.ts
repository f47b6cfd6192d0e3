import { toPlainJson } from '../../values/plain-json.js';
import { kindOf } from '../../values/value-kind.js';
import { type Leaf, type Path, stepInto } from '../trail/leaves.js';

/** A context can change at any time, so it is read for each check, and that must stay cheap. */
const MAX_VALUES = 2000;

function partsOf(value: object): Iterable<readonly [string | number, unknown]> | undefined {
  const kind = kindOf(value);
  if (kind === 'array') return (value as unknown[]).entries();
  if (kind === 'set') return [...(value as Set<unknown>)].entries();
  if (kind === 'map') return [...(value as Map<unknown, unknown>)].map(([key, part]) => [String(key), part]);
  if (kind !== 'plain' && kind !== 'instance') return undefined;
  // A getter may do anything, so it is not called.
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value));
  return fields.flatMap(([key, field]) => (field.enumerable ? [[key, field.value] as const] : []));
}

/**
 * The values in a run's context, the shallowest first. Of an instance below the top, such as a user or a database client,
 * only its own scalars are read: a client's internals should not count as a source.
 */
export function valuesInContext(context: unknown): Leaf[] {
  const leaves: Leaf[] = [];
  const seen = new Set<unknown>();
  const queue: { value: unknown; path: Path | undefined; closed?: boolean }[] = [{ value: context, path: undefined }];
  for (const { value, path, closed } of queue) {
    if (value == null || typeof value === 'function' || typeof value === 'symbol') continue;
    const parts = typeof value === 'object' ? partsOf(value) : undefined;
    if (!parts) {
      const json = typeof value === 'object' && kindOf(value) === 'bytes' ? null : toPlainJson(value);
      if (typeof json !== 'object') leaves.push({ text: String(json), path, type: 'string' });
    } else if (!closed && seen.size < seen.add(value).size) {
      const isInstance = path !== undefined && kindOf(value as object) === 'instance';
      for (const [step, part] of parts) {
        if (queue.length >= MAX_VALUES) break;
        queue.push({ value: part, path: stepInto(path, step), closed: isInstance });
        if (typeof step === 'string' && /[\d@]/.test(step)) leaves.push({ text: step, path, type: 'key' });
      }
    }
  }
  return leaves;
}
