// The code under review: two small files with a bug each, in a temporary folder.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A bug report. */
export interface Issue {
  readonly issueId: number;
  readonly path: string;
  readonly title: string;
}

/** The bugs to fix. */
export const ISSUES: readonly Issue[] = [
  { issueId: 7, path: 'cart.js', title: 'The total leaves out the first item' },
  { issueId: 8, path: 'shipping.js', title: 'An order of exactly 50 should ship free' },
];

const FILES = new Map([
  [
    'cart.js',
    `export function total(items) {
  let sum = 0;
  for (let i = 1; i < items.length; i++) sum += items[i].price;
  return sum;
}
`,
  ],
  [
    'shipping.js',
    `export function shipping(subtotal) {
  return subtotal > 50 ? 0 : 4.95;
}
`,
  ],
]);

/** A fresh copy of the files on disk. A path comes from the model, so no other file can be reached through it. */
export class Project {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'onrecord-reviewer-'));

  constructor() {
    for (const [path, text] of FILES) this.write(path, text);
  }

  /** A file's text, or undefined if it is not one of the project's. */
  read(path: string): string | undefined {
    return FILES.has(path) ? readFileSync(join(this.folder, path), 'utf8') : undefined;
  }

  write(path: string, text: string): void {
    if (!FILES.has(path)) throw new RangeError(`${path} is not a file of the project.`);
    writeFileSync(join(this.folder, path), text);
  }

  /** The text on disk of each file that is no longer as it was. */
  changes(): Record<string, string | undefined> {
    const changed = [...FILES.keys()].filter((path) => this.read(path) !== FILES.get(path));
    return Object.fromEntries(changed.map((path) => [path, this.read(path)]));
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
