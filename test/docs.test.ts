import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { examplesIn } from './support/doc-blocks.js';
import { cli, repository } from './support/user-project.js';

const docs = readdirSync(join(repository, 'docs')).filter((file) => file.endsWith('.md'));
const pages = [join(repository, 'README.md'), ...docs.map((file) => join(repository, 'docs', file))];
const prose = (page) => readFileSync(page, 'utf8').replace(/^ *```[\s\S]*?```$/gm, '');

test('every example in the docs type-checks against the built package', { timeout: 180_000 }, () => {
  // Inside the repository, `onrecord` resolves to the package itself and its hosts to node_modules.
  mkdirSync(join(repository, '.tmp'), { recursive: true });
  const project = mkdtempSync(join(repository, '.tmp', 'docs-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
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
