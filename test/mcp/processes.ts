import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type ClientOptions, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished, vi } from 'vitest';

export const root = join(import.meta.dirname, '../..');
export const cli = join(root, 'dist/cli/main.js');
export const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name);
export const referenceServer = (name: string) =>
  join(root, 'node_modules/@modelcontextprotocol', name, 'dist/index.js');

export const MIB = 1024 * 1024;
/** JSON that parses, and is too deep for `JSON.stringify`. */
export const DEEP = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;

/** Waits for an assertion to hold, for as long as a loaded machine may need. */
export const eventually = <T>(assertion: () => T | Promise<T>) =>
  vi.waitFor(assertion, { timeout: 30_000, interval: 10 });

export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'onrecord-mcp-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function parsedIfJson(line: string) {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

/** Starts Node, to be spoken to line by line. */
export function startNode(args: string[], options: { env?: Record<string, string>; cwd?: string } = {}) {
  const child = spawn(process.execPath, args, { cwd: options.cwd, env: { ...process.env, ...options.env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output: Buffer[] = [];
  let stderr = '';
  child.stdin.on('error', () => {});
  child.stdout.on('data', (chunk) => output.push(chunk));
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const nextLine = async (): Promise<string> => (await lines.next()).value;
  return {
    child,
    nextLine,
    stdout: () => Buffer.concat(output),
    /** The whole lines so far that are JSON, parsed. */
    messages: () => Buffer.concat(output).toString().split('\n').slice(0, -1).flatMap(parsedIfJson),
    /** Writes up to `count` lines, and gives how many were taken before one was left unread. */
    async writeUntilBlocked(line: (index: number) => string, count: number): Promise<number> {
      for (let index = 0; index < count; index++) {
        const taken = new Promise((resolve) => child.stdin.write(line(index), () => resolve(true)));
        if (!(await Promise.race([taken, sleep(1000)]))) return index;
      }
      return count;
    },
    stderr: () => stderr,
    ended: once(child, 'close').then(([code, signal]) => ({ code, signal })),
    /** Sends a line, and parses the next one that comes back. */
    async ask(line: string) {
      child.stdin.write(`${line}\n`);
      return JSON.parse(await nextLine());
    },
  };
}

/** A call as text, since a JavaScript value could not hold every number. */
export const callText = (name: string, args = '{}', id: number | string = 1) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`;

export const initializeText = JSON.stringify({
  jsonrpc: '2.0',
  id: 0,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
});

async function connected(transport: StdioClientTransport | StreamableHTTPClientTransport, options?: ClientOptions) {
  const client = new Client({ name: 'test', version: '1' }, options);
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

/** The official client, on a Node program that it starts. */
export async function stdioClient(args: string[], options?: ClientOptions, env?: Record<string, string>) {
  const transport = new StdioClientTransport({ command: process.execPath, args, env, stderr: 'pipe' });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr += chunk;
  });
  return { client: await connected(transport, options), stderr: () => stderr };
}

/** The official client, over HTTP. */
export function httpClient(url: string, options?: ClientOptions, headers?: Record<string, string>) {
  return connected(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }), options);
}

/** Runs `onrecord serve --http` on a free port. */
export async function serveOverHttp(module: string, ...flags: string[]) {
  const server = startNode([cli, 'serve', module, '--http', '--port', '0', ...flags]);
  const url = await eventually(() => (/http:\S+\/mcp/.exec(server.stderr()) as RegExpExecArray)[0]);
  return { ...server, url };
}

/** Calls a tool, and gives the text that a model would read. */
export async function told(client: Client, name: string, args: Record<string, unknown> = {}): Promise<string> {
  const { content } = await client.callTool({ name, arguments: args });
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

export const NEWEST: ClientOptions = { versionNegotiation: { mode: { pin: '2026-07-28' } } };
