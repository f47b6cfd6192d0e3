// The SDK takes and gives parsed values, whose numbers are doubles. These functions carry the others past it.

import { createDecoder, type Delivery } from '../../../arguments/decoder.js';
import { isContainer, JsonNumber, mapParts } from '../../../arguments/json/exact-json.js';
import { isDecimal, plainText, survivesAsDouble } from '../../../arguments/json/exact-values.js';
import { closingQuote } from '../../../arguments/json/scan-json.js';
import { isPastSafe } from '../../../arguments/readers/number-readers.js';
import { Decimal } from '../../../values/decimal.js';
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
  let quoted = '';
  let copied = 0;
  QUOTE_OR_NUMBER.lastIndex = 0;
  for (let match = QUOTE_OR_NUMBER.exec(json); match; match = QUOTE_OR_NUMBER.exec(json)) {
    const { 0: token, index } = match;
    if (token === '"') QUOTE_OR_NUMBER.lastIndex = closingQuote(json, index) + 1;
    else if (/.{16}|e/i.test(token) && !survivesAsDouble(token)) {
      quoted += `${json.slice(copied, index)}"${token}"`;
      copied = index + token.length;
    }
  }
  return quoted + json.slice(copied);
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
  return messageSpans(text).reduceRight((edited, message) => {
    const span = spanAt(text, message, 'result', 'structuredContent');
    if (!span) return edited;
    return edited.slice(0, span.start) + quoteLongNumbers(text.slice(span.start, span.end)) + edited.slice(span.end);
  }, text);
}
