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

/** A server's tool with its annotations. One that the server left out has the protocol's default. */
export interface ToolHints {
  /** With the prefix. */
  readonly name: string;
  readonly readOnlyHint: boolean;
  /** True unless the server says that the tool only reads, or only adds. */
  readonly destructiveHint: boolean;
  readonly idempotentHint: boolean;
  /** True unless the server says that the tool reaches nothing outside it. */
  readonly openWorldHint: boolean;
}

/** Which server to use, and how. */
export type ConnectOptions = (StdioTarget | HttpTarget) & {
  /** Goes before each tool's name, to keep the tools of several servers apart. */
  readonly prefix?: string | undefined;
  /** Each tool's `timeoutMs`, and the time allowed to connect and to list. Default 60,000. */
  readonly timeoutMs?: number | undefined;
  /** With this, each report of progress from the server starts a call's `timeoutMs` again, up to this long in all. */
  readonly maxTimeoutMs?: number | undefined;
  /** Which tools need approval. A function is asked once for each listed tool, and anything but `false` is a yes. */
  readonly requireApproval?: boolean | ((tool: ToolHints) => boolean) | undefined;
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
  maxTimeoutMs: 1,
  requireApproval: 1,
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
