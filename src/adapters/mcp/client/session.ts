import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/client';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/client/validators/cf-worker';
import { messageOf } from '../../../values/errors.js';
import { ErrorCode } from '../wire/json-rpc.js';
import { httpLink } from './http-link.js';
import type { Link } from './link.js';
import type { ConnectOptions } from './options.js';
import { stdioLink } from './stdio-link.js';
import { mendToolLists } from './tool-list.js';

const MAX_PAGES = 1000;
const DISCONNECTED = 'was disconnected by the application';

/** The default of the option `timeoutMs`. */
export const DEFAULT_TIMEOUT_MS = 60_000;

/** The longest timeout that the SDK's timer takes. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** The time that the SDK is given to connect or to list. */
export function sdkTimeoutOf({ timeoutMs = DEFAULT_TIMEOUT_MS }: ConnectOptions): number {
  return Math.min(timeoutMs, NO_TIMEOUT_MS);
}

/** The server has ended the session, and no new one could be started. The request never ran. */
export class NoSessionError extends Error {
  override readonly name = 'NoSessionError';
}

interface Session {
  readonly client: Client;
  readonly link: Link;
  /** How many of its requests are under way. */
  requests: number;
}

/** Names the server for the developer. Arguments and a URL's query can hold secrets, so they are left out. */
function nameOf(options: ConnectOptions): string {
  if (options.url === undefined) return `"${options.command}"`;
  const { origin, pathname } = new URL(options.url);
  return `at ${origin}${pathname}`;
}

/** An error for the developer, with all that is known of why the server can't be used. */
export function explained(cause: unknown, options: ConnectOptions, { lost, log }: Link): Error {
  const inner = (cause as Error | undefined)?.cause;
  const reason = lost ?? `could not be used: ${messageOf(cause)}${inner ? ` (${messageOf(inner)})` : ''}`;
  const ending = log?.trim() ? ` Its log ends:\n${log.trim()}` : '';
  return new Error(`The MCP server ${nameOf(options)} ${reason.replace(/\.$/, '')}.${ending}`, { cause });
}

/** Whether the server turned `initialize` down because it speaks only the revisions that have none. */
function wantsNewerRevision(error: unknown): boolean {
  const { code, data } = (error ?? {}) as { code?: unknown; data?: { text?: unknown } };
  return code === ErrorCode.unsupportedVersion || String(data?.text).includes(String(ErrorCode.unsupportedVersion));
}

async function leave(link: Link): Promise<void> {
  link.lost ??= DISCONNECTED;
  await link.leave?.();
  await link.transport.close();
}

/** A bundle has no package.json of ours beside it, and in workerd no `import.meta.url`. */
function ownVersion(): string {
  try {
    return createRequire(import.meta.url)('../../../../package.json').version;
  } catch {
    return 'unknown';
  }
}

/** It opens with `initialize`, since some older servers exit on any other first request. */
async function start(
  options: ConnectOptions,
  signal?: AbortSignal,
  mode: 'legacy' | 'auto' = 'legacy',
): Promise<Session> {
  const link = options.url === undefined ? stdioLink(options) : httpLink(options);
  const client = new Client(
    { name: 'onrecord', version: ownVersion() },
    { versionNegotiation: { mode }, listMaxPages: MAX_PAGES, jsonSchemaValidator: new CfWorkerJsonSchemaValidator() },
  );
  try {
    await client.connect(link.transport, { timeout: sdkTimeoutOf(options), signal });
    mendToolLists(link.transport);
    return { client, link, requests: 0 };
  } catch (cause) {
    const error = signal?.aborted ? signal.reason : explained(cause, options, link);
    await leave(link);
    if (mode === 'legacy' && wantsNewerRevision(cause)) return start(options, signal, 'auto');
    throw error;
  }
}

/** A connection to a server. It starts a new session whenever the server has forgotten the current one. */
export class Sessions {
  readonly #options: ConnectOptions;
  readonly #closing = new AbortController();
  /** The current session, and ended ones whose requests may still be answered. */
  readonly #open = new Set<Session>();
  #current: Session;
  #renewal: Promise<void> | undefined;

  private constructor(options: ConnectOptions, first: Session) {
    this.#options = options;
    this.#current = first;
    this.#open.add(first);
  }

  /** Starts the first session. Rejects with the reason if that fails. */
  static async open(options: ConnectOptions): Promise<Sessions> {
    return new Sessions(options, await start(options, options.signal));
  }

  get link(): Link {
    return this.#current.link;
  }

  get instructions(): string | undefined {
    return this.#current.client.getInstructions();
  }

  /**
   * Sends a request. If the server turns it away because the session has ended, then it never ran, and is sent once
   * more in a new session. After any other error it is not sent again.
   */
  async send<T>(request: (client: Client) => Promise<T>): Promise<T> {
    const session = this.#current;
    try {
      return await this.#sendIn(session, request);
    } catch (error) {
      if (session.link.lost || !session.link.endsSession?.(error)) throw error;
    }
    // Requests that are turned away together share one new session.
    if (session === this.#current) this.#renewal ??= this.#renew();
    await this.#renewal;
    return this.#sendIn(this.#current, request);
  }

  async close(): Promise<void> {
    this.link.lost ??= DISCONNECTED;
    this.#closing.abort();
    await this.#renewal?.catch(() => {});
    await Promise.all([...this.#open].map(({ link }) => leave(link)));
  }

  async #sendIn<T>(session: Session, request: (client: Client) => Promise<T>): Promise<T> {
    session.requests++;
    try {
      return await request(session.client);
    } finally {
      session.requests--;
      this.#dropIfDone(session);
    }
  }

  async #renew(): Promise<void> {
    const ended = this.#current;
    try {
      this.#current = await start(this.#options, this.#closing.signal);
      this.#open.add(this.#current);
      this.#dropIfDone(ended);
    } catch (cause) {
      throw new NoSessionError('Its session has ended, and a new one could not be started.', { cause });
    } finally {
      this.#renewal = undefined;
    }
  }

  #dropIfDone(session: Session): void {
    if (session === this.#current || session.requests > 0 || !this.#open.delete(session)) return;
    session.link.transport.close().catch(() => {});
  }
}
