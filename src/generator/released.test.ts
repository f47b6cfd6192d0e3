import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { userProject } from '../../test/support/user-project.js';

// The first release generated these files. Never regenerate them.
const fixture = (name) => readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), 'utf8');

test('a released file with a large type passes a check until its source changes', async () => {
  const source = fixture('large-v1.ts');
  const project = userProject({ 'large.ts': source, 'large.gen.ts': fixture('large-v1.gen.ts') });
  onTestFinished(() => project.remove());
  expect(project.generate({ check: true })).toMatchObject({ errors: [], changes: [] });
  expect((await project.load('large.gen.ts')).post.inputSchema).toHaveProperty('$defs');

  project.write('large.ts', source.replace('text: string', 'text: string; title: string'));
  expect(project.generate({ check: true }).changes).toEqual(['write large.gen.ts']);

  project.write('large.ts', source);
  expect(project.generate().changes).toEqual(['write large.gen.ts']);
  expect(project.read('large.gen.ts')).toContain("typeName: 'Level4'");
});

describe('a released file, which imports its source with .js,', () => {
  const source = fixture('orders-v1.ts');
  const bundler = { target: 'es2022', module: 'esnext', moduleResolution: 'bundler', types: ['node'], strict: true };

  function released(options, files = {}) {
    const project = userProject({
      'tsconfig.json': options && { compilerOptions: { skipLibCheck: true, ...options } },
      'orders.ts': source,
      'orders.gen.ts': fixture('orders-v1.gen.ts'),
      ...files,
    });
    onTestFinished(() => project.remove());
    return project;
  }

  test.each([
    ['bundler', bundler, {}],
    ['bundler and noEmit', { ...bundler, noEmit: true }, {}],
    ['nodenext', { module: 'nodenext' }, {}],
    ['CommonJS', { module: 'commonjs' }, { 'package.json': {} }],
    ['no tsconfig.json', null, { 'package.json': {} }],
  ])('passes a check with %s until its source changes', (_, options, files) => {
    const project = released(options, files);
    expect(project.generate({ check: true })).toMatchObject({ errors: [], changes: [] });
    project.write('orders.ts', source.replace('@maxLength 80', '@maxLength 90'));
    expect(project.generate({ check: true }).changes).toEqual(['write orders.gen.ts']);
  });

  test('passes a check under bundler when it also has a large type', () => {
    const files = { 'large.ts': fixture('large-v1.ts'), 'large.gen.ts': fixture('large-v1.gen.ts') };
    const project = released({ ...bundler, noEmit: true }, files);
    expect(project.generate({ check: true })).toMatchObject({ errors: [], changes: [] });
  });

  test('still runs in Node from tsc’s output under bundler, before and after it is generated again', () => {
    const main = `import { refund } from './out/orders.gen.js';
console.log((await refund.invoke('{"orderId":9007199254740993}')).orderId);`;
    const project = released({ ...bundler, rootDir: '.', outDir: 'out' }, { 'main.mjs': main });
    const expectToRun = () => {
      expect(project.tsc()).toMatchObject({ stdout: '', status: 0 });
      expect(project.node(['main.mjs'])).toMatchObject({ stdout: '9007199254740993n\n', status: 0 });
    };
    expectToRun();
    project.write('orders.ts', source.replace('@maxLength 80', '@maxLength 90'));
    expect(project.generate().changes).toEqual(['write orders.gen.ts']);
    expectToRun();
  });

  test('loses the extension, and nothing else, when it is generated again for a bundler alone', () => {
    const project = released({ ...bundler, noEmit: true });
    project.generate();
    expect(project.read('orders.gen.ts')).toBe(fixture('orders-v1.gen.ts').replace('./orders.js', './orders'));
  });
});
