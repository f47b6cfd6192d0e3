// A project with the tarball and the programs in programs/, and the servers that those talk to.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, inject } from 'vitest';
import { startModelServer } from '../support/model-server.js';
import { repository } from '../support/user-project.js';
import { postgresFolder, startPostgres, startTemporal, temporalCommand } from '../temporal/servers.mjs';
import { OFFLINE, wranglerDev } from './other-runtimes.js';
import { block } from './runtimes-page.js';
import { ownEnv, shell } from './support.js';

/** Packages that the programs import. They are linked from the repository, which saves a minute of installing. */
const LINKED = [
  '@ai-sdk',
  '@langchain',
  '@modelcontextprotocol',
  '@openai',
  '@opentelemetry',
  '@temporalio',
  'ai',
  'langchain',
  'openai',
  'pg',
];

const mainFor = (program: string) => `import { work } from './${program}.js';
work(JSON.parse(process.argv[2])).then(
  (result) => console.log('Result:', JSON.stringify(result)),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);`;

const workerFor = (program: string) => `import { work } from './${program}.js';
const failed = (error) => new Response(error.stack, { status: 500 });
export default { fetch: async (request) => work(await request.json()).then((result) => Response.json(result), failed) };`;

/** Sets the project up for the tests of a file, with `packages` installed too. The programs are in src, esm and cjs. */
export function programsProject(packages: string[]) {
  const root = mkdtempSync(join(tmpdir(), 'onrecord-'));
  const write = (file: string, text: string) => writeFileSync(join(root, file), text);
  const stops: (() => unknown)[] = [];
  const servers: Record<string, string> = {};
  const setting = () => JSON.stringify({ id: randomUUID(), ...servers });

  beforeAll(async () => {
    write('package.json', '{ "type": "module" }');
    await shell(`npm install --prefer-offline --no-audit "${inject('tarball')}" ${packages.join(' ')}`, root, OFFLINE);
    for (const name of LINKED) {
      const path = join(root, 'node_modules', name);
      rmSync(path, { recursive: true, force: true });
      symlinkSync(join(repository, 'node_modules', name), path);
    }

    const src = join(root, 'src');
    cpSync(join(import.meta.dirname, 'programs'), src, { recursive: true });
    for (const program of readdirSync(src).map((file) => file.replace('.ts', ''))) {
      write(`src/${program}.main.ts`, mainFor(program));
      write(`src/${program}.worker.ts`, workerFor(program));
    }
    write('src/orders.ts', block('// orders.ts'));
    await shell('npx --no onrecord generate', root);
    // Each file is compiled alone, so in cjs every import statement becomes a `require()`.
    const entryPoints = readdirSync(src).map((file) => join(src, file));
    for (const format of ['esm', 'cjs'] as const) await build({ entryPoints, format, outdir: join(root, format) });
    write('cjs/package.json', '{ "type": "commonjs" }');

    const { turnAfter, tools } = await import(join(root, 'esm/clerk.js'));
    const { serveHttp } = await import(join(root, 'node_modules/onrecord/dist/adapters/mcp/index.js'));
    const model = await startModelServer(({ toolResults }) => turnAfter(toolResults.length));
    const mcp = await serveHttp({ name: 'orders', tools, port: 0 });
    stops.push(model.close, () => mcp.close());
    Object.assign(servers, { modelUrl: model.url, mcpUrl: mcp.url });
    if (postgresFolder) {
      const { url, stop } = await startPostgres();
      stops.push(stop);
      servers.postgresUrl = url;
    }
    if (temporalCommand) {
      const { address, stop } = await startTemporal();
      stops.push(stop);
      servers.temporalAddress = address;
    }
  });

  afterAll(async () => {
    await Promise.all(stops.map((stop) => stop()));
    rmSync(root, { recursive: true });
  });

  const exec = (binary: string, args: string[], env = {}) =>
    promisify(execFile)(binary, args, { cwd: root, env: { ...ownEnv, ...OFFLINE, ...env }, timeout: 180_000 });

  return {
    root,
    write,
    exec,
    setting,

    /** Runs the `.main` file of a program, and gives its result. */
    async runScript(binary: string, file: string) {
      const { stdout } = await exec(binary, [file, setting()]);
      return JSON.parse(/^Result: (.*)/m.exec(stdout)[1]);
    },

    /** Runs a program in workerd, as Wrangler bundles it. The default date is the one that create-cloudflare writes. */
    async runWorker(program: string, config: object = { compatibility_date: '2026-10-06' }) {
      write('wrangler.json', JSON.stringify({ name: 'desk', main: `src/${program}.worker.ts`, ...config }));
      const url = await wranglerDev(root);
      const request = async () => {
        const response = await fetch(url, { method: 'POST', body: setting() });
        if (!response.ok) throw new Error(await response.text());
        return response.json();
      };
      // workerd forbids a request to use the sockets, timers and streams of an earlier one.
      const first = await request();
      expect(await request()).toEqual(first);
      return first;
    },
  };
}
