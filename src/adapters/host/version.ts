import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

// The hosts are peers of any version, because npm refuses to install a package beside an optional peer that is out of
// its range, even for someone who never uses that adapter. So the version is checked here, on first use.
const OLDEST = { ai: '7.1.0', '@openai/agents': '0.20.0', langchain: '1.6.0' } as const;

const checked = new Set<string>();

/** Undefined where the host can't be found on disk, as in a bundle. */
export function installedVersion(host: string): string | undefined {
  if (!import.meta.url?.startsWith('file:')) return undefined;
  for (const folder of createRequire(import.meta.url).resolve.paths(host) ?? []) {
    try {
      return JSON.parse(readFileSync(join(folder, host, 'package.json'), 'utf8')).version;
    } catch {
      // Not in this folder.
    }
  }
  return undefined;
}

/** Whether a version is known, and comes before `oldest`. */
export function isOlder(version: string | undefined, oldest: string): boolean {
  return version ? version.localeCompare(oldest, 'en', { numeric: true }) < 0 : false;
}

/** @throws Error if the installed host lacks the hooks that its adapter needs. */
export function requireHost(host: keyof typeof OLDEST): void {
  if (checked.has(host)) return;
  const version = installedVersion(host);
  if (isOlder(version, OLDEST[host])) {
    throw new Error(
      `withRecord needs ${host} ${OLDEST[host]} or later, and found ${version}. Run: npm install ${host}@latest`,
    );
  }
  checked.add(host);
}
