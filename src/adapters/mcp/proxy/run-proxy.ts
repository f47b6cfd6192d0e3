import type { Readable } from 'node:stream';
import { LineSplitter, MAX_MESSAGE_BYTES } from '../wire/lines.js';
import { endsLine } from '../wire/outline.js';
import { type Exit, ServerProcess } from '../wire/server-process.js';
import { Relay } from './relay.js';
import type { GuardOptions } from './source-guard.js';

const SIGNALS: readonly NodeJS.Signals[] =
  process.platform === 'win32' ? ['SIGINT', 'SIGTERM'] : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'];

const MAX_WAITING_BYTES = 2 * MAX_MESSAGE_BYTES;
const QUIET_MS = 50;
const LAST_REQUESTS_MS = 5000;

/** Waits for the requests that the client is still writing, whose ids may come last, so that they get an answer too. */
async function lastRequests(input: Readable, isMidLine: () => boolean): Promise<void> {
  const deadline = performance.now() + LAST_REQUESTS_MS;
  let isQuiet = false;
  input.on('data', () => {
    isQuiet = false;
  });
  while (input.readable && (!isQuiet || isMidLine()) && performance.now() < deadline) {
    isQuiet = true;
    // On a busy machine the timer can be due before any input has been looked for.
    await new Promise((resolve) => setTimeout(() => setImmediate(resolve), QUIET_MS));
  }
}

/** Starts a server and stands between it and this process's stdin and stdout. Resolves when it has ended. */
export async function runProxy(
  command: string,
  args: readonly string[],
  log: (text: string) => void,
  guarding?: GuardOptions,
): Promise<Exit> {
  const { stdin, stdout } = process;
  const passOn = (signal: NodeJS.Signals): void => server.kill(signal);
  for (const signal of SIGNALS) process.on(signal, passOn);
  const server = new ServerProcess(command, args, { stderr: 'inherit' });
  // Each side is read only as fast as the other takes it.
  const regulate = (): void => {
    const serverIsBehind = server.stdin.writableNeedDrain && !server.exited;
    const waiting = relay.heldBytes + (stdout.writable ? stdout.writableLength : 0);
    if (serverIsBehind || waiting > MAX_WAITING_BYTES) stdin.pause();
    else stdin.resume();
  };
  const relay = new Relay(
    {
      log,
      toServer: (bytes) => void server.stdin.write(bytes),
      serverIsReading: () => server.stdin.writable,
      // What a dead server left is no more than its pipe holds.
      toClient: (bytes) => void (stdout.write(bytes) || !stdout.writable || server.exited || server.stdout.pause()),
      released: regulate,
    },
    guarding,
  );
  server.stdin.on('drain', regulate).on('close', regulate);
  stdout.on('drain', () => {
    server.stdout.resume();
    regulate();
  });

  const fromClient = new LineSplitter(relay.fromClient);
  const fromServer = new LineSplitter(relay.fromServer);
  let clientIsMidLine = false;
  stdin.on('data', (chunk: Buffer) => {
    clientIsMidLine = !endsLine(chunk);
    fromClient.push(chunk);
    regulate();
  });
  server.stdout.on('data', (chunk: Buffer) => {
    fromServer.push(chunk);
    regulate();
  });
  stdin.once('end', () => {
    fromClient.flush();
    void relay.clientEnded().then(() => server.stdin.end());
  });
  for (const stream of [stdin, stdout]) {
    stream.on('error', () => {
      server.stdout.resume();
      void server.stop();
    });
  }

  const exit = await server.ended;
  fromServer.flush();
  relay.serverEnded(`The MCP server ${exit.description}${exit.error ? '' : ' before it answered'}.`, !exit.error);
  regulate();
  await lastRequests(stdin, () => clientIsMidLine);
  stdin.destroy();
  await new Promise((resolve) => stdout.write('', resolve));
  for (const signal of SIGNALS) process.off(signal, passOn);
  return exit;
}
