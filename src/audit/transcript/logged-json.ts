// JSON in a log, read and written again with every digit.
import { isContainer, JsonNumber, Source } from '../../arguments/json/exact-json.js';
import { toJsonValue, writeJson } from '../../arguments/json/exact-values.js';
import { parseJson } from '../../arguments/json/parse-json.js';
import { RECORD_FORMAT } from '../../diagnostics/json/save-record.js';
import { toPlainText } from '../../values/plain-json.js';

/** An object from a log. Nothing is known of its fields. */
export type Fields = Readonly<Record<string, unknown>>;

const MAY_BE_ROUNDED = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE])/;
const MAY_BE_JSON = /^\s*(?:[[{"]|(?:true|false|null|-?\d[\d.eE+-]*)\s*$)/;
const LIMITS = { maxBytes: Number.POSITIVE_INFINITY, maxDepth: 1000 };

/** Whether a value is an object, and no list. */
export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof JsonNumber);
}

/** Whether a value is the JSON form of one of our records. */
export function isSavedRecord(value: unknown): boolean {
  return isFields(value) && value.format === RECORD_FORMAT;
}

/**
 * Parses a log's JSON. A number that a double would alter becomes a `JsonNumber`, but not in a record of ours, which
 * has its own way to keep digits.
 * @throws SyntaxError or ArgumentError for text that is not JSON.
 */
export function parseLogged(text: string): unknown {
  const value: unknown = JSON.parse(text);
  return isSavedRecord(value) || !MAY_BE_ROUNDED.test(text) ? value : parseJson(text, LIMITS);
}

/** Text as it is, and any other value as JSON. */
export function loggedText(value: unknown): string {
  const isExact = value instanceof JsonNumber || (isContainer(value) && Source.of(value) !== undefined);
  return isExact ? writeJson(value) : toPlainText(value);
}

/** The value that a result's text spells, or else the text. A number that a double would alter becomes a string. */
export function resultIn(text: string): unknown {
  if (!MAY_BE_JSON.test(text)) return text;
  try {
    return MAY_BE_ROUNDED.test(text) ? toJsonValue(parseJson(text, LIMITS)) : JSON.parse(text);
  } catch {
    return text;
  }
}
