import { basename } from 'node:path';
import { serveHttp, serveStdio } from '../adapters/mcp/index.js';
import { claimStdout } from '../adapters/mcp/server/claim-stdout.js';
import { loadToolsModule } from '../adapters/mcp/server/load-module.js';
import { HTTP_KEYS, SERVE_KEYS } from '../adapters/mcp/server/options.js';
import { readOptions, UsageError } from './command.js';

/** How long the module's own sockets and timers may keep the process alive once the server has closed. */
const LINGER_MS = 1000;

/** The help of `onrecord serve`. */
export const help = `Usage: onrecord serve <module> [options]

Serves the tools of a JavaScript or TypeScript module over MCP, on stdio unless --http is given.
The module exports \`tools\`, as every generated file does, and may export \`serveOptions\`.
Needs the package @modelcontextprotocol/server, and tsx for TypeScript.

Options:
      --name <name>          The server's name. Default: the module's file name
      --http                 Serve Streamable HTTP at /mcp
      --port <port>          Default 3000; 0 for any free port
      --host <address>       The address to listen on. Default 127.0.0.1
      --allow-host <name>    Accept this name in the Host header; may be repeated
      --allow-origin <name>  Accept this host name in the Origin header; may be repeated
      --sessionless          Also serve protocol revision 2026-07-28, which has no sessions

In an MCP client's configuration, start the installed copy by its absolute path:
  node /path/to/project/node_modules/onrecord/dist/cli/main.js serve /path/to/project/tools.ts`;

/** Runs `onrecord serve`. */
export async function run(args: readonly string[]): Promise<number> {
  const { values, positionals } = readOptions(args, {
    name: { type: 'string' },
    http: { type: 'boolean' },
    port: { type: 'string' },
    host: { type: 'string' },
    'allow-host': { type: 'string', multiple: true },
    'allow-origin': { type: 'string', multiple: true },
    sessionless: { type: 'boolean' },
  });
  const [path] = positionals;
  if (path === undefined || positionals.length > 1)
    throw new UsageError('Name one module that exports `tools`, as in: onrecord serve orders.ts');
  const stray = Object.keys(values).find((option) => option !== 'name');
  if (stray && !values.http) throw new UsageError(`--${stray} needs --http. Add --http, or remove --${stray}.`);
  if (values.port !== undefined && !(/^\d+$/.test(values.port) && Number(values.port) <= 65535)) {
    throw new UsageError(`--port takes a number from 0 to 65535, not '${values.port}'.`);
  }

  // The module can print while it loads.
  if (!values.http) claimStdout();
  try {
    const { tools, serveOptions = {} } = await loadToolsModule(path);
    const name = values.name ?? serveOptions.name ?? basename(path).replace(/(\.gen)?\.\w+$/, '');
    const options = { ...serveOptions, name, tools };
    // One module serves on both transports, so over stdio its options for HTTP are no mistake.
    if (!values.http) for (const key in HTTP_KEYS) if (!(key in SERVE_KEYS)) Reflect.deleteProperty(options, key);
    const server = values.http
      ? await serveHttp({
          ...options,
          port: values.port === undefined ? options.port : Number(values.port),
          host: values.host ?? options.host,
          allowedHosts: values['allow-host'] ?? options.allowedHosts,
          allowedOrigins: values['allow-origin'] ?? options.allowedOrigins,
          sessionless: values.sessionless ?? options.sessionless,
        })
      : await serveStdio(options);
    const stopped = new Promise<void>((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => resolve());
      if ('closed' in server) void server.closed.then(resolve);
    });
    console.error(`Serving ${name} ${'url' in server ? `at ${server.url}` : 'on stdio'}`);
    await stopped;
    await server.close();
    return 0;
  } finally {
    setTimeout(() => process.exit(), LINGER_MS).unref();
  }
}
