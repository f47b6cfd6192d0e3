import { ArgumentError } from 'onrecord';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { userProject } from '../../test/support/user-project.js';

const hostile = [
  `Quotes ' " \` and \${process.exit(1)} and \\ and \\n and '); throw new Error('ran'); ('`,
  'A line\u2028separator, a \u202Ebidi mark, \u0000 nul, 😀, </script> and *\\/ too.',
  'Mail a@example.com or ping @alice; `@minimum 5` is code. The @agentFunction tag is mentioned.',
  '```ts',
  '@idempotent',
  '```',
].join('\n');

const project = userProject({
  'signatures.ts': `
import { type Decimal, fail, type Int32, type Int64, type ToolContext } from 'onrecord';

interface Receipt { id: Int64; total: Decimal; extra: any }
enum Mode { Fast = 'fast' }
const PAGE = 25;

/**
 * Search the {@link Receipt receipts}.
 *
 * Second paragraph.
 * @agentFunction find-receipts
 * @group billing, read
 * @idempotent
 * @param {string} term - What to look for,
 *   over two lines.
 * @param [limit=10] How many.
 * @returns The best match.
 * @example search('kelp')
 */
export async function search(term: string, limit: Int32 = 10, signal?: AbortSignal) {
  if (!term || signal?.aborted) return fail('No term.');
  return { id: BigInt(limit) } as Receipt;
}

/**
 * @agentFunction
 * The description may follow the tag.
 * @group read
 */
export const defaults = (a = -1.5, b = 'x', c = [1, 2], d = { e: true }, f = PAGE, g = Mode.Fast, h = 5n, i = new Date(0), j: string | null = null) =>
  [a, b, c, d, f, g, h, i, j];

/**
 * Flattened.
 * @agentFunction
 * @param options.path Where.
 * @param depth How deep. @maximum 9
 */
export function flattened({ path, depth = 1, page: { size = 5 } = {} }: { path: string; depth?: number; page?: { size?: number } }, call: ToolContext<{ user: string }>) {
  return { path, depth, size, hasSignal: call.signal instanceof AbortSignal };
}

/** Injected. @agentFunction */
export function injected(signal: AbortSignal) { return signal instanceof AbortSignal; }
/** Nothing. @agentFunction */
export function nothing(): void {}
/** Inexpressible. @agentFunction */
export function mapped() { return new Map([[1, 2]]); }
/** Early default. @agentFunction */
export function early(first = 'a', second: number) { return first + second; }
/** Rest. @agentFunction */
export function rest(head: string, ...tail: number[]) { return [head, ...tail]; }
/** Constrained. @agentFunction */
export function constrained<K extends 'a' | 'b'>(key: K) { return key; }

type Handler = (text: string, times?: number) => string;
/** Typed constant. @agentFunction */
export const typed: Handler = (word, count = 2) => word.repeat(count);

const logged = <A extends unknown[], R>(run: (...args: A) => R) => (...args: A): R => run(...args);
/** Wrapped. @agentFunction */
export const wrapped = logged((word: string, count: number = 3) => word.repeat(count));

/** The verdict. @agentOutput */
export interface Verdict { mode: Mode; /** @maxLength 3 */ why: string }

export const inString = '/** @agentFunction */';
// /** @agentFunction */
// export function commentedOut() {}
`,
  'limits.ts': `
import type { Decimal, Int64 } from 'onrecord';
/** @minimum 0 @maximum 100 */
type Percent = number;
interface Tree { children: Tree[] }
/**
 * Limits.
 * @agentFunction
 * @param sameLine A. @minimum 1 @maximum: 5
 * @param nextLine B.
 * @minLength 2
 * @pattern ^[a-z]+@[a-z]{2,3}$
 * @param braced C {@max-items 2} and more.
 * @param short D. @min 1 @max(3)
 * @param order.note E. @maxlength 4
 * @exclusiveMinimum named 0
 * @uniqueItems braced
 * @maximum big 9_007_199_254_740_993n
 * @multipleOf price 0.01
 * @maximum share 50
 * @pattern slashed /^a\\/b$/
 * @minProperties tree 1
 */
export function limited(
  sameLine?: number, nextLine?: string, braced?: string[], short?: string, named?: number | null, big?: Int64, price?: Decimal,
  /** F. @format email */ inline?: string,
  order?: { note: string }, share?: Percent, slashed?: string, tree?: Tree,
): unknown { return [sameLine, nextLine, braced, short, named, big, price, inline, order, share, slashed, tree]; }
`,
  'names.ts': `
${['tools', 'groups', 'shape', 'source', 'defineTool', 'Tool', 'Shape', 'args', 'instance', 'ShapeArgs', 'größe']
  .map((name) => `/** N. @agentFunction @group g */ export function ${name}(call: string) { return '${name}' + call; }`)
  .join('\n')}
/** N. @agentFunction */ function remove(call: string) { return 'delete' + call; }
/** N. @agentFunction */ const later = (call: string) => 'later' + call;
export { remove as delete, later };
/** N. @agentFunction __proto__ */ export function proto(__proto__: string) { return __proto__; }
/** N. @agentFunction anonymous */ export default function (call: string) { return 'anonymous' + call; }
`,
  'base.ts': `
export abstract class Repository<T> {
  protected items: T[] = [];
  /** Adds one. @agentFunction */
  add(item: T) { return this.items.push(item); }
  /** Describes it. @agentFunction */
  describe() { return 'base'; }
}`,
  'classes.ts': `
import { Repository } from './base.js';
export class Notes extends Repository<{ text: string }> {
  readonly #owner: string;
  constructor(owner: string) { super(); this.#owner = owner; }
  override describe() { return this.#owner; }
  /** Counts. @agentFunction count_notes */
  count = (extra = 0) => this.items.length + extra;
  /** Deletes. @agentFunction */
  async delete() { this.items = []; }
  /** Version. @agentFunction */
  static version() { return this.name; }
  unmarked() {}
}`,
  'only-class.ts': 'export default class Clock { /** Now. @agentFunction */ now() { return 1; } }',
  'only-output.ts': '/** @agentOutput */ export type Answer = string[];',
  'hostile.ts': `/**\n${hostile.replace(/(^|\n)/g, '$1 * ')}\n * @agentFunction\n * @param v '}), evil(), ({'\n */
export function hostile(v: "it's" | '\\\\' | '\\n' = "it's") { return v; }`,
  'uses.ts': `
import type { Shape, Tool } from 'onrecord/runtime';
import { flattened, search, Verdict } from './signatures.gen.js';
import type * as signatures from './signatures.js';
export const verdict: Shape<signatures.Verdict> = Verdict;
export const term: string = search.decode('').term;
// @ts-expect-error: the arguments are typed
export const wrong: number = search.decode('').term;
type ContextOf<T> = T extends Tool<infer _A, infer _R, infer C> ? C : never;
export const context: ContextOf<typeof flattened> = { user: 'a' };
// @ts-expect-error: so is the context
export const wrongContext: ContextOf<typeof flattened> = { user: 1 };
`,
});
let generated;
beforeAll(async () => {
  expect(project.generate().errors).toEqual([]);
  generated = await project.load('signatures.gen.ts');
});
afterAll(() => project.remove());

test('the outputs pass the strictest compiler options, with typed arguments and context', () => {
  expect(project.tsc()).toMatchObject({ stdout: '', status: 0 });
});

test('the doc comment gives the name, description, groups and parameter descriptions', () => {
  const { search, tools, groups, defaults } = generated;
  expect(search).toMatchObject({
    name: 'find-receipts',
    description: 'Search the receipts.\n\nSecond paragraph.',
    groups: ['billing', 'read'],
  });
  expect(project.read('signatures.gen.ts').match(/idempotent: true/g)).toHaveLength(1);
  expect(search.inputSchema.required).toEqual(['term']);
  expect(Object.keys(search.inputSchema.properties)).toEqual(['term', 'limit']);
  expect(search.inputSchema.properties).toMatchObject({
    term: { description: 'What to look for,\n  over two lines.' },
    limit: { description: 'How many.', default: 10 },
  });
  expect(defaults.description).toBe('The description may follow the tag.');
  expect(tools['find-receipts']).toBe(search);
  expect(groups).toEqual({ billing: { 'find-receipts': search }, read: { 'find-receipts': search, defaults } });
});

test('a result has a schema where it can be expressed, without the failure', () => {
  expect(generated.search.outputSchema).toMatchObject({
    description: 'The best match.',
    properties: { id: { type: 'string' }, total: { type: 'string' }, extra: {} },
  });
  expect(generated.nothing.outputSchema).toBeUndefined();
  expect(generated.mapped.outputSchema).toBeUndefined();
});

test('literal defaults are advertised, and the function supplies every default', async () => {
  const advertised = Object.values(generated.defaults.inputSchema.properties).map((schema) => schema.default);
  expect(advertised).toEqual([-1.5, 'x', [1, 2], { e: true }, 25, 'fast', '5', undefined, null]);
  const supplied = [-1.5, 'x', [1, 2], { e: true }, 25, 'fast', 5n, new Date(0), null];
  expect(await generated.defaults.invoke('{"i":null}')).toEqual(supplied);
});

test('a lone destructured parameter is flattened, with its defaults', async () => {
  const { flattened } = generated;
  expect(flattened.inputSchema.properties).toMatchObject({
    path: { description: 'Where.' },
    depth: { description: 'How deep.', default: 1, maximum: 9 },
    page: { properties: { size: { default: 5 } } },
  });
  expect(await flattened.invoke('{"path":"a","depth":null}')).toEqual({
    path: 'a',
    depth: 1,
    size: 5,
    hasSignal: true,
  });
});

test.each([
  ['injected', {}, true],
  ['early', { second: 1 }, 'a1'],
  ['rest', { head: 'h', tail: [1, 2] }, ['h', 1, 2]],
  ['rest', { head: 'h' }, ['h']],
  ['constrained', { key: 'b' }, 'b'],
  ['typed', { word: 'a' }, 'aa'],
  ['wrapped', { word: 'a' }, 'aaa'],
  ['wrapped', { word: 'a', count: 1 }, 'a'],
])('%s called with %j gives %j', async (name, args, result) => {
  expect(await generated[name].invoke(args)).toEqual(result);
});

test('an @agentOutput type is exported as a shape', async () => {
  const { createDecoder } = await import('../arguments/decoder.js');
  const decoder = createDecoder(generated.Verdict, { root: 'value' });
  expect(decoder.schema.description).toBe('The verdict.');
  expect(decoder.decode('{"mode":"fast","why":"ok"}').value).toEqual({ mode: 'fast', why: 'ok' });
  expect(() => decoder.decode('{"mode":"fast","why":"long"}')).toThrow(ArgumentError);
});

test.each([
  ['sameLine', 5, 6],
  ['sameLine', 1, 0],
  ['nextLine', 'a@bc', 'a@b'],
  ['braced', ['a', 'b'], ['a', 'b', 'c']],
  ['braced', ['a', 'b'], ['a', 'a']],
  ['short', 'abc', 'abcd'],
  ['named', 0.5, 0],
  ['big', '9007199254740993', '9007199254740994'],
  ['price', '0.07', '0.075'],
  ['inline', 'a@example.com', 'nobody'],
  ['order', { note: 'four' }, { note: 'five!' }],
  ['share', 50, 51],
  ['share', 0, -1],
  ['slashed', 'a/b', '/a/b/'],
  ['tree', { children: [] }, {}],
])('the limit on %s takes %j and refuses %j', async (name, valid, invalid) => {
  const { limited } = await project.load('limits.gen.ts');
  expect(Object.keys(limited.decode({ [name]: valid }))).toEqual([name]);
  expect(() => limited.decode({ [name]: invalid })).toThrow(ArgumentError);
});

test('a limit is advertised, and is no part of the description', async () => {
  const { limited } = await project.load('limits.gen.ts');
  expect(limited.inputSchema.properties).toMatchObject({
    sameLine: { description: 'A.', minimum: 1, maximum: 5 },
    braced: { description: 'C and more.', maxItems: 2, uniqueItems: true },
  });
});

test('a function may have any name, also one that generated code uses', async () => {
  const module = await project.load('names.gen.ts');
  const { __proto__: proto, ...others } = module.tools;
  expect(Object.keys(others)).toHaveLength(14);
  for (const [name, tool] of Object.entries(others)) expect(await tool.invoke({ call: '!' })).toBe(`${name}!`);
  expect(await proto.invoke('{"__proto__":"data"}')).toBe('data');
  expect([module.shape, module.delete, module.groups.g.groups]).toEqual([others.shape, others.delete, others.groups]);
});

test('a class binds its own, inherited and overridden methods to an instance', async () => {
  const { Notes } = await project.load('classes.ts');
  const { bindNotes, tools } = await project.load('classes.gen.ts');
  const [mine, yours] = [bindNotes(new Notes('me')), bindNotes(new Notes('you'))];
  expect(Object.keys(mine).sort()).toEqual(['add', 'count_notes', 'delete', 'describe']);
  await mine.add.invoke({ item: { text: 'a' } });
  expect([await mine.count_notes.invoke(''), await yours.count_notes.invoke('')]).toEqual([1, 0]);
  expect([mine.describe.description, await mine.describe.invoke('')]).toEqual(['Describes it.', 'me']);
  expect(await tools.version.invoke('')).toBe('Notes');
});

test('any text in a doc comment or a literal stays text', async () => {
  const { hostile: tool } = await project.load('hostile.gen.ts');
  expect(tool.description).toBe(hostile);
  expect(project.read('hostile.gen.ts')).not.toContain('idempotent: true');
  expect(tool.inputSchema.properties.v).toMatchObject({
    description: "'}), evil(), ({'",
    enum: ["it's", '\\', '\n'],
    default: "it's",
  });
  expect(project.read('hostile.gen.ts')).not.toMatch(/[\u2028\u202E]/);
});
