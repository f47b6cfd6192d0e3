// Fails if an import points up or across the layers, if the loop imports anything, or if the core reaches a package
// that it should not. docs/architecture.md explains the layers.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';

const LAYERS = [
  ['cli'],
  ['viewer'],
  ['adapters', 'temporal', 'testing'],
  ['audit', 'conversations'],
  ['store', 'otel', 'journal'],
  ['redaction', 'generator', 'sqlite'],
  ['index.ts', 'runtime.ts'],
  ['agent'],
  ['checks'],
  ['tools'],
  ['diagnostics'],
  ['arguments'],
  ['values'],
];
const CORE_DEPTH = LAYERS.findIndex((layer) => layer.includes('index.ts'));
const CORE_PACKAGES = /^(node:|decimal\.js$|temporal-polyfill$)/;
const LOOP = 'agent/loop.ts';
const IMPORT = /^(?:import|export)\s+(type\s)?(?:[^;'"`]*?\sfrom\s+)?'([^']+)';|\bimport\(\s*'([^']+)'/gm;

const source = process.argv[2] ?? join(import.meta.dirname, '..', 'src');
const partOf = (file) => file.split('/')[0].replace(/\.js$/, '.ts');
const depthOf = (part) => LAYERS.findIndex((layer) => layer.includes(part));

function problemWith(file, specifier, typeOnly) {
  const from = partOf(file);
  if (file === LOOP) return 'the loop imports nothing';
  if (!specifier.startsWith('.')) {
    if (/^onrecord($|\/)/.test(specifier)) return 'import the file, and not the package';
    return depthOf(from) >= CORE_DEPTH && !typeOnly && !CORE_PACKAGES.test(specifier) && 'the core stays light';
  }
  const to = partOf(posix.join(posix.dirname(file), specifier));
  if (to === 'generator' && from !== 'generator' && from !== 'cli') return 'only the CLI loads the generator';
  return to !== from && depthOf(to) <= depthOf(from) && `${to} is not below ${from}`;
}

const files = readdirSync(source, { recursive: true })
  .map((file) => file.replaceAll(sep, '/'))
  .filter((file) => file.endsWith('.ts') && !/\.test(-d)?\.ts$|\/fixtures\//.test(file));
const problems = files.flatMap((file) => {
  if (depthOf(partOf(file)) < 0) return `${file}: ${partOf(file)} is in no layer`;
  return [...readFileSync(join(source, file), 'utf8').matchAll(IMPORT)].flatMap(([, typeOnly, direct, lazy]) => {
    const problem = problemWith(file, direct ?? lazy, typeOnly);
    return problem ? `${file} imports ${direct ?? lazy}: ${problem}` : [];
  });
});

console.log(problems.join('\n') || `Imports point down in all ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
