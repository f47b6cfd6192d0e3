// Real servers on free loopback ports, for the tests and the benchmark. `.ci/temporal.sh` installs them.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import pg from 'pg';

const PATH = (process.env.PATH ?? '').split(delimiter);
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'onrecord/temporal/bin');
const DEBIAN = '/usr/lib/postgresql';
const debianFolders = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];

/** The path of Temporal's command, if it is installed. */
export const temporalCommand =
  process.env.ONRECORD_TEST_TEMPORAL ?? [...PATH, CACHE].map((folder) => join(folder, 'temporal')).find(existsSync);

/** The folder of PostgreSQL's programs, if they are installed. */
export const postgresFolder =
  process.env.ONRECORD_TEST_POSTGRES_BIN ??
  [...debianFolders, ...PATH].find((folder) => existsSync(join(folder, 'initdb')));

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a program that ends, at the latest, with this process. */
export function launch(command, args, options) {
  const child = spawn(command, args, options);
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'exit').finally(() => process.off('exit', kill));
  const stop = async (signal = 'SIGKILL') => {
    child.kill(signal);
    await exited;
  };
  return { child, exited, stop };
}

/** Starts a Node program, and waits for its first line. */
export async function launchWorker(file, env) {
  const options = { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'inherit'] };
  const worker = launch(process.execPath, [file], options);
  const ended = worker.exited.then(([code]) => Promise.reject(new Error(`The worker ended with ${code}.`)));
  await Promise.race([once(createInterface(worker.child.stdout), 'line'), ended]);
  return worker;
}

async function whenUp({ child, stop }, connect) {
  for (const deadline = Date.now() + 90_000; ; await sleep(100)) {
    try {
      return await connect();
    } catch (error) {
      if (child.exitCode === null && Date.now() < deadline) continue;
      await stop();
      throw error;
    }
  }
}

/** Temporal's development server, in memory, with a client. It can be given values of its dynamic configuration. */
export async function startTemporal(config = {}) {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port)];
  const values = Object.entries({ 'frontend.enableServerVersionCheck': false, ...config });
  const settings = values.flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]);
  const server = launch(temporalCommand, [...args, '--log-level', 'never', ...settings], { stdio: 'ignore' });
  const connection = await whenUp(server, async () => {
    const opened = await Connection.connect({ address, connectTimeout: 500 });
    await opened.workflowService.describeNamespace({ namespace: 'default' });
    return opened;
  });
  const stop = () => connection.close().finally(server.stop);
  return { address, client: new Client({ connection, identity: 'client' }), stop };
}

/** The configuration with which the server hands out tasks soonest. */
export const BRISK = {
  'history.transferProcessorMaxPollRPS': 1000,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

/** The configuration with which the server asks a workflow to continue as new after so many events. */
export const continueAfter = (events) => ({ 'limit.historyCount.suggestContinueAsNew': events });

/** PostgreSQL in a new folder, with a pool. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-postgres-'));
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, stdio: 'ignore' };
  const initdb = ['-D', folder, '-U', 'test', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(join(postgresFolder, 'initdb'), initdb, options);
  const port = String(await freePort());
  const server = launch(
    join(postgresFolder, 'postgres'),
    ['-D', folder, '-h', '127.0.0.1', '-p', port, '-k', ''],
    options,
  );
  const url = `postgres://test@127.0.0.1:${port}/postgres`;
  const pool = new pg.Pool({ connectionString: url });
  await whenUp(server, () => pool.query('SELECT 1'));
  // The pool's connections close a moment after `end` resolves, and the server may be first.
  pool.on('error', () => {});
  async function stop() {
    await pool.end();
    await server.stop('SIGINT');
    rmSync(folder, { recursive: true, force: true });
  }
  return { url, pool, stop };
}

/** Every history of a workflow, oldest first: it has a new one each time it continues as new. */
export async function historiesOf(client, id) {
  const histories = [];
  let runId;
  do {
    histories.unshift(await client.workflow.getHandle(id, runId).fetchHistory());
    runId = histories[0].events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  } while (runId);
  return histories;
}
