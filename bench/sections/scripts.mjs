// Sections that are scripts of their own, measure onrecord alone, and print their own reports.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** The section that bench/<name>.mjs prints. Output that is not Markdown is fenced. */
export function script(name, ...nodeOptions) {
  return () => {
    const path = join(import.meta.dirname, `../${name}.mjs`);
    const options = { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] };
    const output = execFileSync(process.execPath, [...nodeOptions, path], options).trimEnd();
    return { title: `bench/${name}.mjs`, body: /^\|/m.test(output) ? output : `\`\`\`text\n${output}\n\`\`\`` };
  };
}

/** The generator's script, with its figures held against their targets. */
export function generate() {
  const section = script('generate')();
  function milliseconds(label) {
    const found = section.body.match(new RegExp(`^${label}.*?(\\d+) ms$`, 'm'));
    if (!found) throw new Error(`bench/generate.mjs printed no time for "${label}".`);
    return Number(found[1]);
  }
  const targets = [
    { name: '`onrecord generate`, 200 tools in 50 files, ms', value: milliseconds('generate:'), atMost: 2000 },
    {
      name: 'A watch update after one file of tools is edited, ms',
      value: milliseconds('watch: one file'),
      atMost: 300,
    },
  ];
  return { ...section, targets };
}
