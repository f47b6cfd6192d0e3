import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

/** The built command line, which serves the built page. */
export const cli = join(import.meta.dirname, '..', '..', 'dist', 'cli', 'main.js');

const USUAL_PLACES = [
  '/usr/bin/chromium',
  '/usr/bin/google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/** The browser to drive. Undefined where there is none. */
export const browserPath = process.env.CHROMIUM_PATH ?? USUAL_PLACES.find((path) => existsSync(path));

/** Starts that browser, headless. It can reach loopback and nothing else. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: browserPath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** Runs `onrecord view` on a free port, and resolves with the link that it prints. */
export async function startView(store: string, ...args: string[]): Promise<{ url: string; stop(): void }> {
  const child = spawn(process.execPath, [cli, 'view', '--store', store, '--port', '0', ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const printed = await new Promise((resolve) => child.stdout.once('data', resolve).once('end', resolve));
  const url = /http:\S+/.exec(String(printed))?.[0];
  if (!url) throw new Error('onrecord view printed no link.');
  return { url, stop: () => void child.kill() };
}
