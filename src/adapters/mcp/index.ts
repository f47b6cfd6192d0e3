import { checkKeys } from '../../values/check-options.js';
import { CONNECT_KEYS, type ConnectOptions, type McpConnection } from './client/options.js';
import { loadWithSdk } from './load-sdk.js';
import {
  HANDLER_KEYS,
  HTTP_KEYS,
  type HttpHandler,
  type HttpHandlerOptions,
  type HttpServer,
  SERVE_KEYS,
  type ServeHttpOptions,
  type ServeOptions,
  type StdioServer,
} from './server/options.js';

export type {
  ConnectOptions,
  HttpHandler,
  HttpHandlerOptions,
  HttpServer,
  McpConnection,
  ServeHttpOptions,
  ServeOptions,
  StdioServer,
};

// Each half of the SDK is a package of its own, loaded on first use, so that a program installs only the one it needs.

/**
 * Serves tools over stdin and stdout, to the MCP client that started this process. From then on, `console.log` writes
 * to stderr. Needs the package `@modelcontextprotocol/server`.
 */
export async function serveStdio<Context = unknown>(options: ServeOptions<Context>): Promise<StdioServer> {
  checkKeys('serveStdio', options, SERVE_KEYS);
  const { startStdio } = await loadWithSdk('server', () => import('./server/stdio.js'));
  return startStdio(options as ServeOptions);
}

/**
 * Serves tools over Streamable HTTP, by default at `http://127.0.0.1:3000/mcp`. Resolves once it is listening. Needs
 * the package `@modelcontextprotocol/server`.
 */
export async function serveHttp<Context = unknown>(options: ServeHttpOptions<Context>): Promise<HttpServer> {
  checkKeys('serveHttp', options, HTTP_KEYS);
  const { startHttp } = await loadWithSdk('server', () => import('./server/http-listener.js'));
  return startHttp(options as ServeHttpOptions);
}

/**
 * Creates an MCP endpoint to mount in your own web server. It behaves like `serveHttp`, but opens no port. Needs the
 * package `@modelcontextprotocol/server`.
 */
export async function createHttpHandler<Context = unknown>(options: HttpHandlerOptions<Context>): Promise<HttpHandler> {
  checkKeys('createHttpHandler', options, HANDLER_KEYS);
  const { httpHandler } = await loadWithSdk('server', () => import('./server/http-handler.js'));
  return httpHandler(options as HttpHandlerOptions);
}

/**
 * Starts or connects to an MCP server, and returns its tools as onrecord tools. Call `close()` when you are done.
 * Rejects if the server can't start, exits, or does not answer in time. Needs the package
 * `@modelcontextprotocol/client`.
 */
export async function connectMcp(options: ConnectOptions): Promise<McpConnection> {
  checkKeys('connectMcp', options, CONNECT_KEYS);
  const { connect } = await loadWithSdk('client', () => import('./client/connect.js'));
  return connect(options);
}
