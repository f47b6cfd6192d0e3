import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** What becomes of the answer to a payment that has been made. */
const FATES: Record<string, (response: ServerResponse) => unknown> = {
  '/silent': () => {},
  '/closed': ({ socket }) => socket?.end(),
  '/reset': ({ socket }) => socket?.resetAndDestroy(),
  '/half': (response) => response.writeHead(200, { 'content-length': 99 }).write('{', () => response.socket?.end()),
  '/garbled': ({ socket }) => socket?.end('Not HTTP.\r\n\r\n'),
};

/** An HTTP server that takes each payment, and then meets the fate that the path names, or answers with that status. */
export async function paymentServer() {
  const payments: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    payments.push(url);
    if (FATES[url]) FATES[url](response);
    else response.writeHead(Number(url.slice(1))).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const close = () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${port}`, port, payments, close, server };
}
