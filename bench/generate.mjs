// Times `onrecord generate` on 200 tools in 50 files, from process start to exit, and one update under --watch,
// from saving a file to the new output being reported. Run `npm run build` first.
import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const FILES = 50;
const RUNS = 7;
const repository = join(import.meta.dirname, '..');
const command = [join(repository, 'dist/cli/main.js'), 'generate'];
const root = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
const at = (file) => join(root, file);

const shared = (mark) => `import type { Decimal, Int32 } from 'onrecord';
/** A stock code. @pattern ^[A-Z]{3}-\\d+$ */
export type Sku = string;
/** One line of an order. */
export interface Line {
  sku: Sku;
  /** How many (${mark}). @minimum 1 */
  quantity: Int32;
  price: Decimal;
}
`;

const source = (n, mark) => `import { type Decimal, fail, type Int32, type Int64 } from 'onrecord';
import type { Line, Sku } from './shared.js';

/** An order. */
export interface Order {
  id: Int64;
  status: 'open' | 'paid' | 'sent';
  lines: Line[];
  address?: { street: string; town: string; floor?: Int32 };
}

/**
 * Find orders (${mark}).
 * @agentFunction
 * @param term What to look for.
 * @param limit How many. @maximum 100
 * @param since The earliest day.
 */
export async function find${n}(term: string, limit: Int32 = 10, since?: Date): Promise<Order[]> { return []; }

/**
 * Place an order.
 * @agentFunction
 * @param order The order.
 */
export async function place${n}(order: Omit<Order, 'id' | 'status'>, signal: AbortSignal) { return { id: 1n, placed: true }; }

/**
 * Refund an order.
 * @agentFunction
 * @param id The order.
 * @param amount How much.
 * @param reason Why.
 */
export function refund${n}(id: Int64, amount: Decimal, reason: 'damaged' | 'late' | 'other') {
  return amount.isZero() ? fail('Nothing to refund.') : { id, amount, reason };
}

/**
 * Count the stock.
 * @agentFunction
 * @param skus What to count.
 * @param depot Where.
 */
export function stock${n}({ skus, depot = 'main' }: { skus: Sku[]; depot?: string }): Record<string, number> { return {}; }
`;

function report(label, times) {
  console.log(
    `${label.padEnd(52)}${times
      .toSorted((a, b) => a - b)
      [times.length >> 1].toFixed(0)
      .padStart(6)} ms`,
  );
}

function assertDone(isDone, detail) {
  if (!isDone) throw new Error(`The generator did not do the work: ${detail}`);
}

function timeGenerate() {
  for (let n = 0; n < FILES; n++) rmSync(at(`tools${n}.gen.ts`), { force: true });
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: root, encoding: 'utf8' });
  const time = performance.now() - start;
  assertDone(status === 0 && stdout.includes(`${FILES * 4} tools in ${FILES} files.`), stdout + stderr);
  return time;
}

async function timeWatch() {
  const child = spawn(process.execPath, [...command, '--watch'], { cwd: root, stdio: ['ignore', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function until(text) {
    for (let line = ''; !line.includes(text); ) {
      line = (await lines.next()).value;
      assertDone(line !== undefined, 'it ended');
    }
  }
  async function timeEdits(file, textFor) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      await sleep(500);
      const mark = `${file} ${run}`;
      const start = performance.now();
      writeFileSync(at(file), textFor(mark));
      await until(' tools in ');
      times.push(performance.now() - start);
      assertDone(readFileSync(at('tools7.gen.ts'), 'utf8').includes(mark), mark);
    }
    return times;
  }
  try {
    await until('Watching');
    report('watch: one file of tools edited', await timeEdits('tools7.ts', (mark) => source(7, mark)));
    report(`watch: a type that all ${FILES} files use edited`, await timeEdits('shared.ts', shared));
  } finally {
    child.kill();
  }
}

try {
  mkdirSync(at('node_modules'));
  symlinkSync(repository, at('node_modules/onrecord'), 'junction');
  symlinkSync(join(repository, 'node_modules/@types'), at('node_modules/@types'), 'junction');
  writeFileSync(at('package.json'), '{ "type": "module" }');
  const compilerOptions = { module: 'nodenext', strict: true, lib: ['es2023'], types: ['node'] };
  writeFileSync(at('tsconfig.json'), JSON.stringify({ compilerOptions }));
  writeFileSync(at('shared.ts'), shared('first'));
  for (let n = 0; n < FILES; n++) writeFileSync(at(`tools${n}.ts`), source(n, 'first'));

  console.log(`Medians of ${RUNS} runs`);
  report(`generate: ${FILES * 4} tools in ${FILES} files`, Array.from({ length: RUNS }, timeGenerate));
  await timeWatch();
} finally {
  rmSync(root, { recursive: true, force: true });
}
