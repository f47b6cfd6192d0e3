#!/usr/bin/env node
import { createRequire } from 'node:module';
import { type Command, UsageError } from './command.js';

/** Each command is loaded only when it runs, so none pays for the compiler or the database of another. */
const commands: Record<string, { readonly summary: string; load(): Promise<Command> }> = {
  generate: { summary: 'Write x.gen.ts for each file with @agentFunction tools', load: () => import('./generate.js') },
  view: { summary: 'Show the stored runs in a web page', load: () => import('./view.js') },
  runs: { summary: 'List the stored runs', load: () => import('./runs.js') },
  show: { summary: 'Show one stored run, or one of its steps', load: () => import('./show.js') },
  prune: { summary: 'Delete old runs from the store', load: () => import('./prune.js') },
  delete: { summary: 'Delete stored runs by id, chat or owner', load: () => import('./delete.js') },
  audit: { summary: 'Find invented values and unsupported claims in logs', load: () => import('./audit.js') },
  serve: { summary: "Serve a module's tools over MCP", load: () => import('./serve.js') },
  proxy: { summary: 'Unwrap the arguments of calls to any stdio MCP server', load: () => import('./proxy.js') },
};

function overview(): string {
  const rows = Object.entries(commands).map(([name, { summary }]) => `  ${name.padEnd(10)}${summary}`);
  return `Usage: onrecord <command> [options]

Commands:
${rows.join('\n')}

Options:
  -h, --help     Show this help, or a command's: onrecord <command> --help
  -v, --version  Show the version`;
}

function print(text: string): number {
  console.log(text);
  return 0;
}

async function dispatch(name: string | undefined, args: readonly string[]): Promise<number> {
  if (name === undefined) {
    console.error(overview());
    return 2;
  }
  if (name === 'help' && args[0] !== undefined) return dispatch(args[0], ['--help']);
  if (['--help', '-h', 'help'].includes(name)) return print(overview());
  if (['--version', '-v'].includes(name)) return print(createRequire(import.meta.url)('../../package.json').version);

  const command = Object.hasOwn(commands, name) ? await commands[name]?.load() : undefined;
  if (!command)
    throw new UsageError(`Unknown command '${name}'. The commands are: ${Object.keys(commands).join(', ')}.`);
  // What follows `--` belongs to another program.
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return own.includes('--help') || own.includes('-h') ? print(command.help) : command.run(args);
}

const [name, ...args] = process.argv.slice(2);
try {
  process.exitCode = await dispatch(name, args);
} catch (error) {
  console.error(`onrecord: ${error instanceof Error ? error.message : String(error)}`);
  if (error instanceof UsageError) {
    console.error(`See: onrecord ${name !== undefined && Object.hasOwn(commands, name) ? `${name} ` : ''}--help`);
  } else if (process.env.ONRECORD_DEBUG) {
    console.error(error);
  }
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
