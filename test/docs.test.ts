import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { examplesFolder, examplesIn } from './support/doc-blocks.js';
import { cli, repository } from './support/user-project.js';

const docs = readdirSync(join(repository, 'docs')).filter((file) => file.endsWith('.md'));
const pages = [join(repository, 'README.md'), ...docs.map((file) => join(repository, 'docs', file))];
const prose = (page) => readFileSync(page, 'utf8').replace(/^ *```[\s\S]*?```$/gm, '');

test('every example in the docs type-checks against the built package', { timeout: 180_000 }, () => {
  const { folder: project, remove } = examplesFolder();
  onTestFinished(remove);
  const files = pages.flatMap((page) =>
    examplesIn(page).map(([name, code]) => [join(project, basename(page, '.md'), name), code]),
  );
  for (const [file, code] of files) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code, { flag: 'wx' });
  }
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
    skipLibCheck: true,
    noEmit: true,
  };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  const run = (...args) => spawnSync(process.execPath, args, { cwd: project, encoding: 'utf8' });

  expect(files.length).toBeGreaterThan(pages.length);
  const generated = run(cli, 'generate');
  expect(generated.status, generated.stderr).toBe(0);
  expect(run(join(repository, 'node_modules/typescript/bin/tsc'))).toMatchObject({ stdout: '', status: 0 });
});

test('every link between pages leads somewhere, and the README lists every page', () => {
  const anchorsIn = (page) =>
    [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor));
      })
      .map(([link]) => `${basename(page)}: ${link}`),
  );
  expect(broken).toEqual([]);
  expect(docs.filter((file) => !prose(pages[0]).includes(`(docs/${file})`))).toEqual([]);
});

// The name is not ours on npm, so a command that fetches it would fail, or run a stranger's code.
describe('installing onrecord', () => {
  const NAME = String.raw`(?:\S*[/:])?onrecord(?:@[\w.^~-]+|-[\w.*]+\.tgz|\.git)?(?![\w/-])`;
  const FETCHES = [
    String.raw`\b(?:npm|pnpm|yarn|bun|deno) (?:install|i|add)(?: +["']?[\w@/.^~=-]+["']?)*? +["']?${NAME}`,
    String.raw`\b(?:npx|npm exec)(?: +-\S+)* +(?:-y|--yes|-p|--package)(?: +-\S+)*[ =]+${NAME}`,
    String.raw`\b(?:dlx +${NAME}|npx +onrecord@)`,
    // In a client's configuration. With no terminal to ask in, npx downloads without `-y` too.
    String.raw`["']npx["'][^[\]{}]*\[\s*(?:["']-[\w-]+["'],\s*)*["']${NAME}`,
  ];
  const fetchesIn = (text) => text.match(new RegExp(FETCHES.join('|'), 'g')) ?? [];

  test.each([
    ['npm install onrecord', true],
    ['Run `npm i -D ai@latest onrecord@latest zod`.', true],
    ['pnpm add onrecord', true],
    ['npm install ../onrecord-0.1.0.tgz', true],
    ['npx -y onrecord mcp', true],
    ['npx onrecord@latest view', true],
    ['pnpm dlx onrecord view', true],
    ['{ "command": "npx",\n  "args": ["-y", "onrecord", "mcp"] }', true],
    ["{ command: 'npx', args: ['onrecord', 'mcp'] }", true],
    ['npx onrecord generate', false],
    ['npx onrecord mcp-proxy -- npx -y some-server', false],
    ['npm install tsx\nnpx onrecord view', false],
    ['Run `npm install ai` to use onrecord/ai-sdk.', false],
  ])('%j counts as a command that fetches it: %s', (text, fetches) => {
    expect(fetchesIn(text)).toHaveLength(fetches ? 1 : 0);
  });

  test('only the README’s Install section says how', () => {
    const install = /^## Install\n[\s\S]*?(?=^## )/m;
    const listing = [
      'ls-files',
      '-z',
      '--cached',
      '--others',
      '--exclude-standard',
      'README.md',
      'docs',
      'examples',
      'src',
    ];
    const files = spawnSync('git', listing, { cwd: repository, encoding: 'utf8' })
      .stdout.split('\0')
      .filter((file) => file && !/\.(?:png|test\.ts)$|\/fixtures\//.test(file) && existsSync(join(repository, file)));
    const found = files.flatMap((file) => {
      const text = readFileSync(join(repository, file), 'utf8');
      return fetchesIn(file === 'README.md' ? text.replace(install, '') : text).map((command) => `${file}: ${command}`);
    });
    expect(files).toEqual(expect.arrayContaining(['README.md', 'docs/mcp.md', 'src/cli/main.ts']));
    expect(fetchesIn(install.exec(readFileSync(pages[0], 'utf8'))[0])).not.toEqual([]);
    expect(found).toEqual([]);
  });
});
