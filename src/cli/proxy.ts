import { constants } from 'node:os';
import { runProxy } from '../adapters/mcp/proxy/run-proxy.js';
import { type GuardOptions, WRITES } from '../adapters/mcp/proxy/source-guard.js';
import { readOptions, UsageError } from './command.js';

/** The help of `onrecord proxy`. */
export const help = `Usage: onrecord proxy [options] -- <command> [arguments]

Starts a stdio MCP server, in any language, and unwraps each tool call's arguments to fit that
server's schema: a quoted array becomes an array, and "5" becomes 5. Everything else passes
through unchanged. Signals are forwarded, and the proxy exits with the server's exit code.

Options:
      --require-source <tool>[:<parameter>]
                   Refuse calls of this tool that contain an id, address or URL that the
                   server has not returned. With a parameter, check only that parameter's
                   values. "${WRITES}" means every tool without readOnlyHint. May be repeated.
                   The proxy does not see what the user types, so start with --log-only
      --log-only   Log what --require-source would refuse, and refuse nothing
  -q, --quiet      Do not log to stderr what was unwrapped

Examples:
  onrecord proxy -- npx -y @modelcontextprotocol/server-memory
  onrecord proxy --require-source ${WRITES} --log-only -- node shop-server.js`;

const OPTIONS = {
  quiet: { type: 'boolean', short: 'q' },
  'require-source': { type: 'string', multiple: true },
  'log-only': { type: 'boolean' },
} as const;

function targetOf(text: string): GuardOptions['targets'][number] {
  const [, tool, parameter] = /^([^:]+)(?::([^:]+))?$/.exec(text) ?? [];
  if (tool === undefined || tool === '*' || text.includes(','))
    throw new UsageError(
      `--require-source takes one tool's name or "${WRITES}", not '${text}'. Add one parameter after a colon, as in refund:orderId. Repeat the flag for more.`,
    );
  return { tool, parameter };
}

/** Runs `onrecord proxy`. */
export async function run(args: readonly string[]): Promise<number> {
  // npx and PowerShell can swallow the `--`, so the first word that is no option starts the command too.
  const start = args.findIndex(
    (arg, index) => arg === '--' || (!arg.startsWith('-') && args[index - 1] !== '--require-source'),
  );
  const { values } = readOptions(start < 0 ? args : args.slice(0, start), OPTIONS);
  const { 'require-source': guarded, 'log-only': logOnly = false } = values;
  if (logOnly && !guarded) throw new UsageError('--log-only needs --require-source. Add it, or remove --log-only.');
  const [command, ...commandArgs] = start < 0 ? [] : args.slice(args[start] === '--' ? start + 1 : start);
  if (!command) throw new UsageError('Give the command that starts the server: onrecord proxy -- <command>');

  // A name or a key from the wire must not be able to forge a line of the log.
  const log = (text: string): void => console.error(`onrecord proxy: ${text.replace(/\p{Cc}/gu, ' ')}`);
  const guarding = guarded && { targets: guarded.map(targetOf), logOnly, log };
  const { code, signal, error, description } = await runProxy(
    command,
    commandArgs,
    values.quiet ? () => {} : log,
    guarding,
  );
  if (code !== 0) log(`the server ${description}`);
  if (error) return error.code === 'ENOENT' ? 127 : 126;
  if (!signal) return code ?? 1;
  // Node takes SIGUSR1 as a request to start its debugger.
  if (signal !== 'SIGUSR1') process.kill(process.pid, signal);
  return 128 + constants.signals[signal];
}
