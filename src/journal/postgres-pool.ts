// A default `pg` pool has no timeouts, and ends the process when an idle connection drops. This file makes up for both,
// without changing the pool's options, since the application's own queries may share it.
import { createConnection, type Socket } from 'node:net';
import { SilenceError, silenceLimit } from './silence.js';

type Answer = { readonly rows: readonly unknown[] };

/** The part of a `pg` pool that the journal uses. */
export interface PostgresPool {
  /** Runs one statement with its parameters, as `pg.Pool.query` does. */
  query(text: string, values?: unknown[]): Promise<{ readonly rows: readonly unknown[] }>;
}

interface PgClient extends PostgresPool {
  /** Absent with `pg-native`. */
  readonly connection?: { readonly stream?: Partial<Socket> };
  readonly _connecting?: boolean;
  readonly host?: string;
  readonly port?: number;
  readonly processID?: number | null;
  readonly secretKey?: number | null;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
  release(destroy?: boolean): void;
}

interface PgPool extends PostgresPool {
  readonly idleCount: number;
  readonly options?: { readonly connectionTimeoutMillis?: number };
  /** No public member gives a client that has yet to connect. */
  readonly _clients?: readonly PgClient[];
  connect(): Promise<PgClient>;
  on(event: 'error', listener: () => void): unknown;
}

/** What starts a `CancelRequest` in PostgreSQL's protocol, after its length. */
const CANCEL_REQUEST = 80_877_102;

const listenedTo = new WeakSet<PgPool>();

const ignore = (): void => {};

function isPgPool(pool: PostgresPool): pool is PgPool {
  const { connect, on, idleCount } = pool as Partial<PgPool>;
  return typeof connect === 'function' && typeof on === 'function' && typeof idleCount === 'number';
}

/** Removes a client from its pool and closes its socket. The pool alone would wait for the server to close it. */
function destroy(client: PgClient): void {
  client.on('error', ignore);
  client.release(true);
  client.connection?.stream?.destroy?.();
}

/**
 * Asks the server to stop a client's statement. One that waits for a lock does not notice that its client has gone, so
 * each new try would take another of the server's connections.
 */
function cancelStatement({ connection, host, port, processID, secretKey }: PgClient, limitMs: number): void {
  const { remoteAddress, remotePort } = connection?.stream ?? {};
  const local = host?.startsWith('/') && { path: `${host}/.s.PGSQL.${port}` };
  const server = remoteAddress && remotePort ? { host: remoteAddress, port: remotePort } : local;
  if (!server || typeof processID !== 'number' || typeof secretKey !== 'number') return;
  const request = Buffer.alloc(16);
  for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(word | 0, index * 4);
  const socket = createConnection(server).on('error', ignore).unref();
  socket.setTimeout(limitMs, () => socket.destroy()).end(request);
}

/** Closes the idle connections. Whatever broke one connection, such as a failover, has probably broken them too. */
async function destroyIdle(pool: PgPool, limitMs: number): Promise<void> {
  const taken = Array.from({ length: pool.idleCount }, () => checkOut(pool, limitMs).then(destroy, ignore));
  // An idle client is handed over within the tick. One that another request took first is not worth a wait.
  await Promise.race([Promise.all(taken), new Promise((resolve) => setImmediate(resolve))]);
}

/**
 * Waits for a client. An unanswered handshake would hold a place in the pool for ever, so this also ends any handshake
 * that exceeds the limit. That includes other callers' handshakes, since the pool does not say who started each.
 */
async function checkOut(pool: PgPool, limitMs: number): Promise<PgClient> {
  const client = pool.connect();
  if (pool.options?.connectionTimeoutMillis) return client;
  const connecting = (): PgClient[] => pool._clients?.filter(({ _connecting }) => _connecting) ?? [];
  let before = connecting();
  const watch = setInterval(() => {
    const now = connecting();
    for (const stuck of now) if (before.includes(stuck)) stuck.connection?.stream?.destroy?.(new SilenceError(limitMs));
    before = now;
  }, limitMs).unref();
  return client.finally(() => clearInterval(watch));
}

/**
 * Settles as `answer` does, or rejects if no bytes move for `limitMs`. So a large entry on a slow link does not time
 * out.
 */
function unlessSilent(answer: Promise<Answer>, limitMs: number, socket?: Partial<Socket>): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new SilenceError(limitMs));
    let stop: () => void;
    if (socket?.setTimeout && typeof socket.bytesRead === 'number') {
      const { timeout = 0 } = socket;
      socket.setTimeout(limitMs, giveUp);
      stop = () => socket.off?.('timeout', giveUp).setTimeout(timeout);
    } else {
      const timer = setTimeout(giveUp, limitMs);
      stop = () => clearTimeout(timer);
    }
    answer.finally(stop).then(resolve, reject);
  });
}

async function queryPool(pool: PgPool, text: string, values?: unknown[]): Promise<Answer> {
  const limitMs = silenceLimit();
  const client = await checkOut(pool, limitMs);
  // A client that is checked out reports a lost connection twice: as an event, and to its query.
  client.on('error', ignore);
  try {
    const answer = await unlessSilent(client.query(text, values), limitMs, client.connection?.stream);
    client.release();
    client.off('error', ignore);
    return answer;
  } catch (error) {
    const silent = error instanceof SilenceError;
    if (silent) cancelStatement(client, limitMs);
    destroy(client);
    if (silent) await destroyIdle(pool, limitMs);
    throw error;
  }
}

/** The pool, with queries that reject when their connection goes silent, and with a listener for idle ones that drop. */
export function watched(pool: PostgresPool): PostgresPool {
  if (!isPgPool(pool))
    return { query: (...query) => unlessSilent(Promise.resolve(pool.query(...query)), silenceLimit()) };
  // The pool has removed the client by then, and opens another when it needs one.
  if (!listenedTo.has(pool)) pool.on('error', ignore);
  listenedTo.add(pool);
  return { query: (text, values) => queryPool(pool, text, values) };
}
