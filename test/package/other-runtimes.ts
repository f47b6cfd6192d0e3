// Bun and workerd, from their makers' npm packages.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, dirname } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { ownEnv } from './support.js';

export const BUN = 'bun@1.5.0';
export const WRANGLER = 'wrangler@4.173.1';

/** Keeps every tool from reporting its use, or fetching anything but packages. */
export const OFFLINE = {
  CI: '1',
  DO_NOT_TRACK: '1',
  NO_COLOR: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  CREATE_CLOUDFLARE_TELEMETRY_DISABLED: '1',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
};

/** A Node that is new enough for Wrangler, if there is one. */
export const newNode =
  Number.parseInt(process.versions.node, 10) >= 24 ? process.execPath : process.env.ONRECORD_TEST_NODE24;

/** The environment in which a command runs on that Node. */
export const onNewNode = { ...OFFLINE, PATH: [dirname(newNode ?? process.execPath), process.env.PATH].join(delimiter) };

/** Runs `wrangler dev` until the test ends, and gives its URL. Rejects with its output if the Worker does not start. */
export async function wranglerDev(project: string, ...args: string[]): Promise<string> {
  const loopback = ['--local', '--ip', '127.0.0.1', '--port', '0', '--inspector-port', '0'];
  const child = spawn(newNode, ['node_modules/wrangler/wrangler-dist/cli.js', 'dev', ...loopback, ...args], {
    cwd: project,
    env: { ...ownEnv, ...onNewNode },
  });
  const closed = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (printed += stripVTControlCharacters(String(text))));
  await vi.waitFor(() => expect(printed).toMatch(/Ready on http\S+\s|\[ERROR\].*\n/), { timeout: 180_000 });
  const url = /Ready on (http\S+)/.exec(printed)?.[1];
  if (!url) throw new Error(printed);
  return url;
}
