// What differs between a call's text as it was sent and the arguments that its tool got.
import type { ArgumentIssue } from '../arguments/argument-error.js';
import type { Coercion } from '../arguments/decoder.js';
import { joinPath } from '../arguments/readers/reading.js';
import { typedIdentityOf } from '../values/identity.js';
import { kindOf } from '../values/value-kind.js';
import { reasonText } from './wording.js';

/** What happened at one place in the arguments. */
export interface Mark {
  readonly path: string;
  readonly tone: 'unwrapped' | 'refused' | 'corrected';
  readonly label: string;
  /** It is about the field as a whole, so its key is marked in the text as sent, and not its value. */
  readonly onKey?: boolean;
}

function partsOf(value: unknown): Map<string | number, unknown> | undefined {
  if (Array.isArray(value)) return new Map(value.entries());
  const isPlain = typeof value === 'object' && value !== null && kindOf(value) === 'plain';
  return isPlain ? new Map(Object.entries(value).filter(([, part]) => part !== undefined)) : undefined;
}

function corrections(before: unknown, after: unknown, path: string, onKey: boolean): Mark[] {
  if (after === undefined) return [{ path, tone: 'corrected', label: 'removed by a check', onKey }];
  if (before === undefined) return [{ path, tone: 'corrected', label: 'added by a check' }];
  if (typedIdentityOf(before) === typedIdentityOf(after)) return [];
  const [had, has] = [partsOf(before), partsOf(after)];
  if (!had || !has || Array.isArray(before) !== Array.isArray(after))
    return [{ path, tone: 'corrected', label: 'corrected' }];
  return [...new Set([...had.keys(), ...has.keys()])].flatMap((key) =>
    corrections(had.get(key), has.get(key), joinPath(path, key), typeof key === 'string'),
  );
}

/** @param original The arguments before a check corrected them, if one did. */
export function marksOf(
  coercions: readonly Coercion[],
  issues: readonly ArgumentIssue[],
  original: unknown,
  args: unknown,
): Mark[] {
  const mark = (path: string, tone: Mark['tone'], reason: string): Mark => ({
    path,
    tone,
    label: reasonText(reason),
    onKey: reason.endsWith('_key'),
  });
  return [
    ...coercions.map(({ path, kind }) => mark(path, 'unwrapped', kind)),
    ...issues.map(({ path, code }) => mark(path, 'refused', code)),
    ...(original && args ? corrections(original, args, '', false) : []),
  ];
}
