import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const folder = new URL('../../../shared/data/', import.meta.url);

/** Whether the public data sets lie beside the repository. Tests that read them are skipped otherwise. */
export const hasPublicData = existsSync(folder);

/** Where a file or a folder of the public data is. */
export const dataPath = (path: string): string => fileURLToPath(new URL(path, folder));

/** The text of a file in the public data. */
export const readData = (path: string): string => readFileSync(new URL(path, folder), 'utf8');

/** The paths of the files below a folder of the public data. */
export const listData = (path: string): string[] =>
  readdirSync(new URL(path, folder), { recursive: true, encoding: 'utf8' }).map(
    (file) => `${path}/${file.replaceAll('\\', '/')}`,
  );
