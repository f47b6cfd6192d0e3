import { afterAll, beforeAll, expect, test } from 'vitest';
import { userProject } from '../../test/support/user-project.js';

const tool = (parameters, tags = '') => `/** Does it. @agentFunction\n${tags} */ export function f(${parameters}) {}`;

/** A source file, the line of its error, and what the message says. */
const refusals = {
  any: [tool('v: any'), 2, /`v` of `f` is `any`. Declare its type, or `unknown`/],
  implicitAny: [tool('v'), 2, /is `any`/],
  nestedAny: [`interface A {\n  b: { c: any[] };\n}\n${tool('v: A')}`, 2, /`v.b.c` of `f` is `any`/],
  unresolved: [
    `import type { A } from 'missing';\n${tool('v: A')}`,
    3,
    /`A`, which can't be resolved. Check its import/,
  ],
  map: [tool('v: Map<string, number>'), 2, /`Map<string, number>`.*Use a Record/],
  set: [tool('v: Set<string>'), 2, /Use an array/],
  bytes: [tool('v: Uint8Array'), 2, /base64/],
  callback: [tool('v: () => void'), 2, /is a function/],
  symbol: [tool('v: symbol'), 2, /has no JSON form/],
  never: [tool('v: never'), 2, /has no JSON form/],
  service: [`class Db { query() {} }\n${tool('v: Db')}`, 3, /has methods.*method of a class/],
  privateField: [`class A { private b = 1 }\n${tool('v: A')}`, 1, /`v.b` of `f` is private/],
  bigintLiterals: [tool('v: 1n | 2n'), 2, /bigint literals/],
  middleRest: [tool('v: [...string[], number]'), 2, /after its rest element/],
  endless: [`interface A<T> { a: A<T[]>; b: A<[T]> }\n${tool('v: A<1>')}`, 1, /nests without end/],
  generic: ['/** D. @agentFunction */ export function f<T>(v: T) {}', 1, /is a type parameter/],
  overloaded: [
    '/** D. @agentFunction */\nexport function f(a: 1): 1;\nexport function f(a: 2): 2;\nexport function f(a: number) { return a; }',
    2,
    /is overloaded/,
  ],
  ownThis: [tool('this: Date'), 2, /declares `this`/],
  twoPatterns: [tool('{ a }: { a: 1 }, b: 2'), 2, /destructured parameter has no name/],
  flattenedUnion: [tool('{ a }: { a: 1 } | { a: 2; b: 3 }'), 2, /known properties. Name the parameter/],
  notExported: ['/** @agentFunction */ function f() {}', 1, /not exported.*Export it/],
  classNotExported: ['class A {\n/** @agentFunction */ f() {} }', 2, /class that is not exported/],
  privateMethod: ['export class A {\n/** @agentFunction */ private f() {} }', 2, /private or protected/],
  hashMethod: ['export class A {\n/** @agentFunction */ #f() {} }', 2, /private or protected/],
  onClass: ['/** @agentFunction */ export class A {}', 1, /belongs on a function/],
  nested: ['export function a() {\n/** @agentFunction */ function f() {} }', 2, /top level/],
  objectMethod: ['export const a = {\n/** @agentFunction */ f() {} };', 2, /belongs on a function/],
  notAFunction: ['/** @agentFunction */ export const a = 1;', 1, /is not a function/],
  lineComment: ['// @agentFunction\nexport function f() {}', 1, /not attached.* \/\*\* doc comment/],
  oneStar: ['/*\n * @agentFunction\n */\nexport function f() {}', 2, /not attached/],
  afterDecorator: ['export class A {\n@logged /** @agentFunction */ f() {} }', 2, /ahead of any decorator/],
  dangling: ['export class A {\n/** @agentFunction */\n}', 2, /not attached/],
  atTheEnd: ['export {};\n/** @agentFunction */', 2, /belongs on a function/],
  anonymous: ['/** @agentFunction */ export default function () {}', 1, /has no name/],
  sentenceAsName: ['/**\n * @agentFunction Finds a thing\n */ export function f() {}', 2, /one word/],
  sameName: [
    '/** @agentFunction x */ export function a() {}\n/** @agentFunction x */ export function b() {}',
    2,
    /line 1 is also named `x`/,
  ],
  outputOnFunction: ['/** @agentOutput */ export function f() {}', 1, /belongs on an interface/],
  genericOutput: ['/** @agentOutput */ export interface A<T> { a: T }', 1, /generic type/],
  limitOfOtherType: [tool('v: string', '@param v V. @minimum 1'), 2, /@minimum can't apply.*takes @minLength/],
  limitForItems: [tool('v: string[]', '@maxLength v 1'), 2, /To limit the items/],
  limitOfNothing: [tool('v: number', '@minimum 1'), 2, /which parameter.*@minimum v 1/],
  limitAfterReturns: [tool('v: number', '@param v V.\n@returns R.\n@minimum 1'), 4, /which parameter/],
  limitOnSignal: [tool('s: AbortSignal', '@param s S. @minimum 1'), 2, /which parameter/],
  limitNoNumber: [tool('v: number', '@minimum v one'), 2, /must be a finite number/],
  limitWithComma: [tool('v: number', '@maximum v 1,000'), 2, /must be a finite number/],
  badPattern: [tool('v: string', '@pattern v ('), 2, /valid regular expression/],
  patternFlags: [tool('v: string', '@pattern v /^a$/i'), 2, /no flags/],
  patternSlashes: [tool('v: string', '@pattern v /api/'), 2, /outer slashes/],
  vagueBound: [tool('v: string | number', '@max v 1'), 2, /could mean @maximum or @maxLength/],
  loosened: [`/** @maximum 5 */ type A = number;\n${tool('v: A', '@maximum v 6')}`, 3, /only be tightened/],
  contradictory: [tool('v: number', '@param v V. @min 2 @max 1'), 2, /no value could pass/],
  limitInLineComment: [tool('v: {\n// @minimum 1\na: number }'), 3, /has no effect here/],
  limitAfterProperty: [tool('v: {\na: number; /** @minimum 1 */\nb: number }'), 3, /just before what it limits/],
  toolTagOnProperty: [tool('v: { /** @idempotent */ a: 1 }'), 2, /belongs in the doc comment of an @agentFunction/],
  groupWithoutName: [tool('', '@group'), 2, /one-word name/],
  syntax: [tool('v: '), 2, /Type expected/],
};

const project = userProject({
  ...Object.fromEntries(Object.entries(refusals).map(([name, [source]]) => [`${name}.ts`, source])),
  'several.ts': `${tool('a: any,\nb: symbol')}\n/** @agentFunction */ function g() {}`,
  'misspelled.ts': '/**\n * @agentTool\n */\nexport function f() {}',
  'format.ts': `${tool('v: string', '@param v V. @format phone')}\n/** @agentFunction */ function g() {}`,
  'unrelated.ts': 'export const broken: number = "text"; import "nowhere";',
  'advice.ts': `/** @agentFunction */
export function bare(a: number) { return a satisfies string; }
/**
 * Described.
 * @agentFunction
 * @param filter A JSON object of filters.
 * @param path The JSON file to read.
 * @param cuont How many.
 * @minimun 1
 */
export function f(filter: string, path: string, /** How many. */ count: number) {}`,
});
let report;
beforeAll(() => {
  report = project.generate();
});
afterAll(() => project.remove());

const about = (lines, name) => lines.filter((line) => line.startsWith(`${name}.ts:`));

test.each(Object.keys(refusals))('%s is an error with its file, line and fix, and gives no output', (name) => {
  const [, line, message] = refusals[name];
  const [first, ...others] = about(report.errors, name);
  expect(first).toMatch(new RegExp(`^${name}.ts:${line}: `));
  expect(first).toMatch(message);
  expect(others.filter((other) => !message.test(other))).toEqual([]);
  expect(project.has(`${name}.gen.ts`)).toBe(false);
});

test('all problems of a file are reported in one pass', () => {
  expect(about(report.errors, 'several').map((line) => line.split(':')[1])).toEqual(['2', '3', '4']);
});

test('warnings, type errors and the errors of other files do not hold an output back', () => {
  expect(report.changes).toEqual(['write advice.gen.ts']);
  expect(about(report.errors, 'unrelated')).toEqual([]);
  expect(about(report.warnings, 'advice')).toEqual([
    expect.stringMatching(/:2: `bare` has no description/),
    expect.stringMatching(/:2: `a` of `bare` has no description. Add one: @param a/),
    expect.stringMatching(/:8: @param cuont names no parameter. Did you mean count\?/),
    expect.stringMatching(/:9: @minimun is not a tag.*Did you mean @minimum\?/),
    expect.stringMatching(/:11: `filter` of `f` is a string described as JSON/),
  ]);
});

test('a marker that is misspelled gives a warning', () => {
  expect(about(report.warnings, 'misspelled')).toEqual([
    expect.stringMatching(/:2: @agentTool .* marked @agentFunction/),
  ]);
});

test('a format that nothing checks gives a warning', () => {
  expect(about(report.warnings, 'format')).toEqual([expect.stringMatching(/:2: @format phone .* not enforced/)]);
});
