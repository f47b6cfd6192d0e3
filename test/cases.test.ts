import { readFileSync } from 'node:fs';
import { ArgumentError, Decimal, Temporal } from 'onrecord';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { userProject } from './support/user-project.js';

const cases = ['arguments.jsonl', 'arguments-from-reports.jsonl'].flatMap((file) =>
  readFileSync(new URL(`fixtures/${file}`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line)),
);
const signatures = [...new Set(cases.map(({ signature }) => signature))];

/** The names in a parameter list, which are what is left when the nested types are taken out. */
function namesIn(signature) {
  const flat = signature.replace(/\{[^{}]*\}|\[[^[\]]*\]|<[^<>]*>/g, '');
  return flat === signature ? (flat.match(/(?<=^|, )\w+/g) ?? []) : namesIn(flat);
}

const functions = signatures.map(
  (signature, index) =>
    `/** @agentFunction */\nexport function f${index}(${signature}): unknown { return { ${namesIn(signature)} }; }`,
);
const types =
  'Byte, SByte, Int16, UInt16, Int32, UInt32, Int64, UInt64, Int, Single, Double, Decimal, Guid, DateTimeOffset, TimeSpan';
const project = userProject({ 'cases.ts': [`import type { ${types} } from 'onrecord';`, ...functions].join('\n') });
let tools;
beforeAll(async () => {
  expect(project.generate().errors).toEqual([]);
  ({ tools } = await project.load('cases.gen.ts'));
});
afterAll(() => project.remove());

/** A value in the notation of the cases, following the tags that `expected` uses. */
function tagged(value, expected) {
  if (typeof value === 'bigint') return { $bigint: String(value) };
  if (value instanceof Decimal) return { $decimal: value.toString() };
  if (value instanceof Date) return { $date: value.toISOString() };
  if (value instanceof Temporal.ZonedDateTime) return { $zoned: value.toString({ timeZoneName: 'never' }) };
  if (value instanceof Temporal.Duration) {
    return '$seconds' in expected ? { $seconds: value.total('seconds') } : { $duration: value.toString() };
  }
  if (Array.isArray(value)) return value.map((item, index) => tagged(item, expected?.[index]));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, tagged(item, expected?.[key])]));
}

const toolFor = (signature) => tools[`f${signatures.indexOf(signature)}`];

test('the code generated for the cases passes the strictest compiler options', () => {
  expect(project.tsc()).toMatchObject({ stdout: '', status: 0 });
});

test.each(cases.filter((each) => each.expect !== 'refuse'))('($signature) receives $arguments', async (each) => {
  expect(tagged(await toolFor(each.signature).invoke(each.arguments), each.expect)).toEqual(each.expect);
});

test.each(cases.filter((each) => each.expect === 'refuse'))('($signature) refuses $arguments', async (each) => {
  await expect(toolFor(each.signature).invoke(each.arguments)).rejects.toThrow(ArgumentError);
});
