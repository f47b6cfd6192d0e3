import { type DataObject, isContainer, isDataObject, Source, setOwn } from '../json/exact-json.js';
import { depthProblem } from '../json/text-problems.js';
import { Problem, preview, type Reading, Words } from './reading.js';

/** Used as the source text of an array or object that was built from flattened keys, and so has no real source. */
export const ASSEMBLED = '';

const STEP = /\.([^.[\]]+)|\[(0|[1-9]\d{0,8})\]|\[(?![\d'"\s-])([^.[\]]+)\]/y;
const NEST_IT = 'Send it once, as nested JSON.';

/** An array or object that is being built. An array's indexes are numbers. */
class Branch extends Map<string | number, unknown> {}

/** The first part of a key such as `a[0].b`, if it has more. */
export function headOf(key: string): string | undefined {
  const end = key.search(/[.[]/);
  return end > 0 ? key.slice(0, end) : undefined;
}

/**
 * Returns a copy of `object` in which the `flattened` keys, such as `a[0].b`, have become nested values. Notes a
 * problem and returns undefined if the keys leave a gap in a list, set one place twice, or are not valid paths.
 */
export function nestKeys(object: DataObject, flattened: ReadonlySet<string>, reading: Reading): DataObject | undefined {
  const { failures } = reading;
  const top = new Branch();
  const result: DataObject = {};
  for (const [key, value] of Object.entries(object)) {
    if (!flattened.has(key)) {
      setOwn(result, key, value);
      continue;
    }
    const head = headOf(key) as string;
    const problem = Object.hasOwn(object, head) ? twice(key) : place(top, head, key, value, reading);
    if (!problem) continue;
    note(problem, head, reading);
    return undefined;
  }
  for (const [head, branch] of top as Map<string, Branch>) {
    const value = assemble(branch);
    note(value instanceof Problem ? value : undefined, head, reading);
    setOwn(result, head, value);
  }
  return reading.failures > failures ? undefined : result;
}

/**
 * Refuses a key such as `a.0` if it was not read as a list. For a type that takes both arrays and objects, the 0 could
 * be an index or a key. `sent` has the original keys, and `result` is the decoded object.
 */
export function refuseUnreadPlaces(sent: DataObject, result: DataObject, reading: Reading): void {
  const dotted = Object.keys(sent).filter((key) => /\.0(?![^.[])/.test(key) && !Object.hasOwn(result, key));
  for (const head of new Set(dotted.flatMap((key) => headOf(key) ?? []))) {
    if (!Object.hasOwn(result, head) || !hasKeyZero(result[head])) continue;
    const received = new Words('a key with ".0" in it, which could be a place in a list or a key');
    note(new Problem('type', 'keys that have one reading', received, NEST_IT), head, reading);
  }
}

function hasKeyZero(value: unknown): boolean {
  return (
    (isDataObject(value) && Object.hasOwn(value, '0')) || (isContainer(value) && Object.values(value).some(hasKeyZero))
  );
}

function note(problem: Problem | undefined, head: string, reading: Reading): void {
  const mark = reading.notes.length;
  if (problem) reading.report(problem);
  else reading.coerce('flattened_keys');
  reading.nest(mark, head);
}

function twice(key: string): Problem {
  return new Problem('type', 'one value', new Words(`another under the key ${preview(key)}`), NEST_IT);
}

function place(top: Branch, head: string, key: string, value: unknown, reading: Reading): Problem | undefined {
  let branch = top;
  let step: string | number = head;
  STEP.lastIndex = head.length;
  for (let depth = reading.depth + 2; STEP.lastIndex < key.length; depth++) {
    const match = STEP.exec(key);
    if (!match) return new Problem('unknown_key', 'a nested value', new Words(`the key ${preview(key)}`), NEST_IT);
    if (depth > reading.limits.maxDepth) return depthProblem(reading.limits);
    if (!branch.has(step)) branch.set(step, new Branch());
    const next = branch.get(step);
    if (!(next instanceof Branch)) return twice(key);
    branch = next;
    step = match[1] ?? match[3] ?? Number(match[2]);
  }
  if (branch.has(step)) return twice(key);
  branch.set(step, value);
  return undefined;
}

function assemble(branch: Branch): unknown {
  const steps = [...branch.keys()];
  const isList = steps.some((step) => typeof step === 'number');
  if (isList && !steps.every((step) => typeof step === 'number' && step < steps.length)) {
    const received = new Words(`keys for the places ${preview(steps)}`);
    return new Problem('type', 'a list with every place from 0 on', received, NEST_IT);
  }
  const container = isList ? new Array<unknown>(steps.length) : {};
  for (const [step, part] of branch) {
    const value = part instanceof Branch ? assemble(part) : part;
    if (value instanceof Problem) return value;
    setOwn(container, String(step), value);
  }
  return Source.attach(container, ASSEMBLED);
}
