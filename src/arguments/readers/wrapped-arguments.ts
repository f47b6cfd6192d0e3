import { type DataObject, isDataObject } from '../json/exact-json.js';
import { sameValue } from '../json/exact-values.js';
import type { DeclaredKeys } from './declared-keys.js';
import { probeObject } from './object-reader.js';
import { fits, preview, type Reader, type Reading, Words } from './reading.js';

/** The keys under which call formats put the arguments. Any other key, such as `exclude`, may have a meaning. */
const WRAPPERS = ['arguments', 'args', 'input', 'parameters', 'params', 'kwargs', 'tool_input'];
/** How many nested wrappers are searched for parameters. */
const MAX_WRAPPERS = 4;

type Entry = readonly [key: string, value: unknown];

/**
 * Reads the whole input, and takes it out of a wrapper such as `{"arguments": {…}}`. An open schema would pass the
 * wrapper as an extra key, and the tool would see none of its parameters.
 */
export function unwrappingArguments(read: Reader, declared: DeclaredKeys): Reader {
  const wrappers = new Set(WRAPPERS.filter((key) => !declared.claims(key)));

  /** The declared keys that a wrapper holds, also in a list or under further wrappers. */
  function parametersIn(content: unknown, reading: Reading, levels = MAX_WRAPPERS): Entry[] {
    if (levels === 0) return [];
    if (Array.isArray(content)) return content.flatMap((item) => parametersIn(item, reading, levels - 1));
    const object = probeObject(content, reading)?.value;
    // In text that is malformed or cut off, the first key is evidence enough.
    const firstKey = !object && typeof content === 'string' ? /^\s*\{\s*["']([^"']*)/.exec(content)?.[1] : undefined;
    return Object.entries(object ?? (firstKey ? { [firstKey]: undefined } : {})).flatMap(([key, part]): Entry[] => {
      if (declared.claims(key)) return [[key, part]];
      return wrappers.has(key) ? parametersIn(part, reading, levels - 1) : [];
    });
  }

  /** Reads an object that has a wrapper's key. Returns undefined if the key turns out not to be a wrapper. */
  function readWrapped(object: DataObject, key: string, reading: Reading): unknown {
    const parameters = parametersIn(object[key], reading);
    const inner = Object.keys(object).length === 1 ? probeObject(object[key], reading) : undefined;
    const isEmpty = inner !== undefined && Object.keys(inner.value).length === 0;
    if (inner && (parameters.length > 0 || (isEmpty && !fits(reading.attempt(read, object))))) {
      reading.coerce('wrapped_arguments');
      return readWhole(reading.accept(inner), reading);
    }
    if (parameters.every(([name, part]) => Object.hasOwn(object, name) && sameValue(object[name], part))) {
      return undefined;
    }
    const received = new Words(`parameters inside ${preview(key)}`);
    reading.refuse('unknown_key', 'every parameter at the top level', received, `Send them without ${preview(key)}.`);
    return object;
  }

  const readWhole: Reader = (raw, reading) => {
    if (isDataObject(raw)) {
      for (const key in raw) {
        const value = wrappers.has(key) ? readWrapped(raw, key, reading) : undefined;
        if (value !== undefined) return value;
      }
    } else if (typeof raw === 'string') {
      // Only a final answer is still in quotes here.
      const quoted = probeObject(raw, reading);
      const isWrapped = quoted && Object.keys(quoted.value).some((key) => wrappers.has(key));
      if (isWrapped && !fits(reading.attempt(read, raw))) return readWhole(reading.accept(quoted), reading);
    }
    return read(raw, reading);
  };
  return readWhole;
}
