import { isContainer, JsonNumber } from '../json/exact-json.js';
import { sameValue } from '../json/exact-values.js';
import { unquote } from '../json/unquote.js';
import { numberText } from './number-readers.js';
import type { Attempt, Reader, Reading } from './reading.js';
import { SCALAR_READERS } from './scalar-readers.js';
import { describeMembers, suggest } from './suggestions.js';

/** Reads one of the listed JSON values. An exact match wins. Otherwise, unwrapping must lead to exactly one member. */
export function enumReader(members: readonly unknown[]): Reader {
  const exact = new Set(members);
  const words = members.filter((member) => typeof member === 'string');
  const others = members.filter((member) => typeof member !== 'string');
  const expected = describeMembers(members);
  const byCase = new Map<string, string[]>();
  for (const word of new Set(words)) byCase.set(word.toLowerCase(), [...(byCase.get(word.toLowerCase()) ?? []), word]);

  const unwrapWord: Reader = (raw, reading) => {
    const text = isContainer(raw) ? undefined : SCALAR_READERS.string(raw, reading);
    if (typeof text !== 'string' || exact.has(text)) return text;
    const [match, rival] = byCase.get(text.toLowerCase()) ?? [];
    reading.coerce('enum_case');
    return rival === undefined ? match : undefined;
  };
  const unwrappers = others.length === 0 ? [unwrapWord] : [unwrapWord, ...UNWRAPPERS];

  return (raw, reading) => {
    if (exact.has(raw)) return raw;
    const equal = typeof raw === 'object' ? others.find((member) => sameValue(member, raw)) : undefined;
    if (equal !== undefined) return isContainer(raw) ? raw : equal;
    const matches: Attempt[] = [];
    for (const unwrap of unwrappers) {
      const attempt = reading.attempt(unwrap, raw);
      if (attempt.failures > 0 || attempt.value === undefined) continue;
      const member = unwrap === unwrapWord ? attempt.value : others.find((each) => sameValue(each, attempt.value));
      if (member !== undefined) matches.push(isContainer(member) ? attempt : { ...attempt, value: member });
    }
    if (matches.length === 1) return reading.accept(matches[0] as Attempt);
    if (typeof raw !== 'string') return reading.mismatch(expected, raw);
    return reading.refuse('type', expected, raw, () => suggest(raw, words));
  };
}

const UNWRAPPERS: readonly Reader[] = [
  SCALAR_READERS.boolean,
  SCALAR_READERS.null,
  (raw, reading) => {
    const text = numberText(raw, 'a number', reading);
    if (typeof raw === 'string') reading.coerce('quoted_number');
    return text && new JsonNumber(text);
  },
  unquoteEither,
];

function unquoteEither(raw: unknown, reading: Reading): unknown {
  if (typeof raw !== 'string') return undefined;
  const value = unquote(raw, 'array', reading) ?? unquote(raw, 'object', reading);
  return isContainer(value) ? value : undefined;
}
