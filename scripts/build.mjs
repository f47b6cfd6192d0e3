// Compiles src/ to dist/: declarations with tsc, and code with Rolldown.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { build } from 'rolldown';

const root = join(import.meta.dirname, '..');
const src = join(root, 'src');
const compiler = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc');

// Loading the core as over a hundred modules would take longer than running them, so its code goes in one file,
// dist/core.js, and each of its modules only re-exports from there.
const CORE = /^(?:(?:values|arguments|diagnostics|tools|checks|agent)\/.*|index|runtime)$/;
// These two have no state, and are also written out whole: a Temporal workflow loads them, and can't load the core.
const STANDALONE = /^agent\/(?:loop|run\/budget)$/;

const nameOf = (path) =>
  relative(src, path)
    .replaceAll(sep, '/')
    .replace(/\.[jt]s$/, '');
const isCore = (path) => isAbsolute(path) && !path.endsWith('.cjs') && CORE.test(nameOf(path));
const modules = readdirSync(src, { recursive: true })
  .map((file) => join(src, file))
  .filter((path) => path.endsWith('.ts') && !/\.(?:d|test|test-d)$|\/fixtures\/|^viewer\/page\//.test(nameOf(path)));

const reExports = (path) => isCore(path) && !STANDALONE.test(nameOf(path));

function compile(paths, output) {
  const inside = (specifier, importer) =>
    !importer ||
    (isCore(importer) &&
      (isAbsolute(specifier) || specifier.startsWith('.')) &&
      isCore(resolve(dirname(importer), specifier)));
  return build({
    input: Object.fromEntries(paths.map((path) => [nameOf(path), path])),
    external: (specifier, importer) => !inside(specifier, importer),
    platform: 'node',
    tsconfig: join(root, 'tsconfig.json'),
    preserveEntrySignatures: 'strict',
    experimental: { attachDebugInfo: 'none' },
    checks: { pluginTimings: false },
    output: { dir: join(root, 'dist'), minifyInternalExports: false, comments: { jsdoc: false }, ...output },
  });
}

await compile(modules.filter(reExports), {
  // One character outside ASCII makes Node hold the whole file as UTF-16, and parse it a fifth slower.
  charset: 'ascii',
  chunkFileNames: '[name].js',
  codeSplitting: { groups: [{ name: 'core', test: isCore }] },
});
await compile(
  modules.filter((path) => !reExports(path)),
  { preserveModules: true, preserveModulesRoot: src },
);
const LOADER = 'arguments/load-on-use.cjs';
copyFileSync(join(src, LOADER), join(root, 'dist', LOADER));
await import('./build-page.mjs');
execFileSync(process.execPath, [compiler, '-p', 'tsconfig.build.json', '--emitDeclarationOnly'], {
  cwd: root,
  stdio: 'inherit',
});
