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
 * Serves tools to the MCP client that started this process. From then on, `console.log` goes to stderr.
 * Needs `@modelcontextprotocol/server`.
 */
export async function serveStdio<Context = unknown>(options: ServeOptions<Context>): Promise<StdioServer> {
  checkKeys('serveStdio', options, SERVE_KEYS);
  const { startStdio } = await loadWithSdk('server', () => import('./server/stdio.js'));
  return startStdio(options as ServeOptions);
}

/** Serves tools over Streamable HTTP, on loopback unless told otherwise. Needs `@modelcontextprotocol/server`. */
export async function serveHttp<Context = unknown>(options: ServeHttpOptions<Context>): Promise<HttpServer> {
  checkKeys('serveHttp', options, HTTP_KEYS);
  const { startHttp } = await loadWithSdk('server', () => import('./server/http-listener.js'));
  return startHttp(options as ServeHttpOptions);
}

/** The endpoint of `serveHttp`, to mount in a web server of your own. Needs `@modelcontextprotocol/server`. */
export async function createHttpHandler<Context = unknown>(options: HttpHandlerOptions<Context>): Promise<HttpHandler> {
  checkKeys('createHttpHandler', options, HANDLER_KEYS);
  const { httpHandler } = await loadWithSdk('server', () => import('./server/http-handler.js'));
  return httpHandler(options as HttpHandlerOptions);
}

/**
 * Starts or reaches an MCP server, and gives its tools as tools of ours. Needs `@modelcontextprotocol/client`.
 * Rejects with the reason if the server can't be started, dies, or does not answer in time.
 */
export async function connectMcp(options: ConnectOptions): Promise<McpConnection> {
  checkKeys('connectMcp', options, CONNECT_KEYS);
  const { connect } = await loadWithSdk('client', () => import('./client/connect.js'));
  return connect(options);
}
