import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

export const repository = join(import.meta.dirname, '../..');

/** Reads every file in a folder from this process, as a coding agent's search does. Gives their bytes, as text. */
export function grep(folder: string): string {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, String(name)));
  return paths.map((path) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : '')).join();
}

/** Runs a module in a process of its own, with `path` in scope, and gives the JSON that it prints, if any. */
export function elsewhere(path: string, code: string): unknown {
  const source = `const path = process.argv[1]; const print = (value) => console.log(JSON.stringify(value)); ${code}`;
  const options = { cwd: repository, encoding: 'utf8' } as const;
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', source, path], options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout ? JSON.parse(stdout) : undefined;
}

/** Runs SQL in another process, with the driver of release 0eba3e1 and none of our own locks. */
export function withOldDriver(path: string, sql: string): void {
  const open = "import Sqlite from 'libsql'; const db = new Sqlite(path, { timeout: 200 });";
  elsewhere(path, `${open} db.exec(${JSON.stringify(sql)}); db.close();`);
}

/** Changes the first byte of each copy of a text in a file. */
export function spoil(path: string, text: string, byte = 0xff): void {
  const bytes = readFileSync(path);
  expect(bytes.includes(text)).toBe(true);
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text)) bytes[at] = byte;
  writeFileSync(path, bytes);
}
