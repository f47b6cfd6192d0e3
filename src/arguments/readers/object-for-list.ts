import { type DataObject, isDataObject } from '../json/exact-json.js';
import type { DeclaredKeys } from './declared-keys.js';
import { type Attempt, type CoercionKind, hasDoubt, type Reader, type Reading } from './reading.js';

/** The keys under which formats that come from XML put a list's items. */
const WRAPPERS = ['item', 'items'];

/** The readers for the two meanings of an object that was sent for a list: a wrapper, or the only item. */
export interface ListReadings {
  /** The keys that an item declares. */
  readonly itemKeys: DeclaredKeys;
  /** Reads a wrapper's content as a list or a lone value. It does not look for a second wrapper. */
  readonly readContent: Reader;
  /** Reads the object as the one item of a list. */
  readonly readAsItem: Reader;
}

/** An object's content, if the object is read as a list's wrapper. `kind` is set only for a known form of wrapper. */
interface Wrapping {
  readonly content: unknown;
  readonly kind: CoercionKind | undefined;
}

function wrappingOf(object: DataObject): Wrapping | undefined {
  const keys = Object.keys(object);
  if (keys.every((key) => /^\d+$/.test(key))) {
    const isComplete = keys.every((key, index) => key === String(index));
    return { content: Object.values(object), kind: isComplete ? 'indexed_object' : undefined };
  }
  const key = keys[0] as string;
  if (keys.length > 1) return undefined;
  if (WRAPPERS.includes(key)) return { content: object[key], kind: 'wrapped_list' };
  return Array.isArray(object[key]) ? { content: object[key], kind: undefined } : undefined;
}

/** Whether an object has a known form of a list's wrapper, and no key that an item declares. */
export function looksWrapped(value: unknown, itemKeys: DeclaredKeys): boolean {
  const keys = isDataObject(value) ? Object.keys(value) : [];
  if (keys.length === 0 || keys.some((key) => itemKeys.claims(key))) return false;
  return wrappingOf(value as DataObject)?.kind !== undefined;
}

/**
 * Reads an object that was sent for a list. It may wrap the list, as `{"item": […]}` and `{"0": …, "1": …}` do, or be
 * its one item. Gives undefined if it could be both, or is neither.
 */
export function readObjectForList(object: DataObject, readings: ListReadings, reading: Reading): Attempt | undefined {
  const { itemKeys, readContent, readAsItem } = readings;
  const keys = Object.keys(object);
  // `{}` could mean an empty list, or a list with one empty item.
  if (keys.length === 0) return undefined;
  const isClaimed = keys.some((key) => itemKeys.claims(key));
  // An open schema accepts any object. So an object with none of the item's keys is not assumed to be an item.
  const asItem = isClaimed || itemKeys.isEmpty ? reading.attempt(readAsItem, object) : undefined;
  const wrapping = wrappingOf(object);
  if (!wrapping || (isClaimed && !wrapping.kind)) return asItem ?? faultsOf(reading.attempt(readAsItem, object));
  // An open schema would take the inner of two wrappers for the one item.
  if (!isClaimed && looksWrapped(wrapping.content, itemKeys)) return undefined;

  const asWrapper = reading.attempt((content) => {
    if (wrapping.kind) reading.coerce(wrapping.kind);
    return readContent(content, reading);
  }, wrapping.content);
  // If one reading failed only because a part of it is ambiguous, it may still be right. So the other reading does not
  // win.
  if (asItem && (asItem.failures === 0 ? hasDoubt(asWrapper) : hasDoubt(asItem))) return undefined;
  // A wrapper around a faulty list, or around nothing, is still more likely a wrapper than an item.
  const { content, kind } = wrapping;
  const isFaultyWrapper = !isClaimed && kind === 'wrapped_list' && (Array.isArray(content) || (content ?? '') === '');
  if (asItem?.failures === 0) return asWrapper.failures > 0 && !isFaultyWrapper ? asItem : undefined;
  if (isClaimed && asWrapper.failures > 0) return asItem;
  return wrapping.kind ? asWrapper : undefined;
}

function faultsOf(attempt: Attempt): Attempt | undefined {
  return attempt.failures > 0 ? attempt : undefined;
}
