// Generates a tool from each of some request types of real packages, and reports the time and the sizes. Each output
// must pass the compiler and decode a sample call. Run `npm run build` first.
//
//   node bench/packages.mjs <folder> [filter]
//
// The packages are installed into the folder, which should lie outside this repository. It can be used again.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { offerTools } from '../dist/agent/dialects/offer.js';
import { toPlainJson } from '../dist/values/plain-json.js';
import { hardware } from './harness/environment.mjs';
import { packages, prismaSchema, signatures } from './subjects/package-signatures.mjs';

const RUNS = Number(process.env.RUNS ?? 3);
const [folder, filter = ''] = process.argv.slice(2);
if (!folder) throw new Error('Name a folder for the packages: node bench/packages.mjs <folder>');
const root = resolve(folder);
const repository = join(import.meta.dirname, '..');
const at = (file) => join(root, file);

const env = {
  ...process.env,
  DO_NOT_TRACK: '1',
  CHECKPOINT_DISABLE: '1',
  // Writing types needs no engine. Prisma downloads one all the same, unless this names a file.
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
};

function run(command, ...args) {
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: root, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${args.join(' ')} failed:\n${(stdout + stderr).slice(0, 2000)}`);
  return { ms: performance.now() - start, output: stdout + stderr };
}

function prepare() {
  mkdirSync(root, { recursive: true });
  if (!existsSync(at('node_modules'))) {
    const dependencies = { ...packages, '@types/node': '^20' };
    writeFileSync(at('package.json'), JSON.stringify({ private: true, type: 'module', dependencies }));
    run('npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund');
  }
  rmSync(at('node_modules/onrecord'), { force: true });
  symlinkSync(repository, at('node_modules/onrecord'), 'junction');
  writeFileSync(at('schema.prisma'), prismaSchema);
  if (!existsSync(at('prisma'))) run(process.execPath, 'node_modules/prisma/build/index.js', 'generate');
}

const kB = (bytes) => (bytes / 1000).toFixed(bytes < 10_000 ? 1 : 0);
const sizeOf = (json) => kB(Buffer.byteLength(JSON.stringify(json)));

async function measure({ source, request }, name) {
  const compilerOptions = { module: 'nodenext', target: 'es2022', types: ['node'], strict: true, skipLibCheck: true };
  const options = { ...compilerOptions, declaration: true, rootDir: '.', outDir: 'out' };
  writeFileSync(
    at('tsconfig.json'),
    JSON.stringify({ compilerOptions: options, include: [`${name}.ts`, `${name}.gen.ts`] }),
  );
  writeFileSync(at(`${name}.ts`), source);
  const runs = Array.from({ length: RUNS }, () => {
    rmSync(at(`${name}.gen.ts`), { force: true });
    return run(process.execPath, join(repository, 'dist/cli/main.js'), 'generate');
  });
  run(process.execPath, join(repository, 'node_modules/typescript/bin/tsc'));
  const { send } = await import(pathToFileURL(at(`out/${name}.gen.js`)));
  const decoded = toPlainJson(send.decode(JSON.stringify({ request })));
  if (!isDeepStrictEqual(decoded, { request })) throw new Error(`The call arrived as ${JSON.stringify(decoded)}`);
  const [gemini] = offerTools({ provider: 'google', modelId: 'gemini' }, [send]).tools;
  return [
    (runs.map(({ ms }) => ms).sort((a, b) => a - b)[RUNS >> 1] / 1000).toFixed(1),
    kB(statSync(at(`${name}.gen.ts`)).size),
    sizeOf(send.inputSchema),
    Object.keys(send.inputSchema.$defs ?? {}).length,
    sizeOf(gemini.inputSchema),
  ];
}

prepare();
console.log(`${hardware()}\n`);
console.log('| Package | Request type | Generate, s | Source, kB | Schema, kB | `$defs` | For Gemini, kB |');
console.log('|---|---|---:|---:|---:|---:|---:|');
for (const [index, signature] of signatures.entries()) {
  if (!`${signature.owner} ${signature.type}`.includes(filter)) continue;
  const cells = await measure(signature, `tool${index}`).catch((error) => {
    process.exitCode = 1;
    return [error.message];
  });
  console.log(`| ${[signature.owner, `\`${signature.type}\``, ...cells].join(' | ')} |`);
}
