import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { type IncomingMessage, request } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { piecesOf } from '../../src/viewer/sent-text.js';
import { viewOf } from '../../src/viewer/value-view.js';
import { durationText, percentText } from '../../src/viewer/wording.js';
import { typedValues } from '../store/fixtures/typed-values.js';
import { recording, runReturning } from '../store/support.js';
import { startView } from './support.js';

async function serve(store: string) {
  const view = await startView(store);
  onTestFinished(view.stop);
  const ask = async (path: string, headers = {}, method = 'GET') => {
    const sent = request(view.url, { path, headers, method }).end();
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { url: view.url, ask, json: async (path: string) => JSON.parse((await ask(path)).body) };
}

describe('the server', () => {
  it('answers its own page on loopback, and nobody else', async () => {
    const { url, ask } = await serve(recording().path);
    const status = async (...args: Parameters<typeof ask>) => (await ask(...args)).status;
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    for (const host of ['localhost:9000', '127.0.0.1', '[::1]:1'])
      expect(await status('/api/runs', { host })).toBe(200);
    for (const host of ['example.test', 'localhost.example.test', '127.0.0.1.example.test:80'])
      expect([await status('/', { host }), await status('/api/runs', { host })]).toEqual([403, 403]);
    for (const site of ['cross-site', 'same-site'])
      expect(await status('/api/runs', { 'sec-fetch-site': site })).toBe(403);
    expect(await status('/api/runs', {}, 'POST')).toBe(405);
    for (const path of ['/../server.js', '/%2e%2e/server.js', '/api/constructor']) expect(await status(path)).toBe(404);
    expect((await ask('/')).headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  });

  it('says what is wrong with a request', async () => {
    const store = recording();
    const { runId } = await runReturning(1);
    const { ask } = await serve(store.path);
    expect(await ask('/api/runs?status=fine')).toMatchObject({ status: 400, body: expect.stringMatching(/one of/) });
    for (const path of ['outline', 'runs?stauts=failed', 'runs?sort=x', 'calls?outcome=x', 'tools?approval=waiting'])
      expect(await ask(`/api/${path}`)).toMatchObject({ status: 400 });
    expect(await ask(`/api/details?run=${runId}&step=9`)).toMatchObject({
      status: 404,
      body: expect.stringMatching(/no step 9/),
    });
  });

  it('answers "not modified" until something is written, follows a new file, and changes none', async () => {
    const first = recording();
    const { ask, json } = await serve(first.path);
    const unchanged = { 'if-none-match': (await ask('/api/runs')).headers.etag };
    expect((await ask('/api/runs', unchanged)).status).toBe(304);
    await runReturning(1, 'old');
    expect((await ask('/api/runs', unchanged)).status).toBe(200);

    first.close();
    rmSync(dirname(first.path), { recursive: true });
    const second = recording({ path: first.path });
    await runReturning(1, 'new');
    second.close();
    const bytes = readFileSync(first.path);
    expect(await json('/api/runs')).toMatchObject({ items: [{ agentName: 'new' }] });
    expect(readFileSync(first.path).equals(bytes)).toBe(true);
  });
});

describe('what is shown', () => {
  it.each(['', '{"a":[1,{"b c":"x"}],"d":"cut', "```json\n{'a': True}\n```", '}]"\\', '{"🙂":\ud800}'])(
    'keeps every character of %j',
    (sent) => expect(piecesOf(sent).reduce((all, piece) => all + piece.text, '')).toBe(sent),
  );

  it('gives each value in the text the path that a coercion would', () => {
    const values = piecesOf('{"a":[1,{"b c":"x,"}],"d":true}').filter(
      ({ kind }) => kind === 'string' || kind === 'literal',
    );
    expect(values.map(({ path }) => path)).toEqual(['a[0]', 'a[1]["b c"]', 'd']);
  });

  it('names the type of each typed value, and says what it leaves out', () => {
    const fields = Object.fromEntries(viewOf(typedValues()).children?.map((child) => [child.key, child]) ?? []);
    expect(fields).toMatchObject({
      bigint: { type: 'bigint', text: '123456789012345678901234567890' },
      decimal: { type: 'Decimal', text: '12345678901234567890.123456789' },
      duration: { type: 'Duration', text: 'P1M2DT3H' },
      buffer: { text: '00 ff (2 bytes)' },
      error: { type: 'RangeError' },
      cycle: { children: [{ key: 'name' }, { type: 'circular' }] },
    });
    expect(viewOf(Array(600).fill(0))).toMatchObject({ text: '600', omitted: 100 });
  });

  it('rounds figures without misleading', () => {
    const durations = [0.04, 999.6, 59_990, 3_599_900].map(durationText);
    expect(durations).toEqual(['0 ms', '1 s', '1 min 0 s', '1 h 0 min']);
    expect([percentText(1, 1000), percentText(999, 1000), percentText(0, 0)]).toEqual(['<1%', '>99%', '0%']);
  });
});
