import { closeSync, existsSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const DEFAULT_FOLDER = '.onrecord';

/** Makes an empty file and its folder, unless they are there. The default folder is made to ignore itself in git. */
export function createFile(path: string): void {
  if (Reflect.get(globalThis, 'navigator')?.userAgent === 'Cloudflare-Workers') {
    throw new Error('SQLite does not run in Cloudflare Workers. There, use PostgreSQL: openConversations({ pool })');
  }
  const folder = dirname(path);
  if (!existsSync(path)) {
    mkdirSync(folder, { recursive: true });
    // It will hold prompts and results. SQLite gives its side files the same mode.
    closeSync(openSync(path, 'a', 0o600));
  }
  if (basename(folder) !== DEFAULT_FOLDER) return;
  try {
    writeFileSync(join(folder, '.gitignore'), '*\n', { flag: 'wx' });
  } catch {
    // It has one already, or can't be written to.
  }
}
