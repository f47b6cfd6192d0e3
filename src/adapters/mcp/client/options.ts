import type { Arguments } from '../../../diagnostics/record/types.js';
import type { Tool } from '../../../tools/tool.js';
import type { Keys } from '../../../values/check-options.js';

/** A server to start as a child process. */
export interface StdioTarget {
  /** The program that starts the server, such as `node`. Put its arguments in `args`. */
  readonly command: string;
  /** The program's arguments. */
  readonly args?: readonly string[] | undefined;
  /** The server's environment variables. From this process it inherits only PATH, HOME and a few others. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** The server's working folder. Defaults to this process's. */
  readonly cwd?: string | undefined;
  /** Whether the server's log appears on this process's stderr. Defaults to `inherit`, which shows it. */
  readonly stderr?: 'inherit' | 'ignore' | undefined;
  readonly url?: undefined;
}

/** A server to reach over Streamable HTTP. */
export interface HttpTarget {
  /** The endpoint, such as `http://127.0.0.1:3000/mcp`. */
  readonly url: string | URL;
  /** Headers to send with every request. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Replaces the global `fetch`, for example to add a fresh token to each request. */
  readonly fetch?: ((url: string | URL, init?: RequestInit) => Promise<Response>) | undefined;
  readonly command?: undefined;
}

/** A tool's name and the server's hints about it. A missing hint has the protocol's default. */
export interface ToolHints {
  /** The tool's name, including `prefix`. */
  readonly name: string;
  /** True if the server says that the tool changes nothing. */
  readonly readOnlyHint: boolean;
  /** True unless the server says that the tool only reads, or only adds. */
  readonly destructiveHint: boolean;
  /** True if the server says that repeating a call has no further effect. */
  readonly idempotentHint: boolean;
  /** True unless the server says that the tool reaches nothing outside it. */
  readonly openWorldHint: boolean;
}

/** The options of `connectMcp`. Give either `command` or `url`. */
export type ConnectOptions = (StdioTarget | HttpTarget) & {
  /** Added before each tool's name, to keep several servers' tools apart. Defaults to none. */
  readonly prefix?: string | undefined;
  /** The time limit for each call, for connecting and for listing tools. Defaults to 60,000. */
  readonly timeoutMs?: number | undefined;
  /** If set, each progress report from the server restarts a call's `timeoutMs`, up to this total. */
  readonly maxTimeoutMs?: number | undefined;
  /**
   * Which tools need approval. A function is called once for each tool, which needs approval unless it returns `false`.
   * Defaults to `false`.
   */
  readonly requireApproval?: boolean | ((tool: ToolHints) => boolean) | undefined;
  /** Aborts connecting, and the first listing of tools. */
  readonly signal?: AbortSignal | undefined;
};

/** The option names that `connectMcp` accepts. */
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
  /** Fetches the server's current tools. It does not change `tools`. */
  listTools(): Promise<McpTools>;
  /** Ends the session, and stops the server if `connectMcp` started it. */
  close(): Promise<void>;
  /** The same as `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void>;
}
