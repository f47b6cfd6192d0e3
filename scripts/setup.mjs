// Makes a fresh clone ready for `npm test` and `npm start`: installs what the lockfile names, then builds.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  execSync('npm ci --include=dev --ignore-scripts --loglevel=error', { cwd: root, stdio: 'inherit' });
}
await import('./build.mjs');
