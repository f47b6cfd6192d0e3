import type { StandardSchemaV1 } from '@standard-schema/spec';
import { shorten } from '../../values/shorten.js';
import { ArgumentError, type ArgumentIssue, createIssue } from '../argument-error.js';
import { type DataObject, isContainer } from '../json/exact-json.js';
import { type Decoded, joinPath, MAX_ISSUES, preview, type Reading } from '../readers/reading.js';
import { type HideInherited, withoutPrototype } from './inherited-names.js';

type Result = StandardSchemaV1.Result<unknown>;
type Validated = Decoded<unknown>;

/**
 * Finishes a reading. It returns a promise only if `mayWait` is true and the schema is async. Fails with
 * `ArgumentError`.
 */
export type Validate = (value: unknown, reading: Reading, mayWait: boolean) => Validated | Promise<Validated>;

/** Runs a library's own refinements, defaults and transforms on the unwrapped value. */
export function libraryValidation(schema: StandardSchemaV1, reshapes: boolean, hide?: HideInherited): Validate {
  return (value, reading, mayWait) => {
    // Run the library even after a problem, so that the model gets every problem at once. Skip it if nothing was
    // readable, or if there are already many problems.
    if (reading.failures > (value === undefined ? 0 : 20)) reading.finish();
    const fail = (issues: readonly ArgumentIssue[], cause?: unknown): never => {
      throw new ArgumentError(withOwn(reading.issues(), issues), cause === undefined ? undefined : { cause });
    };
    const conclude = (result: Result): Validated => {
      if (result.issues) return fail(result.issues.slice(0, MAX_ISSUES).map((issue) => translate(issue, value)));
      const stripped = findStripped(value, result.value, reshapes);
      if (stripped) return fail([strippedIssue(stripped)]);
      return reading.conclude(result.value);
    };
    // As with a tool's own exception, the model learns only the class.
    const threw = (cause: unknown): never =>
      fail([wholeIssue(value, `Checking them threw ${cause instanceof Error ? cause.name : 'an exception'}.`)], cause);

    let result: Result | Promise<Result>;
    try {
      result = schema['~standard'].validate(hide ? hide(value, withoutPrototype) : value);
    } catch (cause) {
      return threw(cause);
    }
    if (!('then' in result)) return conclude(result);
    if (mayWait) return result.then(conclude, threw);
    result.catch(() => undefined);
    return fail([wholeIssue(value, 'The schema is asynchronous or threw, and decode() cannot wait: use invoke().')]);
  };
}

function wholeIssue(value: unknown, advice: string): ArgumentIssue {
  return createIssue(
    { path: '', code: 'type', expected: 'values that pass the checks', received: preview(value) },
    advice,
  );
}

/** Our own issues, and those of the library that concern other values. */
function withOwn(own: readonly ArgumentIssue[], library: readonly ArgumentIssue[]): ArgumentIssue[] {
  const isWithin = (inner: string, outer: string): boolean =>
    inner.startsWith(outer) && (outer === '' || inner === outer || '.['.includes(inner.charAt(outer.length)));
  const others = library.filter(
    ({ path }) => !own.some((each) => isWithin(path, each.path) || isWithin(each.path, path)),
  );
  return [...own, ...others].slice(0, MAX_ISSUES);
}

function translate(issue: StandardSchemaV1.Issue, input: unknown): ArgumentIssue {
  let path = '';
  let value = input;
  for (const segment of issue.path ?? []) {
    const step = typeof segment === 'object' ? segment.key : segment;
    const key = typeof step === 'number' ? step : String(step);
    path = joinPath(path, key);
    value = isContainer(value) && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
  }
  // The types were checked before the library ran, so what it adds is nearly always a limit or a refinement.
  const isType = /^invalid_(type|union)$/.test(String(Reflect.get(issue, 'code')));
  const code = value === undefined ? 'missing' : isType ? 'type' : 'range';
  const expected = shorten(issue.message.replace(/\.$/, ''), 240);
  const received = preview(value);
  const place = path === '' ? '' : `${shorten(path, 120)}: `;
  return { path, code, expected, received, message: `${place}${expected} (received ${received}).` };
}

/** Libraries drop these even from a record, to guard prototypes. */
const GUARDED_KEYS = ['__proto__', 'constructor', 'prototype'];

/**
 * Returns the path of a key that the library dropped, as happens when a union matches a member with fewer keys. If a
 * transform may have dropped keys on purpose, only `GUARDED_KEYS` count.
 */
function findStripped(input: unknown, output: unknown, reshapes: boolean): (string | number)[] | undefined {
  if (input === output || !isContainer(input) || !isContainer(output)) return undefined;
  // `for … in` would make a string of every index.
  for (const key of Array.isArray(input) ? input.keys() : Object.keys(input)) {
    const sent = (input as DataObject)[key];
    const kept = (output as DataObject)[key];
    if (sent === kept) continue;
    const isKept = Object.hasOwn(output, key);
    if (!isKept && reshapes && !GUARDED_KEYS.includes(String(key))) continue;
    const below = isKept ? findStripped(sent, kept, reshapes) : [];
    if (below) return [key, ...below];
  }
  return undefined;
}

function strippedIssue(keys: readonly (string | number)[]): ArgumentIssue {
  const received = `the key ${preview(keys.at(-1))}, which it would drop`;
  return createIssue({
    path: keys.reduce<string>(joinPath, ''),
    code: 'unknown_key',
    expected: 'only keys that the schema keeps',
    received,
  });
}
