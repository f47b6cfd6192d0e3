import { isContainer, isDataObject, JsonNumber, Source } from '../json/exact-json.js';
import { plainText, tagOf, writeJson } from '../json/exact-values.js';
import type { ScalarKind } from '../shapes/shape-node.js';
import { ASSEMBLED } from './flattened-keys.js';
import { listReader } from './list-reader.js';
import {
  bigIntegerReader,
  integerReader,
  isPastSafe,
  mayBeRounded,
  QUOTE_IT,
  readDecimal,
  readDouble,
  readNumber,
  readSingle,
} from './number-readers.js';
import { objectReader } from './object-reader.js';
import type { Reader, Reading } from './reading.js';
import { timeReader } from './time-readers.js';

/**
 * Returns false for null and undefined, and true for anything else, including `""`, 0 and false. Use it to test an
 * optional argument before you call an extractor, since extractors throw for null and undefined.
 */
export function isArgumentSupplied(raw: unknown): boolean {
  return raw !== null && raw !== undefined;
}

const SEND_TEXT = 'Send one piece of text. If that text is JSON, put it in quotes.';

const readString: Reader = (raw, reading) => {
  if (typeof raw === 'string') return raw;
  const isUnwritable = typeof raw === 'function' || typeof raw === 'symbol';
  const isInvalid = (typeof raw === 'number' || tagOf(raw) === 'Date') && !Number.isFinite(Number(raw));
  if (!isArgumentSupplied(raw) || isUnwritable || isInvalid) return reading.mismatch('a string', raw);
  if (mayBeRespelled(raw, reading)) return reading.refuse('precision', 'a string', raw, QUOTE_IT);
  if (!isContainer(raw)) {
    reading.coerce('source_text');
    return plainText(raw);
  }
  const source = Source.of(raw);
  if (source === ASSEMBLED) return reading.mismatch('a string', raw);
  if (reading.refusesJsonForString) return reading.refuse('type', 'a string', raw, SEND_TEXT);
  reading.coerce('json_text');
  reading.missedSource ||= source === undefined;
  return source !== undefined && isJson(source) ? source : writeJson(raw);
};

/** The source text may be loose JSON or a Python literal, which a tool that expects JSON could not parse. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Whether the value is or holds a number whose text may not be what the model wrote, as `3.1` for `3.10`. */
function mayBeRespelled(raw: unknown, reading: Reading): boolean {
  if (isContainer(raw)) return Object.values(raw).some((part) => mayBeRespelled(part, reading));
  if (!mayBeRounded(raw, reading)) return false;
  return isPastSafe(String(raw)) || (reading.reprinted && !Number.isInteger(Number(String(raw))));
}

const readBoolean: Reader = (raw, reading) => {
  if (typeof raw === 'boolean') return raw;
  const word = typeof raw === 'string' ? /^(true|false)$/i.exec(raw.trim())?.[0] : undefined;
  if (word === undefined) return reading.mismatch('true or false', raw);
  reading.coerce('quoted_boolean');
  return word.length === 'true'.length;
};

const readGuid: Reader = (raw, reading) => {
  const text = typeof raw === 'string' ? raw.trim() : '';
  if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text))
    return reading.mismatch('a UUID (8-4-4-4-12 hex digits)', raw);
  const value = text.toLowerCase();
  if (value !== raw) reading.conversions++;
  return value;
};

const readUrl: Reader = (raw, reading) => {
  if (raw instanceof URL) return raw;
  // The URL parser drops tabs and line breaks, which would join two addresses into one.
  if (typeof raw !== 'string' || /[\t\r\n]/.test(raw.trim()) || !URL.canParse(raw)) {
    return reading.mismatch('an absolute URL', raw);
  }
  reading.conversions++;
  return new URL(raw);
};

const readNull: Reader = (raw, reading) => {
  if (!isArgumentSupplied(raw)) return null;
  if (raw !== 'null') return reading.mismatch('null', raw);
  reading.coerce('text_as_null');
  return null;
};

/**
 * Accepts any value as sent. Only numbers are converted: they become plain numbers, or are refused if digits would
 * change.
 */
const readUnknown: Reader = (raw, reading) => {
  if (typeof raw === 'number' || raw instanceof JsonNumber) return readNumber(raw, reading);
  if (Array.isArray(raw)) return readAnyList(raw, reading);
  return isDataObject(raw) ? readAnyObject(raw, reading) : raw;
};
const readAnyList = listReader({ items: [], required: 0, rest: readUnknown, lone: 'never' });
const readAnyObject = objectReader({ properties: [], other: () => readUnknown });

/** The reader of each type that has no parts. Extractors, shapes and schemas all read through this table. */
export const SCALAR_READERS: Readonly<Record<ScalarKind, Reader>> = {
  string: readString,
  boolean: readBoolean,
  number: readNumber,
  single: readSingle,
  double: readDouble,
  decimal: readDecimal,
  int: integerReader('int'),
  byte: integerReader('byte'),
  sbyte: integerReader('sbyte'),
  int16: integerReader('int16'),
  uint16: integerReader('uint16'),
  int32: integerReader('int32'),
  uint32: integerReader('uint32'),
  int64: bigIntegerReader('int64'),
  uint64: bigIntegerReader('uint64'),
  bigint: bigIntegerReader('bigint'),
  guid: readGuid,
  url: readUrl,
  dateTime: timeReader('dateTime'),
  dateTimeOffset: timeReader('dateTimeOffset'),
  instant: timeReader('instant'),
  timeSpan: timeReader('timeSpan'),
  plainDate: timeReader('plainDate'),
  plainTime: timeReader('plainTime'),
  plainDateTime: timeReader('plainDateTime'),
  unknown: readUnknown,
  null: readNull,
};
