import { spawn } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { cli, repository, strictOptions, userProject } from '../../test/support/user-project.js';

const tool = (type: string, top = '') =>
  `${top}\n/**\n * Echoes.\n * @agentFunction\n * @param v The value.\n */\nexport function echo(v: ${type}) { return v; }\n`;
const light = { compilerOptions: { lib: ['es2022'], types: [] } };

test('--check changes nothing, and fails until the outputs are generated', () => {
  const project = userProject({ 'tsconfig.json': light, 'a.ts': tool('string') });
  onTestFinished(() => project.remove());
  const generate = (...args: string[]) => project.node([cli, 'generate', ...args]);

  expect(generate('--check')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('a.gen.ts: error: This file is missing'),
  });
  expect(project.has('a.gen.ts')).toBe(false);
  expect(generate()).toEqual({ status: 0, stdout: 'Wrote a.gen.ts\n1 tool in 1 file.\n', stderr: '' });
  expect(generate('--check', '--quiet')).toEqual({ status: 0, stdout: '', stderr: '' });
  project.write('a.ts', tool('any'));
  expect(generate('a.ts', 'absent.ts')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^a.ts:7:22: error: .*\nabsent.ts: error: There is no such file/),
  });
});

test.each([
  [['generate', '--chek'], /Unknown option '--chek'.*\nSee: onrecord generate --help/],
  [['generate', '--check', '--watch'], /do not go together/],
  [['genrate'], /Unknown command 'genrate'.*generate/],
  [[], /^Usage: onrecord <command>/],
])('onrecord %j is a usage error', (args, message) => {
  const project = userProject({});
  onTestFinished(() => project.remove());
  expect(project.node([cli, ...args])).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
});

test('--watch follows edits, imported and global types, errors, new folders, options and deletions', async () => {
  const project = userProject({
    'tsconfig.json': light,
    'a.ts': tool('A', "import type { A } from './barrel.js';"),
    'barrel.ts': "export * from './type.js';",
    'type.ts': 'export type A = string;',
    'globals.d.ts': 'type G = string;',
    'g.ts': tool('G'),
  });
  const child = spawn(process.execPath, [cli, 'generate', '--watch'], { cwd: project.root });
  onTestFinished(() => {
    child.kill();
    project.remove();
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));
  const until = (check: () => void) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
  const untilHas = (file: string, text: string) => until(() => expect(project.read(file)).toContain(text));

  await until(() => expect(printed).toContain('Watching'));
  project.write('type.ts', 'export type A = number;');
  await untilHas('a.gen.ts', 'v: shape.number');
  project.write('globals.d.ts', 'type G = bigint;');
  await untilHas('g.gen.ts', 'v: shape.bigint');
  project.write('type.ts', 'export type A = symbol;');
  await until(() => expect(printed).toMatch(/a.ts:7:22: error/));
  // Many editors save by writing a new file and renaming it.
  project.write('.type.swp', 'export type A = boolean;');
  renameSync(project.path('.type.swp'), project.path('type.ts'));
  await untilHas('a.gen.ts', 'v: shape.boolean');
  project.write('new/deep/b.ts', tool('Date'));
  await untilHas('new/deep/b.gen.ts', 'v: shape.dateTime');
  project.write('tsconfig.json', {
    compilerOptions: { ...light.compilerOptions, rewriteRelativeImportExtensions: true },
  });
  await untilHas('a.gen.ts', "from './a.ts'");
  project.remove('g.gen.ts');
  await untilHas('g.gen.ts', 'v: shape.bigint');
  project.remove('a.ts');
  await until(() => expect(project.has('a.gen.ts')).toBe(false));
});

describe('the output runs', () => {
  const main = (extension: string) => `import { tools } from './a.gen.${extension}';
console.log(await tools.echo.invoke('{"v":{"id":9007199254740993,"children":[]}}'));`;
  const source = tool('Tree', "import type { Int64 } from 'onrecord';\ninterface Tree { id: Int64; children: Tree[] }");
  const stripping = { ...strictOptions, rewriteRelativeImportExtensions: true, erasableSyntaxOnly: true };
  const project = userProject({
    'a.ts': source,
    'main.ts': main('js'),
    'stripped/tsconfig.json': { compilerOptions: stripping },
    'stripped/a.ts': source,
    'stripped/main.ts': main('ts'),
    'tsconfig.json': { compilerOptions: strictOptions, exclude: ['stripped'] },
  });
  const printed = { status: 0, stdout: '{ id: 9007199254740993n, children: [] }\n' };
  beforeAll(() => expect(project.generate({ paths: ['.'] }).errors).toEqual([]));
  afterAll(() => project.remove());

  test('compiled by tsc', () => {
    expect(project.tsc()).toMatchObject({ stdout: '', status: 0 });
    expect(project.node(['out/main.js'])).toMatchObject(printed);
  });

  test('under tsx', () => {
    expect(project.node([join(repository, 'node_modules/tsx/dist/cli.mjs'), 'main.ts'])).toMatchObject(printed);
  });

  test('bundled by Vite', async () => {
    const { build } = await import('vite');
    const options = { ssr: 'main.ts', outDir: 'bundle', target: 'node20' };
    await build({
      root: project.root,
      configFile: false,
      logLevel: 'error',
      build: options,
      ssr: { noExternal: true },
    });
    expect(project.node(['bundle/main.js'])).toMatchObject(printed);
  });

  const strippingNode = process.features.typescript ? process.execPath : process.env.ONRECORD_TEST_NODE24;
  test.skipIf(!strippingNode)(
    "under Node's type stripping (needs Node 24, or its path in ONRECORD_TEST_NODE24)",
    () => {
      expect(project.node(['stripped/main.ts'], strippingNode)).toMatchObject(printed);
    },
  );
});
