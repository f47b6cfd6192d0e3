import { constants } from 'node:os';
import { runProxy } from '../adapters/mcp/proxy/run-proxy.js';
import { readOptions, UsageError } from './command.js';

/** The help of `onrecord proxy`. */
export const help = `Usage: onrecord proxy [options] -- <command> [arguments]

Starts a stdio MCP server, in any language, and unwraps the arguments of each tool call by that
server's own schema: a quoted array becomes an array, "5" becomes 5. Everything else passes
through untouched. Signals go on to the server, and the proxy exits as the server does.

Options:
  -q, --quiet  Do not log to stderr what was unwrapped

Example:
  onrecord proxy -- npx -y @modelcontextprotocol/server-memory`;

/** Runs `onrecord proxy`. */
export async function run(args: readonly string[]): Promise<number> {
  // npx and PowerShell can swallow the `--`, so the first word that is no option starts the command too.
  const start = args.findIndex((arg) => arg === '--' || !arg.startsWith('-'));
  const { values } = readOptions(start < 0 ? args : args.slice(0, start), { quiet: { type: 'boolean', short: 'q' } });
  const [command, ...commandArgs] = start < 0 ? [] : args.slice(args[start] === '--' ? start + 1 : start);
  if (!command) throw new UsageError('Give the command that starts the server: onrecord proxy -- <command>');

  // A name or a key from the wire must not be able to forge a line of the log.
  const log = (text: string): void => console.error(`onrecord proxy: ${text.replace(/\p{Cc}/gu, ' ')}`);
  const { code, signal, error, description } = await runProxy(command, commandArgs, values.quiet ? () => {} : log);
  if (code !== 0) log(`the server ${description}`);
  if (error) return error.code === 'ENOENT' ? 127 : 126;
  if (!signal) return code ?? 1;
  // Node takes SIGUSR1 as a request to start its debugger.
  if (signal !== 'SIGUSR1') process.kill(process.pid, signal);
  return 128 + constants.signals[signal];
}
