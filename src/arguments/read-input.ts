import { openEnvelope, type Root } from './json/envelope.js';
import { isContainer, isDataObject, mapParts } from './json/exact-json.js';
import { tagOf } from './json/exact-values.js';
import { parseNatively } from './json/native-parse.js';
import { cutOffProblem, problemOf, twoObjectsProblem } from './json/text-problems.js';
import type { Limits } from './limits.js';
import { type Reader, Reading } from './readers/reading.js';

/** What may have happened to the input between the model and the decoder. */
export interface Delivery {
  /** The provider may have parsed the numbers and printed them again. */
  readonly reprinted?: boolean | undefined;
  /** The reply hit its length limit. */
  readonly cutOff?: boolean | undefined;
}

/** What one decoder reads, and how. */
export interface InputRules {
  readonly read: Reader;
  readonly root: Root;
  readonly limits: Limits;
  /** Whether the schema has parameters. If it does, `{}` in a cut-off reply may mean that the arguments were lost. */
  readonly hasParameters: boolean;
  readonly refusesJsonForString: boolean;
}

/** Reads the option `jsonForString`. Throws a TypeError for an invalid value. */
export function refusesJsonForString(option: unknown = 'accept'): boolean {
  if (option === 'accept' || option === 'refuse') return option === 'refuse';
  throw new TypeError(`jsonForString must be "accept" or "refuse", not "${option}".`);
}

/** Reads the whole input, which is text or a parsed value. Problems are collected in `reading`, and not thrown. */
export function readInput(raw: unknown, rules: InputRules, delivery?: Delivery): { value: unknown; reading: Reading } {
  const { read, root, limits } = rules;
  const reprinted = delivery?.reprinted === true;
  const cutOff = delivery?.cutOff === true;
  let reading = new Reading(limits, reprinted, rules.refusesJsonForString);
  try {
    const native = typeof raw === 'string' && !cutOff ? parseNatively(raw, limits) : undefined;
    if (native !== undefined && (root === 'value' || !Array.isArray(native))) {
      reading.hasPlainNumbers = true;
      const value = read(native, reading);
      if (!reading.missedSource) return { value: reading.reused ? unshare(value) : value, reading };
      reading = new Reading(limits, reprinted, rules.refusesJsonForString);
    }
    const sent = openEnvelope(raw, root, reading, cutOff);
    // Some provider packages substitute `{}` for arguments that never arrived.
    if (cutOff && rules.hasParameters && isDataObject(sent) && Object.keys(sent).length === 0) throw cutOffProblem('');
    if (reading.notes.includes('empty_object_prefix') && reading.attempt(read, {}).failures === 0) {
      throw twoObjectsProblem();
    }
    const value = read(sent, reading);
    return { value: reading.reused ? unshare(value) : value, reading };
  } catch (thrown) {
    reading = new Reading(limits, reprinted, rules.refusesJsonForString);
    reading.report(problemOf(thrown));
    return { value: undefined, reading };
  }
}

/** Returns a copy in which no mutable object appears in two places. */
function unshare(value: unknown): unknown {
  if (isContainer(value)) return mapParts(value, unshare);
  if (value instanceof URL) return new URL(value);
  return tagOf(value) === 'Date' ? new Date(value as Date) : value;
}
