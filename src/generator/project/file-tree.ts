import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** An absolute path as the compiler spells it: with forward slashes, also on Windows. */
export function absolute(...parts: string[]): string {
  return resolve(...parts).replaceAll(sep, '/');
}

/** A folder's entries in name order; none if it is gone or can't be read. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}

/** A folder and those under it, leaving out hidden ones and installed packages. */
export function foldersUnder(folder: string): string[] {
  const inner = entriesOf(folder).filter((entry) => entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name));
  return [folder, ...inner.flatMap((entry) => foldersUnder(absolute(folder, entry.name)))];
}

/** The TypeScript files directly in a folder. */
export function typeScriptIn(folder: string): string[] {
  return entriesOf(folder)
    .filter((entry) => !entry.isDirectory() && /^[^.].*\.(?:[cm]?ts|tsx)$/.test(entry.name))
    .map((entry) => absolute(join(folder, entry.name)));
}

/** The file of that name in a folder, or else in the closest folder above it. */
export function nearestFile(folder: string, name: string): string | undefined {
  const file = absolute(folder, name);
  if (existsSync(file)) return file;
  return dirname(folder) === folder ? undefined : nearestFile(dirname(folder), name);
}

/** Whether a file belongs to an installed package. */
export function isInPackage(file: string): boolean {
  return file.includes('/node_modules/');
}

/** A text that changes whenever the file does; undefined if there is no such file. */
export function stampOf(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino}:${stats.size}:${stats.ctimeNs}:${stats.mtimeNs}`;
}

/** A file's text without its byte-order mark, in the encodings that the compiler reads; undefined if it is missing. */
export function readText(file: string): string | undefined {
  try {
    return legacyHookDecode(readFileSync(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
