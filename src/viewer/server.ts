import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { StoreError } from '../store/store-error.js';
import { messageOf } from '../values/errors.js';
import { type Api, api } from './api.js';
import { NotFound, type Reader } from './reader.js';

/** A viewer that is listening. */
export interface Viewer {
  readonly url: string;
  close(): Promise<void>;
}

type Reply = readonly [status: number, headers: OutgoingHttpHeaders, body?: string | Buffer];

const ASSETS: Readonly<Record<string, readonly [file: string, type: string]>> = {
  '/': ['index.html', 'text/html'],
  '/page.js': ['page.js', 'text/javascript'],
  '/page.css': ['page.css', 'text/css'],
  '/icon.svg': ['icon.svg', 'image/svg+xml'],
};

const HEADERS: OutgoingHttpHeaders = {
  // Trusted Types with no policy: the browser itself refuses to parse any string as HTML.
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

// Other host names are refused, to stop DNS rebinding by a web site. Any port is accepted, so that tunnels work.
const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/i;

function json(status: number, body: unknown, headers?: OutgoingHttpHeaders): Reply {
  return [status, { 'content-type': 'application/json', ...headers }, JSON.stringify(body)];
}

function failure(error: unknown, { path }: Reader): Reply {
  const code = error instanceof StoreError ? error.code : undefined;
  const status = error instanceof NotFound || code === 'missing' ? 404 : error instanceof TypeError ? 400 : 500;
  return json(status, { message: messageOf(error), code, path });
}

function answer(request: IncomingMessage, reader: Reader, assets: ReadonlyMap<string, Reply>): Reply {
  const { headers, method } = request;
  if (!LOOPBACK_HOST.test(headers.host ?? ''))
    return json(403, { message: 'Open the viewer at localhost or 127.0.0.1.' });
  if (method !== 'GET' && method !== 'HEAD')
    return json(405, { message: 'The viewer is read-only. Use GET or HEAD.' }, { allow: 'GET, HEAD' });
  const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
  const name = pathname.startsWith('/api/') ? pathname.slice('/api/'.length) : '';
  if (!Object.hasOwn(api, name)) return assets.get(pathname) ?? json(404, { message: 'There is nothing here.' });
  if (!['same-origin', 'none', undefined].includes(headers['sec-fetch-site'] as string | undefined))
    return json(403, { message: "Only the viewer's own page can request this data." });
  const etag = `"${reader.version()}"`;
  if (headers['if-none-match'] === etag) return [304, { etag }];
  return json(200, api[name as keyof Api](reader, Object.fromEntries(searchParams)), { etag });
}

/** Serves the page and a store's runs, on loopback only. Port 0 takes any that is free. */
export async function startViewer(reader: Reader, port: number): Promise<Viewer> {
  const assets = new Map<string, Reply>();
  for (const [path, [file, type]] of Object.entries(ASSETS)) {
    const body = readFileSync(new URL(`./assets/${file}`, import.meta.url));
    assets.set(path, [200, { 'content-type': `${type}; charset=utf-8` }, body]);
  }
  const server = createServer((request, response) => {
    let reply: Reply;
    try {
      reply = answer(request, reader, assets);
    } catch (error) {
      reply = failure(error, reader);
    }
    const [status, headers, body] = reply;
    response.writeHead(status, { ...HEADERS, ...headers }).end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
