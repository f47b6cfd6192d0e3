import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fixture, referenceServer, scratchFolder, serveOverHttp } from './processes.js';

const node = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : process.env.ONRECORD_TEST_NODE24;
// The last two want streams that can be resumed, and `$defs` listed as written, where we inline them.
const NOT_OFFERED =
  /^(resources|prompts|completion|elicitation)-|logging|sampling|elicitation$|sse-polling|json-schema/;

test.skipIf(!node)(
  'the official suite passes for each feature that the server offers (needs Node 22, or ONRECORD_TEST_NODE24)',
  async () => {
    const { url } = await serveOverHttp(fixture('conformance-tools.mjs'));
    const folder = scratchFolder();
    const args = [referenceServer('conformance'), 'server', '--url', url, '--suite', 'all', '--output-dir', folder];
    const suite = spawn(node as string, args, { stdio: 'ignore' });
    onTestFinished(() => void suite.kill());
    await once(suite, 'close');

    const scenarios = readdirSync(folder).map((entry) => ({
      name: entry.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''),
      checks: JSON.parse(readFileSync(join(folder, entry, 'checks.json'), 'utf8')),
    }));
    const offered = scenarios.filter(({ name }) => !NOT_OFFERED.test(name));
    for (const { name, checks } of offered) {
      const notable = checks.filter(({ status }) => status !== 'INFO');
      expect(notable.length, name).toBeGreaterThan(0);
      for (const check of notable) expect(check, name).toMatchObject({ status: 'SUCCESS' });
    }
    // The figures in docs/mcp.md.
    expect([offered.length, scenarios.length]).toEqual([12, 32]);
  },
);
