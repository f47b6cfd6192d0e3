import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** A fenced block of a page. */
export interface Block {
  readonly language: string;
  readonly code: string;
  /** The file that it holds: named by a first line `// name.ts`, or after the language, as in "```json chat.json". */
  readonly file: string | undefined;
  /** The nearest heading above it. */
  readonly heading: string;
}

/** A page's fenced blocks, in order. */
export function blocksIn(page: string): Block[] {
  const blocks: Block[] = [];
  let heading = '';
  const parts = readFileSync(page, 'utf8').matchAll(/^#+ (.*)|^( *)```(\w*) ?(.*)\n([\s\S]*?)^\2```$/gm);
  for (const [, title, , language, named, code] of parts) {
    if (title) heading = title;
    else blocks.push({ language, code, file: named || /^\s*\/\/ (\S+\.ts)\b/.exec(code)?.[1], heading });
  }
  return blocks;
}

/** A page's TypeScript examples by file name. One that starts with `// name.ts` has that name. */
export function examplesIn(page: string): [name: string, code: string][] {
  return blocksIn(page)
    .filter(({ language }) => language === 'ts' || language === 'typescript')
    .map(({ file, code }, index) => [file ?? `example-${index + 1}.ts`, code]);
}

/** The code of a page's blocks in one language. */
export function codeIn(page: string, language: string): string[] {
  return blocksIn(page).flatMap((block) => (block.language === language ? block.code : []));
}

/** A new folder inside the repository, where `onrecord` resolves to the package itself and its hosts to node_modules. */
export function examplesFolder(): { folder: string; remove(): void } {
  const scratch = join(import.meta.dirname, '../../.tmp');
  mkdirSync(scratch, { recursive: true });
  const folder = mkdtempSync(join(scratch, 'examples-'));
  return { folder, remove: () => rmSync(folder, { recursive: true }) };
}
