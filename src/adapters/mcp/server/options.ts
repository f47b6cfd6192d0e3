import type { RunObserver } from '../../../diagnostics/live/events.js';
import type { GivenMetadata } from '../../../diagnostics/record/metadata.js';
import type { PendingApproval } from '../../../diagnostics/record/types.js';
import type { ApprovalDecision } from '../../../tools/call/approval.js';
import type { ChecksByName } from '../../../tools/named-checks.js';
import type { ToolContext, ToolSet } from '../../../tools/tool.js';
import type { Keys } from '../../../values/check-options.js';

/** What to serve, on either transport. */
export interface ServeOptions<Context = unknown> {
  /** The server's name, and the `agentName` of its runs. */
  readonly name: string;
  /** Default `0.0.0`. */
  readonly version?: string | undefined;
  readonly tools: ToolSet<Context>;
  /** Checks by tool name, and under `'*'` for every tool. They run after a tool's own. */
  readonly checks?: ChecksByName<Context> | undefined;
  /** Advice on using the tools, which a client may give to its model. */
  readonly instructions?: string | undefined;
  /** Trusted values for the tools. */
  readonly context?: Context;
  /** Labels for every client's run, such as the release. They are on record. */
  readonly metadata?: GivenMetadata | undefined;
  /** Decides on calls that need approval, or that a check asks about. Without it they are refused. */
  readonly approve?:
    | ((request: PendingApproval, call: ToolContext<Context>) => ApprovalDecision | PromiseLike<ApprovalDecision>)
    | undefined;
  /** Hears the events of every client's run. */
  readonly onEvent?: RunObserver | undefined;
  /** How many of one client's calls run at once. Default 1, so that a call sees the outcome of those before it. */
  readonly toolConcurrency?: number | undefined;
  /** For tools that have no `timeoutMs` of their own. */
  readonly toolTimeoutMs?: number | undefined;
  /** A client's record is full at this many calls. Default 10,000. */
  readonly maxRecordCalls?: number | undefined;
  /** A client's record is full at this many characters of arguments and results. Default 32 Mi. */
  readonly maxRecordSize?: number | undefined;
  /**
   * A full record is ended and dropped. With `refuse`, the default, a check or tool that then reads the client's calls
   * throws, since some are missing. With `forget`, it sees the calls made since, as on a new connection.
   */
  readonly whenRecordIsFull?: 'refuse' | 'forget' | undefined;
}

/** The options of `serveStdio`. */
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

/** What to serve over Streamable HTTP, and to whom. */
export interface HttpHandlerOptions<Context = unknown> extends ServeOptions<Context> {
  /** Names, besides those of loopback, that the Host header may hold. Without scheme or port. */
  readonly allowedHosts?: readonly string[] | undefined;
  /** Host names, besides those of loopback, that an Origin header may hold. Without scheme or port. */
  readonly allowedOrigins?: readonly string[] | undefined;
  /** Gives the context for one request's calls, in place of `context`. Any falsy value turns the request away with 401. */
  readonly authenticate?: ((request: Request) => Admission<Context> | PromiseLike<Admission<Context>>) | undefined;
  /** A session with no open request or stream is ended after this long. Default 30 minutes. */
  readonly idleTimeoutMs?: number | undefined;
  /** With this many sessions, a new one ends the one that has been idle longest. Default 1,000. */
  readonly maxSessions?: number | undefined;
  /**
   * Also serves protocol revision 2026-07-28, which has no sessions. Its calls belong to no known client, so a check or
   * tool that reads earlier calls throws. Default false: a client that can is made to fall back to a session.
   */
  readonly sessionless?: boolean | undefined;
}

/** The options of `createHttpHandler`. */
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

/** What to serve over Streamable HTTP, and where. */
export interface ServeHttpOptions<Context = unknown> extends HttpHandlerOptions<Context> {
  /** Default 3000. With 0, any free port. */
  readonly port?: number | undefined;
  /** The address to listen on. Default `127.0.0.1`. */
  readonly host?: string | undefined;
}

/** The options of `serveHttp`. */
export const HTTP_KEYS: Keys<ServeHttpOptions> = { ...HANDLER_KEYS, port: 1, host: 1 };

/** An MCP endpoint as a function of web requests. */
export interface HttpHandler {
  /** Answers a request on any path. Its body must be unread. */
  fetch(request: Request): Promise<Response>;
  /** Aborts running calls, and ends every session and its run. */
  close(): Promise<void>;
}

/** A server on this process's standard input and output. */
export interface StdioServer {
  /** Resolves when the client has left or `close` was called, and the run has ended. */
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
