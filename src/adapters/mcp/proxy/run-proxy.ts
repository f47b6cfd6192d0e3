import { LineSplitter } from '../wire/lines.js';
import { type Exit, ServerProcess } from '../wire/server-process.js';
import { Relay } from './relay.js';
import type { GuardOptions } from './source-guard.js';

const SIGNALS: readonly NodeJS.Signals[] =
  process.platform === 'win32' ? ['SIGINT', 'SIGTERM'] : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2'];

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
  const relay = new Relay(
    {
      log,
      // Each side is read only as fast as the other takes it. What a dead server left is no more than its pipe holds.
      toServer: (bytes) => void (server.stdin.write(bytes) || !server.stdin.writable || stdin.pause()),
      toClient: (bytes) => void (stdout.write(bytes) || !stdout.writable || server.exited || server.stdout.pause()),
    },
    guarding,
  );
  server.stdin.on('drain', () => stdin.resume());
  stdout.on('drain', () => server.stdout.resume());

  const fromClient = new LineSplitter(relay.fromClient);
  const fromServer = new LineSplitter(relay.fromServer);
  stdin.on('data', (chunk: Buffer) => fromClient.push(chunk));
  server.stdout.on('data', (chunk: Buffer) => fromServer.push(chunk));
  stdin.once('end', () => {
    fromClient.flush();
    void relay.flushed().then(() => server.stdin.end());
  });
  for (const stream of [stdin, stdout]) {
    stream.on('error', () => {
      server.stdout.resume();
      void server.stop();
    });
  }

  const exit = await server.ended;
  fromServer.flush();
  stdin.destroy();
  relay.failUnanswered(`The MCP server ${exit.description}${exit.error ? '' : ' before it answered'}.`, !exit.error);
  await new Promise((resolve) => stdout.write('', resolve));
  for (const signal of SIGNALS) process.off(signal, passOn);
  return exit;
}
