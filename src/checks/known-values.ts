import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { Decimal } from '../values/decimal.js';
import { lazyPattern } from '../values/lazy-pattern.js';
import { toPlainJson } from '../values/plain-json.js';
import { isNumeric } from '../values/value-kind.js';
import { CallIndex } from './trail/call-index.js';
import { leavesIn, resultTextOf } from './trail/leaves.js';
import type { Trail, TrailIndex } from './trail/trail.js';
import { WordIndex } from './trail/word-index.js';

interface KnownValue {
  readonly call: ToolCallDiagnostics;
  readonly text: string;
  readonly field: string | undefined;
}

// A value stands alone unless a letter or digit touches it, directly or across a joining mark as in A-17 or 1,250.
const JOINS_BEFORE = lazyPattern(String.raw`(?:[\p{L}\p{N}_]|[\p{L}\p{N}][-.@/]|\d[,:])$`, 'u');
const JOINS_AFTER = lazyPattern(String.raw`^(?:[\p{L}\p{N}_]|[-.@/][\p{L}\p{N}]|[,:]\d)`, 'u');
const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi;
const WORD = lazyPattern(String.raw`[\p{L}\p{N}]+`, 'gu');
const PLAIN_INTEGER = /^[1-9]\d{0,19}$/;

const wordsIn = (text: string): string[] => text.match(WORD()) ?? [];
const numberKey = (digits: string): string => `=${PLAIN_INTEGER.test(digits) ? digits : new Decimal(digits)}`;

function standsAlone(text: string, start: number, length: number): boolean {
  const end = start + length;
  return (
    !JOINS_BEFORE().test(text.slice(Math.max(0, start - 3), start)) && !JOINS_AFTER().test(text.slice(end, end + 3))
  );
}

function holdsText(text: string, wanted: string): boolean {
  if (wanted === '') return text === '';
  for (let start = text.indexOf(wanted); start >= 0; start = text.indexOf(wanted, start + 1)) {
    if (standsAlone(text, start, wanted.length)) return true;
  }
  return false;
}

/** The numbers that stand alone in a text, each written one way. */
function numbersIn(text: string): string[] {
  return [...text.matchAll(NUMBER)].flatMap(({ 0: digits, index }) =>
    standsAlone(text, index, digits.length) ? numberKey(digits) : [],
  );
}

/** The values in the conversation's successful results, for `requireKnownValue`. */
export class KnownValues implements TrailIndex {
  readonly #trail: Trail;
  readonly #values = new WordIndex<KnownValue>();
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const { call } of this.#trail.index(CallIndex).all.slice(this.#read)) {
      for (const { text, path, type } of call.succeeded ? leavesIn(resultTextOf(call)) : []) {
        if (type !== 'key')
          this.#values.add({ call, text, field: path?.field }, [...wordsIn(text), ...numbersIn(text)]);
      }
      this.#read++;
    }
  }

  /** Whether a result holds a value whole: 42 is in "order 42." and in `{"total":"42.00"}`, but not in "A-42" or "420". */
  has(value: unknown, isFrom: (call: ToolCallDiagnostics) => boolean, field: string | undefined): boolean {
    const [first, ...others] = scalarsOf(value);
    if (first === undefined) return this.#trail.index(CallIndex).all.some(({ call }) => call.succeeded && isFrom(call));
    // The parts of an object must all be in one result.
    const hasTheRest = (call: ToolCallDiagnostics): boolean =>
      others.every((part) => this.#hasScalar(part, (other) => other === call, field));
    return this.#hasScalar(first, (call) => isFrom(call) && hasTheRest(call), field);
  }

  #hasScalar(value: unknown, isFrom: (call: ToolCallDiagnostics) => boolean, field: string | undefined): boolean {
    const numeric = isNumeric(value);
    const wanted = String(toPlainJson(value));
    const fits = ({ text }: KnownValue): boolean => {
      if (numeric) return field === undefined || text.match(NUMBER)?.[0] === text;
      return field === undefined ? holdsText(text, wanted) : text === wanted;
    };
    const words = numeric ? [numberKey(wanted)] : wordsIn(wanted);
    const found = this.#values.find(
      [words],
      (known) => (field === undefined || known.field === field) && isFrom(known.call) && fits(known),
    );
    return found !== undefined;
  }
}

function scalarsOf(value: unknown): unknown[] {
  const json = toPlainJson(value);
  if (typeof json !== 'object') return [value];
  return Object.values(json ?? {}).flatMap((item) => (item === null ? [] : scalarsOf(item)));
}
