import { describe, expect, onTestFinished, test } from 'vitest';
import { cli, userProject } from '../../../test/support/user-project.js';
import { Generator } from '../generator.js';

const tool = '/**\n * Does it.\n * @agentFunction\n */\nexport function f() {}\n';
const config = (options = {}) => ({ compilerOptions: { lib: ['es2022'], types: [], ...options } });
const bundler = { module: 'esnext', moduleResolution: 'bundler' };
const commonJs = { 'package.json': {} };

function projectOf(files) {
  const project = userProject({ 'a.ts': tool, ...files });
  onTestFinished(() => project.remove());
  const imported = (file = 'a.gen.ts') => /as source from '(.*)'/.exec(project.read(file))?.[1];
  const generated = (file?: string) => {
    expect(project.generate().errors).toEqual([]);
    return imported(file);
  };
  return { ...project, imported, generated };
}

test.each([
  ['bundler', './a', bundler, {}],
  ['bundler in a CommonJS package', './a', bundler, commonJs],
  ['"Bundler"', './a', { module: 'es2022', moduleResolution: 'Bundler' }, {}],
  ['module preserve', './a', { module: 'preserve' }, {}],
  ['nodenext', './a.js', { module: 'nodenext' }, {}],
  ['node16', './a.js', { module: 'node16', moduleResolution: 'node16' }, {}],
  ['node10', './a.js', { module: 'esnext', moduleResolution: 'node' }, {}],
  ['no module options', './a.js', {}, {}],
  ['nodenext in a CommonJS package', './a', { module: 'nodenext' }, commonJs],
  ['node10 in a CommonJS package', './a', { module: 'commonjs', moduleResolution: 'node' }, commonJs],
  ['allowImportingTsExtensions', './a.ts', { ...bundler, allowImportingTsExtensions: true, noEmit: true }, {}],
  ['rewriteRelativeImportExtensions', './a.ts', { module: 'nodenext', rewriteRelativeImportExtensions: true }, {}],
])('with %s, the import is %s', (_, expected, options, files) => {
  expect(projectOf({ 'tsconfig.json': config(options), ...files }).generated()).toBe(expected);
});

test.each([
  ['an ES module package', './a.js', {}],
  ['a CommonJS package', './a', commonJs],
  ['a broken package.json', './a.js', { 'package.json': '{' }],
  ['a jsconfig.json for a bundler', './a', { 'jsconfig.json': config(bundler) }],
])('with no tsconfig.json and %s, the import is %s', (_, expected, files) => {
  expect(projectOf({ 'tsconfig.json': null, ...files }).generated()).toBe(expected);
});

test('a jsconfig.json gives its aliases, and does not narrow which files are read', () => {
  const project = projectOf({
    'tsconfig.json': null,
    'jsconfig.json': { compilerOptions: { paths: { '@/*': ['./lib/*'] } }, include: ['pages'] },
    'lib/type.ts': 'export type A = boolean;',
    'a.ts': `import type { A } from '@/type';\n${tool.replace('f()', 'f(v: A)')}`,
  });
  expect(project.generate().errors).toEqual([]);
  expect(project.read('a.gen.ts')).toContain('v: shape.boolean()');
});

test('the options may come from a base in a package, and the nearest package.json counts', () => {
  const project = projectOf({
    'node_modules/base/tsconfig.json': config(bundler),
    'tsconfig.json': { files: [], references: [{ path: './web' }, { path: './server' }] },
    'web/tsconfig.json': { extends: 'base/tsconfig.json' },
    'web/a.ts': tool,
    'server/tsconfig.json': config({ module: 'nodenext' }),
    'server/a.ts': tool,
    'server/old/package.json': { type: 'commonjs' },
    'server/old/a.ts': tool,
  });
  expect(project.generated('web/a.gen.ts')).toBe('./a');
  expect(project.imported('server/a.gen.ts')).toBe('./a.js');
  expect(project.imported('server/old/a.gen.ts')).toBe('./a');
});

test.each([
  ['bundler', bundler, {}, ['./b', './c.mjs', './d.cjs', './e.service']],
  ['nodenext', { module: 'nodenext' }, {}, ['./b.js', './c.mjs', './d.cjs', './e.service.js']],
  ['nodenext and CommonJS', { module: 'nodenext' }, commonJs, ['./b', './c.mjs', './d.cjs', './e.service']],
  [
    '.ts imports',
    { ...bundler, allowImportingTsExtensions: true },
    {},
    ['./b.tsx', './c.mts', './d.cts', './e.service.ts'],
  ],
])('with %s, tsc resolves the import of each kind of source file', (_, options, files, expected) => {
  const project = projectOf({
    'tsconfig.json': config({ ...options, jsx: 'react-jsx', noEmit: true, skipLibCheck: true, types: ['node'] }),
    ...Object.fromEntries(['b.tsx', 'c.mts', 'd.cts', 'e.service.ts'].map((name) => [name, tool])),
    ...files,
  });
  project.generate();
  expect(['b.gen.ts', 'c.gen.mts', 'd.gen.cts', 'e.service.gen.ts'].map(project.imported)).toEqual(expected);
  expect(project.tsc()).toMatchObject({ stdout: '', status: 0 });
});

describe('under bundler, the project’s own imports of generated files', () => {
  test.each([
    ['with .js', './a.js', "import { f } from './a.gen.js';"],
    ['with .js, dynamically', './a.js', 'await import("./a.gen.js");'],
    ['with .js, of another file', './a.js', "export * from './other.gen.js';"],
    ['with .js, and types without', './a.js', "import type { f } from './a.gen';\nimport './a.gen.js';"],
    ['of types only', './a', "import type { f } from './a.gen.js';"],
    ['in both ways', './a', "import './a.gen.js';\nimport { f } from '@/a.gen';"],
  ])('%s give %s', (_, expected, main) => {
    expect(projectOf({ 'tsconfig.json': config(bundler), 'main.ts': main }).generated()).toBe(expected);
  });

  test('are followed by a generator that keeps running, as under --watch', () => {
    const project = projectOf({ 'tsconfig.json': config(bundler), 'main.ts': "import './a.gen';" });
    const generator = new Generator({ cwd: project.root, paths: [] });
    onTestFinished(() => generator.close());
    generator.run();
    expect(project.imported()).toBe('./a');
    project.write('main.ts', "import './a.gen.js';");
    generator.run();
    expect(project.imported()).toBe('./a.js');
  });
});

test('--check fails on an import that Node could not resolve', () => {
  const project = projectOf({ 'tsconfig.json': config({ module: 'nodenext' }), ...commonJs });
  expect(project.generated()).toBe('./a');
  project.write('package.json', { type: 'module' });
  expect(project.generate({ check: true }).changes).toEqual(['write a.gen.ts']);
});

test('--import-extension overrides the project, and --check then accepts nothing else', () => {
  const project = projectOf({ 'tsconfig.json': config({ ...bundler, noEmit: true }) });
  const generate = (...args: string[]) => project.node([cli, 'generate', '--import-extension', ...args]);
  for (const [extension, expected] of Object.entries({ none: './a', ts: './a.ts', js: './a.js' })) {
    expect(generate(extension).status).toBe(0);
    expect(project.imported()).toBe(expected);
  }
  expect([generate('js', '--check').status, generate('none', '--check').status]).toEqual([0, 1]);
  expect(generate('.js')).toMatchObject({ status: 2, stderr: expect.stringContaining('must be js, ts or none') });
});
