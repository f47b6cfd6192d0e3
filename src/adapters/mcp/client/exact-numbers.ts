// The SDK works with parsed JSON, whose numbers are doubles. These functions get more precise numbers through it intact.

import { createDecoder, type Delivery } from '../../../arguments/decoder.js';
import { isContainer, JsonNumber, mapParts } from '../../../arguments/json/exact-json.js';
import { isDecimal, plainText, survivesAsDouble } from '../../../arguments/json/exact-values.js';
import { isPastSafe } from '../../../arguments/readers/number-readers.js';
import { Decimal } from '../../../values/decimal.js';
import { replaceSpans, tokensIn } from '../../../values/json-tokens.js';
import { toPlainJson } from '../../../values/plain-json.js';
import { messageSpans, spanAt } from '../wire/json-spans.js';

/** Unguessable, so that no text from a model is taken for a number. */
const MARK = `number-${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([-.\\d]+)"`, 'g');
const ANY_ARGUMENTS = createDecoder({ type: 'object' });
const QUOTE_OR_NUMBER = /"|-?\d[\d.eE+-]*/g;

/** A `parseJson` value with a bigint or a Decimal for each long integer, and each number that a double would alter. */
export function withTypedNumbers(value: unknown): unknown {
  if (isContainer(value)) return mapParts(value, withTypedNumbers);
  if (!(value instanceof JsonNumber)) return value;
  if (/^-?\d+$/.test(value.text) && isPastSafe(value.text)) return BigInt(value.text);
  if (survivesAsDouble(value.text)) return Number(value.text);
  const exact = new Decimal(value.text);
  return exact.isInteger() ? BigInt(exact.toFixed()) : exact;
}

/** Arguments as plain JSON, in which `unmarkNumbers` will find each bigint and Decimal. */
export function markNumbers(value: unknown): unknown {
  if (isContainer(value)) return mapParts(value, markNumbers);
  return typeof value === 'bigint' || isDecimal(value) ? `${MARK}${plainText(value)}` : toPlainJson(value);
}

/** An outgoing message's text, with the marked numbers written bare. */
export function unmarkNumbers(text: string): string {
  return text.replace(MARKED, '$1');
}

/** Valid JSON text, with quotes around each number that a double would alter. */
function quoteLongNumbers(json: string): string {
  return replaceSpans(json, tokensIn(json, QUOTE_OR_NUMBER), ({ text }) =>
    text[0] !== '"' && /.{16}|e/i.test(text) && !survivesAsDouble(text) ? `"${text}"` : undefined,
  );
}

/** JSON text, parsed with a string for each number that a double would alter. Undefined if it is not JSON. */
export function parseQuotingLongNumbers(text: string): unknown {
  try {
    JSON.parse(text);
    return JSON.parse(quoteLongNumbers(text));
  } catch {
    return undefined;
  }
}

/** Throws `ArgumentError` for a bare number that the provider may have rounded, which unwrapping alone lets by. */
export function refuseRounded(raw: unknown, delivery: Delivery | undefined): void {
  // A number that a double would alter has evidently not been through one, so it is kept out of the test.
  const sent = delivery?.reprinted && typeof raw === 'string' ? parseQuotingLongNumbers(raw) : undefined;
  if (isContainer(sent)) ANY_ARGUMENTS.decode(JSON.stringify(sent), { reprinted: true });
}

/** An incoming message's text, in which `JSON.parse` will alter no number of a call's structured content. */
export function protectResult(text: string): string {
  if (!text.includes('"structuredContent"') || !/[\d.]{16}|\d[eE][+-]?\d{3}/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const contents = messageSpans(text).flatMap((message) => spanAt(text, message, 'result', 'structuredContent') ?? []);
  return replaceSpans(text, contents, ({ start, end }) => quoteLongNumbers(text.slice(start, end)));
}
