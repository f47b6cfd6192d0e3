import { isDataObject } from '../json/exact-json.js';
import { unquote } from '../json/unquote.js';
import { DeclaredKeys } from './declared-keys.js';
import { looksWrapped, readObjectForList } from './object-for-list.js';
import { probeObject } from './object-reader.js';
import { Doubt, MAX_ISSUES, Problem, type Reader, type Reading } from './reading.js';
import { remembering } from './remembering.js';

/** What a list holds. */
export interface ListRules {
  /** The readers for a tuple's fixed positions. */
  readonly items: readonly Reader[];
  /** How many items there must be. */
  readonly required: number;
  /** The reader of any further items; undefined if there may be none. */
  readonly rest: Reader | undefined;
  /**
   * Whether a single value is read as a list of one item. `value` means yes. `text` also means yes, unless the text
   * could be several items or none, such as "a, b".
   */
  readonly lone: 'never' | 'value' | 'text';
  /** The keys that an item declares. Default: none. */
  readonly itemKeys?: DeclaredKeys;
}

const A_LIST = 'an array';
const SEVERAL_OR_NONE = /^\s*(["\\]*\[|(null|none|nil|undefined|\{\s*\})\s*$|$)|[,;\r\n\u2028\u2029]/i;

/** Reads an array or tuple: as sent, quoted, wrapped in an object, or as a lone value. */
export function listReader(rules: ListRules): Reader {
  const readLone: Reader = (raw, reading) => readLoneValue(raw, rules, reading);
  const readings = { itemKeys: rules.itemKeys ?? new DeclaredKeys([]), readContent: arrayReader(rules, readLone) };

  const readOther: Reader = (raw, reading) => {
    const sent = probeObject(raw, reading);
    if (!sent) return readLone(raw, reading);
    // Where items may be text, an object in quotes is a text like any other, unless it could also wrap the list.
    if (typeof raw === 'string' && rules.lone === 'text') {
      return looksWrapped(sent.value, readings.itemKeys) ? reading.mismatch(A_LIST, raw) : readLone(raw, reading);
    }
    let asItem: unknown;
    const readAsItem: Reader = () => (asItem = readLone(raw, reading));
    reading.branches++;
    const attempt = readObjectForList(sent.value, { ...readings, readAsItem }, reading);
    reading.branches--;
    if (!attempt) return reading.reject(new Doubt('type', A_LIST, raw), raw);
    // Read as an item, a quoted object is unquoted by the item's own reader.
    if (attempt.value !== asItem) reading.accept(sent);
    const value = reading.accept(attempt);
    return attempt.failures > 0 ? raw : value;
  };
  return arrayReader(rules, remembering(readOther));
}

/** Reads an array, as sent or quoted, and leaves any other value to `readOther`. */
function arrayReader(rules: ListRules, readOther: Reader): Reader {
  const { items, required, rest } = rules;
  const most = rest ? Number.POSITIVE_INFINITY : items.length;
  const count = required === most ? `exactly ${most}` : rest ? `at least ${required}` : `${required} to ${most}`;

  return (raw, reading) => {
    const list = typeof raw === 'string' ? unquote(raw, 'array', reading) : raw;
    if (list instanceof Problem) return reading.reject(list, raw);
    if (!Array.isArray(list)) return readOther(raw, reading);
    if (list.length < required || list.length > most) {
      return reading.refuse(list.length < required ? 'missing' : 'range', `an array of ${count} items`, list);
    }
    const { notes, failures } = reading;
    let result = list;
    reading.depth++;
    for (let index = 0; index < list.length; index++) {
      const mark = notes.length;
      const item: unknown = list[index];
      const value = ((index < items.length ? items[index] : rest) as Reader)(item, reading);
      if (!Object.is(value, item)) {
        if (result === list) result = list.slice();
        result[index] = value;
      }
      if (notes.length === mark) continue;
      // In a list of lists, [1, 2] could be [[1, 2]] or [[1], [2]].
      if (index >= items.length && notes.includes('lone_value', mark)) reading.mismatch(A_LIST, item);
      reading.nest(mark, index);
      if (reading.failures - failures >= MAX_ISSUES) break;
    }
    reading.depth--;
    while (
      result !== list &&
      result.length > required &&
      result.length <= items.length &&
      result.at(-1) === undefined
    ) {
      result.pop();
    }
    return result;
  };
}

function readLoneValue(raw: unknown, { rest, lone }: ListRules, reading: Reading): unknown {
  if (!rest || lone === 'never' || raw === null || raw === undefined) return reading.mismatch(A_LIST, raw);
  const attempt = reading.attempt(rest, raw);
  // If the object was meant as the item, the most useful message says what is wrong inside it.
  if (attempt.failures > 0 && attempt.notes.some((note) => typeof note === 'object' && 'key' in note)) {
    return reading.accept(attempt);
  }
  const problem = attempt.notes.find((note) => note instanceof Problem);
  if (problem) return reading.mismatch(`${A_LIST}, each item ${problem.expected}`, raw);
  const isSeveralOrNone = typeof raw === 'string' && SEVERAL_OR_NONE.test(raw);
  // An object such as {"tags": ["a", "b"]} may wrap the list, so its text is not taken for the one item.
  const isWrapper = isDataObject(raw) && typeof attempt.value === 'string';
  const isNothing = attempt.value === null || attempt.value === undefined;
  if (attempt.failures > 0 || isNothing || isWrapper || (lone === 'text' && isSeveralOrNone)) {
    return reading.mismatch(A_LIST, raw);
  }
  reading.coerce('lone_value');
  const mark = reading.notes.length;
  const value = reading.accept(attempt);
  reading.nest(mark, 0);
  return [value];
}
