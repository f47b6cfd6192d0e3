import { relative } from 'node:path';
import { Generator, type Report } from '../generator/generator.js';
import { errorsIn } from '../generator/problem.js';
import { importExtensions } from '../generator/project/import-extension.js';
import { watch } from '../generator/watch.js';
import { readOptions, UsageError } from './command.js';

/** The help of `onrecord generate`. */
export const help = `Usage: onrecord generate [paths] [options]

Writes x.gen.ts beside each x.ts that has an @agentFunction or an @agentOutput tag, and removes
generated files that are no longer needed.

Paths are files or folders. Without paths, it reads every file that tsconfig.json includes.
If there is no tsconfig.json, it reads every TypeScript file under the current folder.

Options:
      --check                   Change nothing; exit with 1 if a generated file is out of date
  -w, --watch                   Generate again after each change
  -p, --project <path>          Use this tsconfig.json instead of the nearest one
      --import-extension <ext>  How x.gen.ts imports x.ts: js (./x.js), ts (./x.ts) or none (./x)
                                By default this follows tsconfig.json and package.json
  -q, --quiet                   Print errors only`;

/** Runs `onrecord generate`. */
export function run(args: readonly string[]): number {
  const { values, positionals } = readOptions(args, {
    check: { type: 'boolean', default: false },
    watch: { type: 'boolean', short: 'w', default: false },
    project: { type: 'string', short: 'p' },
    'import-extension': { type: 'string' },
    quiet: { type: 'boolean', short: 'q', default: false },
  });
  if (values.check && values.watch) throw new UsageError('--check and --watch do not go together. Use one of them.');
  const given = values['import-extension'];
  const extension = importExtensions.find((known) => known === given);
  if (given !== undefined && !extension) {
    throw new UsageError(`--import-extension must be js, ts or none, but it is '${given}'.`);
  }
  // The compiler's client reads a pipe by its file descriptor, which Bun does not expose. It would fail and then hang.
  if (process.versions.bun) {
    throw new Error('The generator needs Node.js, and is running in Bun. Install Node.js, and run it without --bun.');
  }
  const scope = { cwd: process.cwd(), paths: positionals, project: values.project };
  const generator = new Generator(scope, extension);

  if (values.watch) {
    let shown: string | undefined;
    watch(generator, scope, () => {
      const report = generator.run();
      // Writing an output causes one more run, which has nothing new to say.
      const state = JSON.stringify([report.tools, report.problems]);
      if (report.changes.length > 0 || state !== shown) print(report, values);
      shown = state;
    });
    if (!values.quiet) console.log('Watching for changes.');
    return 0;
  }
  try {
    const report = generator.run(values);
    print(report, values);
    return errorsIn(report.problems).length > 0 || (values.check && report.changes.length > 0) ? 1 : 0;
  } finally {
    generator.close();
  }
}

function print(report: Report, { check, quiet }: { check: boolean; quiet: boolean }): void {
  const shortened = (file: string): string => relative(process.cwd(), file) || '.';
  const errors = errorsIn(report.problems);
  for (const { file, line, column, severity, message } of quiet ? errors : report.problems) {
    console.error(`${shortened(file)}${line === undefined ? '' : `:${line}:${column}`}: ${severity}: ${message}`);
  }
  for (const { file, action } of report.changes) {
    const state = action === 'write' ? 'is missing or out of date' : 'is no longer needed';
    if (check) console.error(`${shortened(file)}: error: This file ${state}. Run: onrecord generate`);
    else if (!quiet) console.log(`${action === 'write' ? 'Wrote' : 'Removed'} ${shortened(file)}`);
  }
  if (quiet) return;
  if (errors.length > 0) {
    console.error(
      `${count(errors.length, 'error')}. Each source file with an error keeps its previous generated file.`,
    );
  } else if (report.files === 0) {
    console.log('No tools found. Mark an exported function with @agentFunction in its /** doc comment */.');
  } else {
    const state = report.changes.length === 0 ? ', all up to date' : '';
    console.log(`${count(report.tools, 'tool')} in ${count(report.files, 'file')}${state}.`);
  }
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}
