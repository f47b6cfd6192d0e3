import { foldName } from '../../values/nearest.js';
import { type DataObject, isDataObject, setOwn } from '../json/exact-json.js';
import { unquote } from '../json/unquote.js';
import { MAX_ISSUES, Problem, preview, type Reader, type Reading, Words } from './reading.js';
import { describeMembers, suggest } from './suggestions.js';

/** One declared property. */
export interface Property {
  readonly key: string;
  readonly read: Reader;
  readonly whenMissing: 'omit' | 'null' | 'refuse';
}

/** What an object holds. */
export interface ObjectRules {
  readonly properties: readonly Property[];
  /** The reader for a key that is not declared, or undefined if the key is unknown. */
  readonly other: (key: string, reading: Reading) => Reader | undefined;
  /** Drop unknown keys instead of refusing them. */
  readonly ignoreUnknown?: boolean;
  /** Whether a key may be so like a declared one without being its misspelling. Default: never. */
  readonly isDistinct?: (key: string) => boolean;
}

/** The object that a value is or quotes. Otherwise notes why not, and gives undefined. */
export function openObject(raw: unknown, reading: Reading): DataObject | undefined {
  const object = typeof raw === 'string' ? unquote(raw, 'object', reading) : raw;
  if (isDataObject(object)) return object;
  if (object instanceof Problem) reading.report(object);
  else reading.mismatch('an object', raw);
  return undefined;
}

/** Reads an object, as sent or quoted. */
export function objectReader(rules: ObjectRules): Reader {
  const { properties } = rules;
  const byKey = new Map(properties.map((property) => [property.key, property]));
  const needed = properties.filter((property) => property.whenMissing !== 'omit');
  const readOther = otherKeyReader(rules);

  return (raw, reading) => {
    const object = openObject(raw, reading);
    if (!object) return raw;
    const { notes, failures } = reading;
    let result = object;
    let position = 0;
    let supplied = 0;
    reading.depth++;
    for (const key in object) {
      // Models nearly always keep the declared order, which saves the lookup.
      let property = position < properties.length ? properties[position++] : undefined;
      if (property?.key !== key) property = byKey.get(key);
      if (property !== undefined && property.whenMissing !== 'omit') supplied++;
      const mark = notes.length;
      const part = object[key];
      const value = property ? property.read(part, reading) : readOther(key, object, reading);
      if (!Object.is(value, part)) {
        if (result === object) result = { ...object };
        if (value === undefined) delete result[key];
        else result[key] = value;
      }
      if (notes.length === mark) continue;
      reading.nest(mark, key);
      if (reading.failures - failures >= MAX_ISSUES) break;
    }
    reading.depth--;
    return supplied === needed.length ? result : fillMissing({ ...result }, object, needed, reading);
  };
}

function fillMissing(result: DataObject, sent: DataObject, needed: readonly Property[], reading: Reading): DataObject {
  for (const { key, read, whenMissing } of needed) {
    if (Object.hasOwn(sent, key)) continue;
    if (whenMissing === 'null') {
      setOwn(result, key, null);
      reading.conversions++;
      continue;
    }
    // The property's own reader knows the words for what is due.
    const problem = reading.attempt(read, undefined).notes.find((note) => note instanceof Problem);
    const mark = reading.notes.length;
    reading.refuse('missing', problem?.expected ?? 'a value', undefined);
    reading.nest(mark, key);
  }
  return result;
}

function otherKeyReader(rules: ObjectRules): (key: string, object: DataObject, reading: Reading) => unknown {
  const names = rules.properties.map((property) => property.key);
  const byFoldedName = new Map(names.map((name) => [foldName(name), name]));
  const expected =
    names.length === 0 ? 'no keys' : `${names.length === 1 ? 'the key' : 'a key that is'} ${describeMembers(names)}`;

  return (key, object, reading) => {
    const meant = names.length > 0 && key.length <= 256 ? byFoldedName.get(foldName(key)) : undefined;
    // Even where other keys are welcome or ignored: `dry_run` for `dryRun` would lose what the model asked for.
    const isMisspelt = meant !== undefined && !Object.hasOwn(object, meant) && !rules.isDistinct?.(key);
    const { failures } = reading;
    const read = isMisspelt ? undefined : rules.other(key, reading);
    if (read) return read(object[key], reading);
    if (reading.failures > failures) return object[key];
    if (rules.ignoreUnknown && !isMisspelt) {
      reading.coerce('ignored_key');
      return undefined;
    }
    reading.refuse('unknown_key', expected, new Words(`the unknown key ${preview(key)}`), () => suggest(key, names));
    return object[key];
  };
}
