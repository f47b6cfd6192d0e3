// What the tests of all the starters share.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, inject } from 'vitest';
import { OFFLINE } from '../package/other-runtimes.js';
import { block } from '../package/runtimes-page.js';
import { shell } from '../package/support.js';

export const JEST = 'jest@30.5.2';

/** What `runDesk()` returns, according to docs/runtimes.md. */
export const EXPECTED = block('refund: Look').trim();

/** A test file that runs the desk twice at once. Were the async context shared, one would see the other's lookup. */
export const deskTest = (runner: string, desk = './desk') => `import { expect, test } from '${runner}';
import { runDesk } from '${desk}';

test('the desk', async () => {
  const first = runDesk();
  await new Promise((resolve) => setTimeout(resolve, 15));
  expect(await Promise.all([first, runDesk()])).toEqual(${JSON.stringify([EXPECTED, EXPECTED])});
});
`;

/** An empty folder named `app`, for a starter to fill. It is removed when the tests around it end. */
export function emptyProject(extraEnv = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'onrecord-'));
  const root = join(scratch, 'app');
  mkdirSync(root);
  afterAll(() => rmSync(scratch, { recursive: true }));
  // A starter must not pick up the answers that someone gave it before.
  const env = { ...OFFLINE, XDG_CONFIG_HOME: join(scratch, 'config'), npm_config_audit: 'false', ...extraEnv };

  async function run(command: string, cwd = root) {
    const { stdout, stderr } = await shell(command, cwd, env);
    return stdout + stderr;
  }
  const read = (file: string) => readFileSync(join(root, file), 'utf8');
  function write(file: string, text: string) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }

  /** Installs the tarball, adds the page's two files to `folder`, and generates. `extension` is the one to expect. */
  async function addDesk(folder: string, extension: string, [add, exec] = ['npm install', 'npx --no']) {
    await run(`${add} "${inject('tarball')}"`);
    write(`${folder}/orders.ts`, block('// orders.ts'));
    write(`${folder}/desk.ts`, block('// desk.ts').replace("'./orders.gen.js'", "'./orders.gen'"));
    expect(await run(`${exec} onrecord generate`)).toContain('2 tools in 1 file.');
    expect(read(`${folder}/orders.gen.ts`)).toContain(`from './orders${extension}';`);
  }

  /** Gives package.json the `test` script that the page shows for Jest. */
  function useJestScript() {
    const manifest = JSON.parse(read('package.json'));
    const { scripts } = JSON.parse(block('{\n  "scripts"'));
    write('package.json', JSON.stringify({ ...manifest, scripts: { ...manifest.scripts, ...scripts } }));
  }

  return { scratch, root, env, run, read, write, addDesk, useJestScript };
}
