import { serveHttp } from 'onrecord/mcp';
import { tools } from './clerk.js';
import { refundAt } from './mcp-requests.js';

/** In workerd a port is not a socket, only a key under which a Worker hands requests to its server. */
async function fetchFor(url: string) {
  if (globalThis.navigator?.userAgent !== 'Cloudflare-Workers') return fetch;
  const { handleAsNodeRequest } = await import('cloudflare:node');
  return (request: Request) => handleAsNodeRequest(Number(new URL(url).port), request);
}

export async function work() {
  const server = await serveHttp({ name: 'orders', tools, port: 0 });
  return refundAt(server.url, await fetchFor(server.url)).finally(() => server.close());
}
