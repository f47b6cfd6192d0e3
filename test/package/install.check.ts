// The package as users get it. It needs the registry and takes minutes, so it runs with `npm run test:package`.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { rolldown } from 'rolldown';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { repository } from '../support/user-project.js';
import { block } from './runtimes-page.js';
import { shell } from './support.js';

const scratch = mkdtempSync(join(tmpdir(), 'onrecord-'));
const manifest = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
const tarball = inject('tarball');

afterAll(() => rmSync(scratch, { recursive: true }));

test('publint and Are the Types Wrong find nothing', async () => {
  expect((await shell(`npx publint run --strict "${tarball}"`, repository)).stdout).toContain('All good');
  expect((await shell(`npx attw --profile esm-only "${tarball}"`, repository)).stdout).toContain('onrecord/runtime');
});

test('the tarball holds the built code, the manual and the licence, and nothing else', async () => {
  const files = (await shell(`tar -tzf "${tarball}"`, scratch)).stdout.trim().split('\n');
  const expected =
    /^package\/(?:package\.json|README\.md|LICENSE|docs\/[\w-]+\.(?:md|png)|dist\/.*\.(?:c?js|d\.ts|html|css|svg))$/;
  expect(files.filter((file) => !expected.test(file) || /\.test(?:-d)?\.|fixtures/.test(file))).toEqual([]);
  const targets = [...Object.values(manifest.exports), ...Object.values(manifest.bin), 'LICENSE', 'README.md'];
  expect(files).toEqual(expect.arrayContaining(targets.map((target) => join('package', target))));
});

describe.each([
  ['npm pack', tarball],
  ['a git URL', `git+${pathToFileURL(repository)}`],
])('installed from %s into an empty project', (source, address) => {
  const project = join(scratch, source.replaceAll(' ', '-'));
  const write = (file, text) => writeFileSync(join(project, file), text);

  beforeAll(async () => {
    mkdirSync(project);
    write('package.json', '{ "type": "module" }');
    const others = ['@ai-sdk/openai', '@types/node', 'tsx'].map(
      (name) => `"${name}@${manifest.devDependencies[name]}"`,
    );
    await shell(`npm install --prefer-offline "${address}" ${others.join(' ')}`, project);
    write('orders.ts', block('// orders.ts'));
    await shell('npx --no onrecord generate', project);
  });

  test('generated code passes strict tsc, with our declarations checked too', async () => {
    const compilerOptions = {
      strict: true,
      exactOptionalPropertyTypes: true,
      module: 'nodenext',
      types: ['node'],
      declaration: true,
      outDir: 'out',
    };
    const parts = ['store', 'testing', 'audit', 'conversations'];
    write('parts.ts', parts.map((part) => `export * as ${part} from 'onrecord/${part}';`).join('\n'));
    write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['orders.gen.ts', 'parts.ts'] }));
    await shell('npx tsc && npx --no onrecord generate --check', project);
    // Someone who has no provider package yet must not need one for our types.
    expect((await shell('npx tsc --listFilesOnly', project)).stdout).not.toContain('@ai-sdk');
    expect(readdirSync(join(project, 'out'))).toContain('orders.gen.d.ts');
  });

  test('a generated tool runs, with its argument exact', async () => {
    const main = `import { findOrder } from './orders.gen.js';
console.log(await findOrder.invoke('{"orderId":9007199254740993}'));`;
    write('main.ts', main);
    expect((await shell('npx --no tsx main.ts', project)).stdout).toContain('orderId: 9007199254740993n');
  });

  test('no host is installed, and importing or bundling the core pulls in no compiler', async () => {
    const installed = Object.keys(JSON.parse(readFileSync(join(project, 'package-lock.json'), 'utf8')).packages);
    const hosts = Object.keys(manifest.peerDependencies).filter((name) => name !== 'tsx');
    expect(hosts.filter((name) => installed.includes(`node_modules/${name}`))).toEqual([]);

    write('core.js', "export * from 'onrecord'; export * as runtime from 'onrecord/runtime';");
    const { output } = await (await rolldown({ input: join(project, 'core.js'), platform: 'node' })).generate();
    const packages = new Set(
      output
        .flatMap((chunk) => chunk.moduleIds ?? [])
        .flatMap((id) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(id)?.[1] ?? []),
    );
    expect(packages).toContain('onrecord');
    expect([...packages].filter((name) => /typescript|sqlite|koffi/.test(name))).toEqual([]);

    rmSync(join(project, 'node_modules/typescript'), { recursive: true });
    expect(
      (await shell(`node -e "import('./core.js').then(({ Agent }) => console.log(typeof Agent))"`, project)).stdout,
    ).toBe('function\n');
  });
});
