// The machine and the peers that a run's figures belong to.
import { execSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { arch, availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { join } from 'node:path';

const peers = join(import.meta.dirname, '../peers');
const changedAt = (path) => statSync(join(peers, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const manifestIn = (folder) => JSON.parse(readFileSync(join(peers, folder, 'package.json'), 'utf8'));

/** Installs what the peers' lockfile names, unless it is there. npm's output stays out of the report. */
export function installPeers() {
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return;
  execSync('npm ci --ignore-scripts --loglevel=error', { cwd: peers, stdio: ['ignore', 2, 2] });
}

/** The hardware, the runtime, and how busy the machine is, in a sentence. */
export function hardware() {
  const machine = `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${machine}, ${type()} ${arch()}, Node ${process.versions.node}; load average ${loadavg()[0].toFixed(1)} at the start.`;
}

/** The installed version of each peer, in a sentence. */
export function peerVersions() {
  const names = Object.keys(manifestIn('.').dependencies);
  return `Peers: ${names.map((name) => `\`${name}\` ${manifestIn(`node_modules/${name}`).version}`).join(', ')}.`;
}
