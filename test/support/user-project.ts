import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Generator } from '../../src/generator/generator.js';

export const repository = fileURLToPath(new URL('../..', import.meta.url));
export const cli = join(repository, 'dist/cli/main.js');

/** The strictest options that a user may have; generated code has to pass them all. */
export const strictOptions = {
  target: 'es2022',
  lib: ['es2023'],
  module: 'nodenext',
  types: ['node'],
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noPropertyAccessFromIndexSignature: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  verbatimModuleSyntax: true,
  declaration: true,
  skipLibCheck: true,
  rootDir: '.',
  outDir: 'out',
};

/** A project in a temporary folder, with this package linked into its node_modules. A null file is left out. */
export function userProject(files: Record<string, string | object | null>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'onrecord-')));
  const path = (file: string) => join(root, file);

  function write(file: string, content: string | object) {
    mkdirSync(dirname(path(file)), { recursive: true });
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(path(file), isText ? content : JSON.stringify(content));
  }

  function node(args: string[], binary = process.execPath) {
    const { status, stdout, stderr } = spawnSync(binary, args, { cwd: root, encoding: 'utf8' });
    return { status, stdout, stderr };
  }

  const defaults = { 'package.json': { type: 'module' }, 'tsconfig.json': { compilerOptions: strictOptions } };
  for (const [file, content] of Object.entries({ ...defaults, ...files })) if (content !== null) write(file, content);
  mkdirSync(path('node_modules'), { recursive: true });
  symlinkSync(repository, path('node_modules/onrecord'), 'junction');
  for (const name of ['@types', 'zod']) {
    symlinkSync(join(repository, 'node_modules', name), path(`node_modules/${name}`), 'junction');
  }

  return {
    root,
    path,
    write,
    node,
    read: (file: string) => readFileSync(path(file), 'utf8'),
    has: (file: string) => existsSync(path(file)),
    load: (file: string) => import(path(file)),
    tsc: (...args: string[]) => node([join(repository, 'node_modules/typescript/bin/tsc'), ...args]),
    remove: (file = '.') => rmSync(path(file), { recursive: true, force: true }),
    /** Runs the generator in this process. Problems come as the command prints them. */
    generate({ check = false, paths = [] as string[], project = undefined as string | undefined } = {}) {
      const generator = new Generator({ cwd: root, paths, project });
      try {
        const { problems, changes } = generator.run({ check });
        const lines = (severity: string) =>
          problems
            .filter((problem) => problem.severity === severity)
            .map(({ file, line, message }) => `${relative(root, file)}${line ? `:${line}` : ''}: ${message}`);
        return {
          errors: lines('error'),
          warnings: lines('warning'),
          changes: changes.map(({ action, file }) => `${action} ${relative(root, file)}`).sort(),
        };
      } finally {
        generator.close();
      }
    },
  };
}
