import { type FSWatcher, statSync, watch as watchFolder } from 'node:fs';
import { dirname } from 'node:path';
import type { Generator } from './generator.js';
import { absolute, foldersUnder } from './project/file-tree.js';
import type { Scope } from './project/projects.js';

/** An editor's save is several events; this is how long to wait for the last. */
const SETTLE_MS = 20;

/**
 * Calls `run` now and after each change that may matter to `generator`. Gives a function that stops it.
 * Folders are watched one by one: a recursive watch would descend into node_modules, and one on a file ends when an
 * editor replaces it.
 */
export function watch(generator: Generator, scope: Scope, run: () => void): () => void {
  const watchers = new Map<string, FSWatcher>();
  let timer: NodeJS.Timeout | undefined;

  function schedule(): void {
    clearTimeout(timer);
    timer = setTimeout(update, SETTLE_MS);
  }

  function onEvent(folder: string, name: string | null): void {
    const path = absolute(folder, name ?? '.');
    if (name?.startsWith('.') || name === 'node_modules') return;
    if (/\.(?:[cm]?[jt]sx?|json)$/.test(path) || watchers.has(path) || identityOf(path)) schedule();
  }

  /** A folder that was deleted and made again needs a new watcher, so they are known by more than their path. */
  const identities = new Map<string, string | undefined>();

  function update(): void {
    run();
    const { projects, files } = generator.inputs();
    const named = scope.paths.map((path) => absolute(scope.cwd, path));
    const roots = named.length > 0 ? named : [absolute(scope.cwd), ...projects.map(({ folder }) => folder)];
    const folders = new Set([
      ...[...files, ...named].map((file) => dirname(file)),
      ...[...new Set(roots)].flatMap(foldersUnder),
    ]);
    for (const [folder, watcher] of watchers) {
      if (folders.has(folder) && identities.get(folder) === identityOf(folder)) continue;
      watcher.close();
      watchers.delete(folder);
    }
    for (const folder of folders) {
      const identity = watchers.has(folder) ? undefined : identityOf(folder);
      if (!identity) continue;
      identities.set(folder, identity);
      watchers.set(folder, watchFolder(folder, (_, name) => onEvent(folder, name)).on('error', schedule));
      // Something may have changed in it before it was watched.
      schedule();
    }
  }

  update();
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers.values()) watcher.close();
  };
}

/** What tells a folder from a later one at the same path; undefined if there is no folder. */
function identityOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? `${stats.ino}:${stats.birthtimeMs}` : undefined;
  } catch {
    return undefined;
  }
}
