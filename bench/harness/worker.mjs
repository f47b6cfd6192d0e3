// Runs one script of bench/workers in a process of its own.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

/** Runs a worker to its end, and gives the JSON that it printed last. Throws if it fails, as when its work was not done. */
export function inWorker(name, ...args) {
  const path = join(import.meta.dirname, `../workers/${name}.mjs`);
  const { status, signal, stdout } = spawnSync(process.execPath, [path, ...args.map(String)], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    env: { ...process.env, NODE_ENV: 'production' },
  });
  if (status !== 0) throw new Error(`bench/workers/${name}.mjs ${args.join(' ')} ended with ${signal ?? status}.`);
  return JSON.parse(stdout.trimEnd().split('\n').at(-1));
}

/**
 * Runs a worker `rounds` times for each subject, and gives each subject's results. The subjects take turns,
 * so that a slow spell of the machine falls on all of them.
 */
export function inTurns(name, subjects, rounds, ...args) {
  const results = Object.fromEntries(subjects.map((subject) => [subject, []]));
  for (let round = 0; round < rounds; round++) {
    for (const subject of subjects) results[subject].push(inWorker(name, subject, ...args));
  }
  return results;
}
