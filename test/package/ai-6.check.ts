// The packed package beside ai 6, which is what npm installs on Node 20: its types, a run, and the oldest release.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { shell } from './support.js';

const project = mkdtempSync(join(tmpdir(), 'onrecord-'));
const write = (file: string, text: string) => writeFileSync(join(project, file), text);
const install = (packages: string) => shell(`npm install --prefer-offline --no-audit --no-fund ${packages}`, project);
const run = async () => (await shell('node out/main.js', project)).stdout.trim().split('\n');

const PRINTED = ['refund refused', 'findOrder succeeded', 'refund succeeded', 'Refunded 9007199254740993.'];

beforeAll(async () => {
  write('package.json', '{ "type": "module" }');
  write('main.ts', readFileSync(join(import.meta.dirname, 'ai-6-user.ts'), 'utf8'));
  await install(`"${inject('tarball')}" ai@6 zod@4 @types/node@20 @types/json-schema`);
});
afterAll(() => rmSync(project, { recursive: true }));

test('a program for ai 6 passes strict tsc, with every declaration checked, and runs', async () => {
  const compilerOptions = { strict: true, skipLibCheck: false, module: 'nodenext', types: ['node'], outDir: 'out' };
  write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['main.ts'] }));
  await shell('npx tsc', project);
  expect(await run()).toEqual(PRINTED);
});

test('it runs with the oldest release that is supported', async () => {
  await install('ai@6.0.274');
  expect(await run()).toEqual(PRINTED);
});

test.each([
  ['6.0.273', /withRecord needs ai 6\.0\.274 or later, and found 6\.0\.273\. Run: npm install ai@6\n/],
  ['5', /withRecord needs ai 6\.0\.274 or later, and found 5\.\d+\.\d+\. Run: npm install ai@6/],
])('ai@%s is refused, with the fix', async (version, message) => {
  await install(`ai@${version}`);
  write('old.js', "import { withRecord } from 'onrecord/ai-sdk'; withRecord({ prompt: 'Go.' });");
  await expect(shell('node old.js', project)).rejects.toThrow(message);
});
