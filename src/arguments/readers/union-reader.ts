import { isContainer, isDataObject } from '../json/exact-json.js';
import { sameValue } from '../json/exact-values.js';
import { enumReader } from './enum-reader.js';
import { objectReader, openObject } from './object-reader.js';
import { type Attempt, Doubt, fits, Problem, type Reader, type Reading } from './reading.js';
import { remembering } from './remembering.js';

/** One member of a union, with what its schema says about it. */
export interface Member {
  readonly read: Reader;
  /** True for a string member. It is tried last for an array or object, since it would accept their JSON text. */
  readonly isText: boolean;
  /** If it is an object: its required keys that have a fixed set of values. */
  readonly tags: ReadonlyMap<string, readonly unknown[]> | undefined;
}

/**
 * Reads a union. A member that fits as sent wins. Otherwise, all the members that can unwrap the value must give the
 * same result. With `exclusive`, as for `oneOf`, the value is refused if two members fit as sent.
 */
export function unionReader(members: readonly Member[], exclusive = false): Reader {
  const tag = [...(members[0]?.tags?.keys() ?? [])].find((key) => separates(key, members));
  return remembering(tag === undefined ? choiceReader(members, exclusive) : taggedReader(tag, members));
}

/** Whether `key` identifies the member: every member has it, and no two members share a value for it. */
function separates(key: string, members: readonly Member[]): boolean {
  const values = members.flatMap((member) => member.tags?.get(key) ?? [undefined]);
  return !values.includes(undefined) && !values.some(isContainer) && new Set(values).size === values.length;
}

function taggedReader(key: string, members: readonly Member[]): Reader {
  const byTag = new Map(members.flatMap(({ read, tags }) => tags?.get(key)?.map((tag) => [tag, read] as const) ?? []));
  const readTagOnly = objectReader({
    properties: [{ key, read: enumReader([...byTag.keys()]), whenMissing: 'refuse' }],
    other: () => (part) => part,
  });
  return (raw, reading) => {
    const object = openObject(raw, reading);
    if (!object) return raw;
    const read = byTag.get(object[key]);
    if (read) return read(object, reading);
    const attempt = reading.attempt(readTagOnly, object);
    if (attempt.failures > 0) return reading.accept(attempt);
    return (byTag.get((attempt.value as typeof object)[key]) as Reader)(object, reading);
  };
}

function choiceReader(members: readonly Member[], exclusive: boolean): Reader {
  const textLast = members.toSorted((a, b) => Number(a.isText) - Number(b.isText));
  return (raw, reading) => {
    const hasParts = isContainer(raw);
    const attempts: Attempt[] = [];
    reading.branches++;
    for (const { read, isText } of hasParts ? textLast : members) {
      if (hasParts && isText && !mayFallBackToText(attempts)) break;
      const attempt = reading.attempt(read, raw);
      attempts.push(attempt);
      if (!exclusive && fits(attempt) && attempt.conversions === 0) break;
    }
    reading.branches--;
    const fitting = attempts.filter(fits);
    if (exclusive && fitting.length > 1)
      return reading.refuse('type', 'a value that fits exactly one alternative', raw);
    if (fitting.length > 0) return reading.accept(least(fitting, (attempt) => attempt.conversions));
    return settle(attempts, raw, reading);
  };
}

/** An array or object that was meant for another member, and is wrong, must not slip through as a string. */
function mayFallBackToText(attempts: readonly Attempt[]): boolean {
  if (attempts.some(fits)) return false;
  return attempts.some((attempt) => attempt.failures === 0) || !attempts.some(isNearMiss);
}

/** Chooses a member when none fits as sent. */
function settle(attempts: readonly Attempt[], raw: unknown, reading: Reading): unknown {
  let readable = attempts.filter((attempt) => attempt.failures === 0);
  // For `T | T[]`, an object is the `T` itself, whatever needs unwrapping inside it.
  const direct = readable.filter((attempt) => !attempt.notes.includes('lone_value'));
  if (isDataObject(raw) && direct.some((attempt) => isDataObject(attempt.value))) readable = direct;
  const [first] = readable;
  if (first && readable.every((attempt) => sameValue(attempt.value, first.value))) return reading.accept(first);
  if (first) {
    const advice = 'It fits none as sent and could mean several: send it exactly as one of them is declared.';
    return reading.reject(new Doubt('type', 'a value of one of the declared types', raw, advice), raw);
  }
  const nearMisses = attempts.filter(isNearMiss);
  if (nearMisses.length > 0) return reading.accept(least(nearMisses, (attempt) => attempt.failures));
  const problems = attempts.flatMap((attempt) => attempt.notes).filter((note) => note instanceof Problem);
  return reading.mismatch([...new Set(problems.map((problem) => problem.expected))].join(' or '), raw);
}

/** Whether a member failed on a detail, and not because the value is of another type altogether. */
function isNearMiss({ failures, notes }: Attempt): boolean {
  const isWrongType = notes.some(
    (note) => note instanceof Problem && (note.code === 'type' || note.code === 'missing'),
  );
  return failures > 0 && !isWrongType;
}

function least(attempts: readonly Attempt[], measure: (attempt: Attempt) => number): Attempt {
  return attempts.reduce((best, attempt) => (measure(attempt) < measure(best) ? attempt : best));
}
