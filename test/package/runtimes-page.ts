// The parts of docs/runtimes.md that the tests run, so that the page can't drift from what works.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { blocksIn } from '../support/doc-blocks.js';
import { repository } from '../support/user-project.js';

const path = join(repository, 'docs/runtimes.md');
const page = readFileSync(path, 'utf8');

/** The code block whose text starts with `start`. */
export function block(start: string): string {
  const found = blocksIn(path).filter(({ code }) => code.startsWith(start));
  if (found.length !== 1) throw new Error(`docs/runtimes.md has ${found.length} blocks that start with ${start}`);
  return found[0].code;
}

/** The table whose first heading is `heading`. Each row maps the headings to its cells. */
export function table(heading: string): Record<string, string>[] {
  const lines = page
    .slice(page.indexOf(`\n| ${heading} |`) + 1)
    .split('\n\n')[0]
    .trim()
    .split('\n');
  const [headings, , ...rows] = lines.map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  return rows.map((cells) => Object.fromEntries(headings.map((name, index) => [name, cells[index]])));
}
