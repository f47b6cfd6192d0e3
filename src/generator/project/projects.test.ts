import { expect, onTestFinished, test } from 'vitest';
import { userProject } from '../../../test/support/user-project.js';

function projectOf(files) {
  const project = userProject(files);
  onTestFinished(() => project.remove());
  return project;
}

const tool = (parameter = 'v: string', top = '') =>
  `${top}\n/**\n * Does it,\n * twice.\n * @agentFunction\n * @param v V.\n */\nexport function f(${parameter}) {}\n`;
const importing = (from) => tool('v: A', `import type { A } from '${from}';`);
const type = 'export interface A { found: string | null }';
const found = 'found: shape.nullable(shape.string())';
const light = { compilerOptions: { lib: ['es2022'], types: [] } };

test('with no tsconfig.json, all under the folder is read, hidden folders and packages aside', () => {
  const project = projectOf({
    'tsconfig.json': null,
    'src/a.ts': importing('./type'),
    'src/type.ts': type,
    'b.mts': tool('v: URL'),
    'c.tsx': `${tool()}export const view = <p>/** @agentFunction */</p>;`,
    '.cache/d.ts': tool(),
    'node_modules/e/e.ts': tool(),
  });
  expect(project.generate()).toMatchObject({
    errors: [],
    changes: ['write b.gen.mts', 'write c.gen.ts', 'write src/a.gen.ts'],
  });
  expect(project.read('src/a.gen.ts')).toContain(found);
  expect(project.read('b.gen.mts')).toContain("from './b.mjs'");
  expect(project.read('c.gen.ts')).toContain("from './c.js'");
});

test('options that only older compilers know are translated, and null is seen without strict', () => {
  const project = projectOf({
    'config/base.json': `\uFEFF{\r\n  // Shared.\r\n  "compilerOptions": { "baseUrl": "../src", "paths": { "@/*": ["lib/*"] }, },\r\n}`,
    'tsconfig.json': {
      extends: './config/base',
      compilerOptions: {
        target: 'es5',
        module: 'commonjs',
        moduleResolution: 'node',
        strict: false,
        importsNotUsedAsValues: 'error',
      },
    },
    'src/lib/type.ts': type,
    'src/globals.d.ts': 'interface Ambient { found: string | null }',
    'src/alias.ts': importing('@/type'),
    'src/base.ts': importing('lib/type'),
    'src/global.ts': tool('v: Ambient, w: Int32, x: NodeJS.Platform', "import type { Int32 } from 'onrecord';"),
  });
  expect(project.generate().errors).toEqual([]);
  for (const name of ['alias', 'base', 'global']) expect(project.read(`src/${name}.gen.ts`)).toContain(found);
  expect(project.read('src/global.gen.ts')).toContain('shape.int32()');
});

test('each project that a solution references is read with its own options', () => {
  const options = { ...light.compilerOptions, moduleResolution: 'bundler', module: 'esnext' };
  const project = projectOf({
    'tsconfig.json': { files: [], references: [{ path: './tsconfig.app.json' }, { path: './tsconfig.node.json' }] },
    'tsconfig.app.json': {
      compilerOptions: { ...options, allowImportingTsExtensions: true, noEmit: true, paths: { '~/*': ['./shared/*'] } },
      include: ['src'],
      references: [{ path: './shared' }],
    },
    'tsconfig.node.json': { compilerOptions: options, include: ['server.ts'] },
    'shared/tsconfig.json': { compilerOptions: { ...options, composite: true, outDir: 'unbuilt' } },
    'shared/type.ts': type,
    'src/a.ts': importing('~/type'),
    'server.ts': tool(),
    'excluded.ts': tool(),
  });
  expect(project.generate()).toMatchObject({ errors: [], changes: ['write server.gen.ts', 'write src/a.gen.ts'] });
  expect(project.read('src/a.gen.ts')).toContain(found);
  expect(project.read('src/a.gen.ts')).toContain("from './a.ts'");
  expect(project.read('server.gen.ts')).toContain("from './server'");
  expect(project.generate({ paths: ['src/a.ts', 'excluded.ts'] })).toMatchObject({
    errors: [],
    changes: ['write excluded.gen.ts'],
  });
});

test.each([
  ['broken JSON', '{ "compilerOptions": { "strict": true "x": 1 } }', /^tsconfig.json:1: /],
  ['a missing base', '{ "extends": "@tsconfig/absent" }', /^tsconfig.json.*@tsconfig\/absent/],
  ['a missing relative base', '{ "extends": "./absent.json" }', /absent.json/],
])('%s in tsconfig.json is named, and nothing is written', (_, config, message) => {
  const { errors, changes } = projectOf({ 'tsconfig.json': config, 'a.ts': tool() }).generate();
  expect(errors[0]).toMatch(message);
  expect(changes).toEqual([]);
});

test('line ends, a byte-order mark and UTF-16 in the source do not change the output', () => {
  const source = tool().trimStart();
  const project = projectOf({
    'tsconfig.json': light,
    'lf/a.ts': source,
    'crlf/a.ts': source.replaceAll('\n', '\r\n'),
    'cr/a.ts': source.replaceAll('\n', '\r'),
    'bom/a.ts': `\uFEFF${source}`,
    'utf16/a.ts': Buffer.from(`\uFEFF${source}`, 'utf16le'),
    'shebang/a.ts': `#!/usr/bin/env node\n${source}`,
  });
  expect(project.generate().errors).toEqual([]);
  const expected = project.read('lf/a.gen.ts');
  expect(expected).toContain("description: 'Does it,\\ntwice.'");
  for (const folder of ['crlf', 'cr', 'bom', 'utf16', 'shebang'])
    expect(project.read(`${folder}/a.gen.ts`)).toBe(expected);
});

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['UTF-8 with a mark', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16 LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16 BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ['Latin-1', (text) => Buffer.from(text, 'latin1')],
])('a tool, a global type and an output are all read in %s', (_, encode) => {
  const project = projectOf({
    'tsconfig.json': light,
    'a.ts': encode(tool('v: Ambient', '// Café')),
    'globals.ts': encode('// Café\r\ninterface Ambient { found: string | null }'),
  });
  expect(project.generate()).toMatchObject({ errors: [], changes: ['write a.gen.ts'] });
  expect(project.read('a.gen.ts')).toContain(found);
  project.write('a.gen.ts', encode(project.read('a.gen.ts')));
  expect(project.generate({ check: true })).toMatchObject({ errors: [], changes: [] });
});

test('an output checked out with CRLF and a byte-order mark is up to date, and keeps its line ends', () => {
  const project = projectOf({ 'tsconfig.json': light, 'a.ts': tool() });
  project.generate();
  project.write('a.gen.ts', `\uFEFF${project.read('a.gen.ts').replaceAll('\n', '\r\n')}`);
  expect(project.generate({ check: true })).toMatchObject({ errors: [], changes: [] });
  project.write('a.ts', tool('v: number'));
  expect(project.generate().changes).toEqual(['write a.gen.ts']);
  expect(project.read('a.gen.ts')).not.toMatch(/[^\r]\n/);
});

test('the output of a deleted tool is removed; that of a broken or unlisted one stays', () => {
  const project = projectOf({
    'tsconfig.json': { ...light, exclude: ['*.gen.ts'] },
    ...Object.fromEntries(
      ['deleted', 'unmarked', 'broken', 'kept', 'alone/deleted'].map((name) => [`${name}.ts`, tool()]),
    ),
  });
  project.generate();
  project.remove('deleted.ts');
  project.remove('alone/deleted.ts');
  project.write('unmarked.ts', 'export function f() {}');
  project.write('broken.ts', tool('v: any'));
  expect(project.generate({ paths: ['kept.ts'], check: true }).changes).not.toContain('remove unmarked.gen.ts');
  expect(project.generate().changes).toEqual([
    'remove alone/deleted.gen.ts',
    'remove deleted.gen.ts',
    'remove unmarked.gen.ts',
  ]);
  expect(['broken', 'kept', 'deleted'].map((name) => project.has(`${name}.gen.ts`))).toEqual([true, true, false]);
});

test('a file that the generator did not write is neither replaced nor removed', () => {
  const foreign = '// Generated by another tool. Do not edit.\n';
  const project = projectOf({ 'tsconfig.json': light, 'a.ts': tool(), 'a.gen.ts': foreign, 'routes.gen.ts': foreign });
  expect(project.generate()).toMatchObject({
    errors: [expect.stringMatching(/^a.gen.ts: onrecord did not write/)],
    changes: [],
  });
  expect([project.read('a.gen.ts'), project.read('routes.gen.ts')]).toEqual([foreign, foreign]);
});

test('a type that comes from an output is read after that output is written', () => {
  const project = projectOf({
    'a.ts': tool('v: ReturnType<typeof g.decode>', "import { f as g } from './b.gen.js';"),
    'b.ts': tool('v: boolean'),
  });
  expect(project.generate()).toMatchObject({ errors: [], changes: ['write a.gen.ts', 'write b.gen.ts'] });
  expect(project.read('a.gen.ts')).toContain('v: shape.boolean()');
  expect(project.generate({ check: true }).changes).toEqual([]);
});
