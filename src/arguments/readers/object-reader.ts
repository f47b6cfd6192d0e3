import { foldName } from '../../values/nearest.js';
import { type DataObject, isDataObject, setOwn } from '../json/exact-json.js';
import { unquote } from '../json/unquote.js';
import { headOf, nestKeys, refuseUnreadPlaces } from './flattened-keys.js';
import { type Attempt, fits, MAX_ISSUES, Problem, preview, type Reader, type Reading, Words } from './reading.js';
import { describeMembers, suggest } from './suggestions.js';

/** One declared property. */
export interface Property {
  readonly key: string;
  readonly read: Reader;
  readonly whenMissing: 'omit' | 'null' | 'refuse';
  /** Whether it may be an array or object, so that a key such as `name.part` is a path into it. */
  readonly hasParts?: boolean;
}

/** What an object holds. */
export interface ObjectRules {
  readonly properties: readonly Property[];
  /** The reader for a key that is not declared, or undefined if the key is unknown. */
  readonly other: (key: string, reading: Reading) => Reader | undefined;
  /** Drop unknown keys instead of refusing them. */
  readonly ignoreUnknown?: boolean;
  /**
   * Whether a key that resembles a declared key is valid in its own right, and not a misspelling. Defaults to never.
   */
  readonly isDistinct?: (key: string) => boolean;
  /** Whether the schema declares a key somewhere else, as another alternative may. Such a key is never a path. */
  readonly isDeclaredElsewhere?: (key: string) => boolean;
  /**
   * Whether undeclared keys have a declared type. If the value of `a.b` has that type, `a.b` could be a path or a key.
   */
  readonly hasTypedRest?: boolean;
}

/** Returns `raw` as an object, unquoting it if needed. Otherwise notes a problem and returns undefined. */
export function openObject(raw: unknown, reading: Reading): DataObject | undefined {
  const object = typeof raw === 'string' ? unquote(raw, 'object', reading) : raw;
  if (isDataObject(object)) return object;
  if (object instanceof Problem) reading.report(object);
  else reading.mismatch('an object', raw);
  return undefined;
}

/** Like `openObject`, but as a trial: nothing is noted unless the caller accepts the attempt. */
export function probeObject(raw: unknown, reading: Reading): (Attempt & { readonly value: DataObject }) | undefined {
  const attempt = reading.attempt(openObject, raw);
  return attempt.failures === 0 ? (attempt as Attempt & { value: DataObject }) : undefined;
}

/** Reads an object, as sent or quoted. */
export function objectReader(rules: ObjectRules): Reader {
  const { properties } = rules;
  const byKey = new Map(properties.map((property) => [property.key, property]));
  const needed = properties.filter((property) => property.whenMissing !== 'omit');
  const readOther = otherKeyReader(rules);
  const unflatten = flattenedKeyReader(rules);

  return (raw, reading) => {
    const sent = openObject(raw, reading);
    const object = sent && unflatten ? unflatten(sent, reading) : sent;
    if (!sent || !object) return raw;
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
    if (object !== sent && reading.failures === failures) refuseUnreadPlaces(sent, result, reading);
    return supplied === needed.length ? result : fillMissing({ ...result }, object, needed, reading);
  };
}

/** Nests the keys that are paths into a property. Undefined if no property has parts. */
function flattenedKeyReader(
  rules: ObjectRules,
): ((object: DataObject, reading: Reading) => DataObject | undefined) | undefined {
  const names = new Set(rules.properties.map(({ key }) => key));
  const heads = new Set(rules.properties.filter(({ hasParts }) => hasParts).map(({ key }) => foldName(key)));
  if (heads.size === 0) return undefined;
  // A misspelt head counts too: once nested, it is refused like any misspelt key.
  const isPath = (key: string): boolean => {
    const head = headOf(key);
    if (head === undefined || !heads.has(foldName(head))) return false;
    return !rules.isDistinct?.(key) && !rules.isDeclaredElsewhere?.(key);
  };

  return (object, reading) => {
    let paths: Set<string> | undefined;
    for (const key in object) {
      if (names.has(key) || !isPath(key)) continue;
      if (
        rules.hasTypedRest &&
        fits(reading.attempt((part) => rules.other(key, reading)?.(part, reading), object[key]))
      ) {
        const received = new Words(`the key ${preview(key)}, which could be a path or a key of its own`);
        reading.refuse('unknown_key', 'keys that have one reading', received, 'Send a path as nested JSON.');
        return undefined;
      }
      paths ??= new Set();
      paths.add(key);
    }
    return paths ? nestKeys(object, paths, reading) : object;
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
    // Ask the property's reader how it describes the expected value.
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
    // Refuse a misspelling even if other keys are allowed or ignored. Otherwise `dry_run` for `dryRun` would be lost.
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
