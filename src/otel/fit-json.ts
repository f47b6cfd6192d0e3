// The SDK cuts each attribute to its length limit, which leaves JSON that no backend can read.
import type { Attributes, Span } from '@opentelemetry/api';
import { peek } from '../values/read-safely.js';
import { shorten } from '../values/shorten.js';
import { ATTRIBUTE } from './conventions.js';

interface Exported {
  readonly role: string;
  readonly parts: readonly Readonly<Record<string, unknown>>[];
}

/** The fields of a part that hold what was said. The others are its type, ids and names. */
const SAID = ['content', 'arguments', 'response', 'uri'];

/** Before texts get shorter than this, earlier messages are left out. */
const MIN_LENGTH = 100;

/** A value, or if it is too long, the start of its text. */
function within(value: unknown, length: number): unknown {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > length ? shorten(text, length) : value;
}

function shortened(message: Exported, length: number): Exported {
  const parts = message.parts.map((part) =>
    Object.fromEntries(
      Object.entries(part).map(([key, value]) => [key, SAID.includes(key) ? within(value, length) : value]),
    ),
  );
  return { ...message, parts };
}

/** Finds the largest size up to `most` whose JSON fits in `limit`. Returns that size and JSON, or undefined. */
function largest(most: number, limit: number, valueAt: (size: number) => unknown): [number, string] | undefined {
  let best: [number, string] | undefined;
  for (let low = 0, high = most; low <= high; ) {
    const size = Math.floor((low + high) / 2);
    const json = JSON.stringify(valueAt(size));
    if (json.length > limit) high = size - 1;
    else [best, low] = [[size, json], size + 1];
  }
  return best;
}

function fitMessages(json: string, limit: number): string {
  const messages: Exported[] = JSON.parse(json);
  const latest = (count: number, length: number): Exported[] => {
    const left = messages.length - count;
    const note = { role: 'system', parts: [{ type: 'text', content: `[${left} earlier message(s) left out]` }] };
    return [...(left > 0 ? [note] : []), ...messages.slice(left).map((message) => shortened(message, length))];
  };
  // Each message takes more than 20 characters.
  const most = Math.min(messages.length, Math.ceil(limit / 20));
  const allFit = most === messages.length && JSON.stringify(latest(most, MIN_LENGTH)).length <= limit;
  const count = allFit ? most : largest(most, limit, (size) => latest(size, MIN_LENGTH))?.[0] || 1;
  const fitted = largest(limit, limit, (length) => latest(count, length))?.[1];
  return fitted ?? largest(0, limit, () => latest(0, 0))?.[1] ?? '[]';
}

function fitArguments(text: string, limit: number): string {
  return largest(limit, limit, (length) => shorten(text, length))?.[1] ?? '""';
}

const FITTERS = {
  [ATTRIBUTE.inputMessages]: fitMessages,
  [ATTRIBUTE.outputMessages]: fitMessages,
  [ATTRIBUTE.toolArguments]: fitArguments,
};

/**
 * Sets attributes. If the SDK truncated a JSON attribute, sets it again as shorter, valid JSON. The API can't report
 * the length limit, but the SDK's span shows how much it kept, whether the limit came from the environment or from
 * code.
 */
export function setFitting(span: Span, attributes: Attributes): void {
  span.setAttributes(attributes);
  for (const [name, fit] of Object.entries(FITTERS)) {
    const whole = attributes[name];
    if (typeof whole !== 'string') continue;
    const kept = peek(peek(span, 'attributes'), name);
    if (typeof kept === 'string' && kept.length < whole.length) span.setAttribute(name, fit(whole, kept.length));
  }
}
