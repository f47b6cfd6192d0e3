import type { RunObserver } from '../../../diagnostics/live/events.js';
import type { GivenMetadata } from '../../../diagnostics/record/metadata.js';
import type { PendingApproval } from '../../../diagnostics/record/types.js';
import type { ApprovalDecision } from '../../../tools/call/approval.js';
import type { ChecksByName } from '../../../tools/named-checks.js';
import type { ToolContext, ToolSet } from '../../../tools/tool.js';
import type { Keys } from '../../../values/check-options.js';

/** The options of `serveStdio`. The HTTP servers take them too. */
export interface ServeOptions<Context = unknown> {
  /** The server's name, and the `agentName` of its runs. */
  readonly name: string;
  /** The server's version, which clients are sent. Defaults to `0.0.0`. */
  readonly version?: string | undefined;
  /** The tools to serve, as a list or an object. */
  readonly tools: ToolSet<Context>;
  /** Checks by tool name, and under `'*'` for every tool. They run after a tool's own. */
  readonly checks?: ChecksByName<Context> | undefined;
  /** Advice on using the tools, which a client may give to its model. */
  readonly instructions?: string | undefined;
  /** Trusted values for the tools. */
  readonly context?: Context;
  /** Labels to put on the record of every client's run, such as the release. */
  readonly metadata?: GivenMetadata | undefined;
  /** Decides on calls that need approval, or that a check asks about. Without it they are refused. */
  readonly approve?:
    | ((request: PendingApproval, call: ToolContext<Context>) => ApprovalDecision | PromiseLike<ApprovalDecision>)
    | undefined;
  /** Called with each event of every client's run. */
  readonly onEvent?: RunObserver | undefined;
  /** How many of one client's calls run at once. Defaults to 1, so that each call sees the outcome of earlier ones. */
  readonly toolConcurrency?: number | undefined;
  /** The time limit for tools that have no `timeoutMs` of their own. Defaults to no limit. */
  readonly toolTimeoutMs?: number | undefined;
  /** A client's record is full at this many calls. Default 10,000. */
  readonly maxRecordCalls?: number | undefined;
  /** A client's record is full at this many characters of arguments and results. Default 32 Mi. */
  readonly maxRecordSize?: number | undefined;
  /**
   * What happens after a client's record fills up and is dropped. With `refuse`, the default, a check or tool that
   * reads earlier calls throws. With `forget`, it sees only the newer calls, as on a new connection.
   */
  readonly whenRecordIsFull?: 'refuse' | 'forget' | undefined;
}

/** The option names that `serveStdio` accepts. */
export const SERVE_KEYS: Keys<ServeOptions> = {
  name: 1,
  version: 1,
  tools: 1,
  checks: 1,
  instructions: 1,
  context: 1,
  metadata: 1,
  approve: 1,
  onEvent: 1,
  toolConcurrency: 1,
  toolTimeoutMs: 1,
  maxRecordCalls: 1,
  maxRecordSize: 1,
  whenRecordIsFull: 1,
};

/** The options of `createHttpHandler`. */
export interface HttpHandlerOptions<Context = unknown> extends ServeOptions<Context> {
  /** Host names to accept in the Host header, without scheme or port. Loopback is always accepted. */
  readonly allowedHosts?: readonly string[] | undefined;
  /** Host names to accept in the Origin header, without scheme or port. Loopback is always accepted. */
  readonly allowedOrigins?: readonly string[] | undefined;
  /**
   * Returns the context for a request's calls, which replaces `context`. A falsy value rejects the request with 401.
   * Without this function, anyone who can reach the server can call its tools.
   */
  readonly authenticate?: ((request: Request) => Admission<Context> | PromiseLike<Admission<Context>>) | undefined;
  /** A session with no open request or stream is ended after this long. Default 30 minutes. */
  readonly idleTimeoutMs?: number | undefined;
  /**
   * The most sessions at once. A new client then replaces the longest-idle session, or gets 503 if none is idle.
   * Defaults to 1,000.
   */
  readonly maxSessions?: number | undefined;
  /**
   * Also serves protocol revision 2026-07-28, which has no sessions. Each such call is its own run, and a check or tool
   * that reads earlier calls throws. Defaults to false, which makes clients that negotiate fall back to a session.
   */
  readonly sessionless?: boolean | undefined;
}

/** The option names that `createHttpHandler` accepts. */
export const HANDLER_KEYS: Keys<HttpHandlerOptions> = {
  ...SERVE_KEYS,
  allowedHosts: 1,
  allowedOrigins: 1,
  authenticate: 1,
  idleTimeoutMs: 1,
  maxSessions: 1,
  sessionless: 1,
};

type Admission<Context> = Context | undefined | null | false;

/** The options of `serveHttp`. */
export interface ServeHttpOptions<Context = unknown> extends HttpHandlerOptions<Context> {
  /** The port to listen on. Defaults to 3000. Port 0 picks a free one. */
  readonly port?: number | undefined;
  /** The address to listen on. Defaults to `127.0.0.1`. `0.0.0.0` and `::` require `allowedHosts`. */
  readonly host?: string | undefined;
}

/** The option names that `serveHttp` accepts. */
export const HTTP_KEYS: Keys<ServeHttpOptions> = { ...HANDLER_KEYS, port: 1, host: 1 };

/** An MCP endpoint that takes a web `Request` and returns a `Response`. */
export interface HttpHandler {
  /** Answers a request, whatever its path. The request's body must be unread. */
  fetch(request: Request): Promise<Response>;
  /** Aborts running calls, and ends every session and its run. */
  close(): Promise<void>;
}

/** A server on this process's standard input and output. */
export interface StdioServer {
  /** Resolves once the run has ended, after the client disconnects or you call `close`. */
  readonly closed: Promise<void>;
  /** Aborts running calls, and ends the run. */
  close(): Promise<void>;
}

/** A server that listens for HTTP. */
export interface HttpServer {
  /** The endpoint, ending in `/mcp`. */
  readonly url: string;
  /** Aborts running calls, ends every session and its run, and stops listening. */
  close(): Promise<void>;
}
