import type { Arguments } from '../../../diagnostics/record/types.js';
import type { Tool } from '../../../tools/tool.js';
import type { Keys } from '../../../values/check-options.js';

/** A server to start as a child process. */
export interface StdioTarget {
  readonly command: string;
  readonly args?: readonly string[] | undefined;
  /** Added to a few harmless variables such as PATH and HOME. The rest of this process's are not passed on. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly cwd?: string | undefined;
  /** Whether the server's log shows on this process's stderr. Default `inherit`. */
  readonly stderr?: 'inherit' | 'ignore' | undefined;
  readonly url?: undefined;
}

/** A server to reach over Streamable HTTP. */
export interface HttpTarget {
  readonly url: string | URL;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** In place of the global `fetch`, such as one that adds a fresh token. */
  readonly fetch?: ((url: string | URL, init?: RequestInit) => Promise<Response>) | undefined;
  readonly command?: undefined;
}

/** Which server to use, and how. */
export type ConnectOptions = (StdioTarget | HttpTarget) & {
  /** Goes before each tool's name, to keep the tools of several servers apart. */
  readonly prefix?: string | undefined;
  /** Each tool's `timeoutMs`, and the time allowed to connect and to list. Default 60,000. */
  readonly timeoutMs?: number | undefined;
  /** Gives up connecting. */
  readonly signal?: AbortSignal | undefined;
};

/** The options of `connectMcp`. */
export const CONNECT_KEYS: Keys<ConnectOptions> = {
  command: 1,
  args: 1,
  env: 1,
  cwd: 1,
  stderr: 1,
  url: 1,
  headers: 1,
  fetch: 1,
  prefix: 1,
  timeoutMs: 1,
  signal: 1,
};

/** A server's tools, by name. */
export type McpTools = Readonly<Record<string, Tool<Arguments>>>;

/** An open connection to an MCP server. */
export interface McpConnection {
  /** The tools that the server had when the connection was made. */
  readonly tools: McpTools;
  /** The server's advice on using its tools, if it gave any. */
  readonly instructions: string | undefined;
  /** Asks the server which tools it has now. */
  listTools(): Promise<McpTools>;
  /** Ends the session, and stops a server that was started for it. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}
