import { readFileSync } from 'node:fs';

/** A page's TypeScript examples by file name. One that starts with `// name.ts` has that name. */
export function examplesIn(page) {
  const blocks = [...readFileSync(page, 'utf8').matchAll(/^( *)```(?:ts|typescript)\n([\s\S]*?)^\1```$/gm)];
  return blocks.map(({ 2: code }, index) => [
    /^\s*\/\/ (\S+\.ts)\b/.exec(code)?.[1] ?? `example-${index + 1}.ts`,
    code,
  ]);
}
