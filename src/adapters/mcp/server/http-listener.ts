import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../../values/errors.js';
import { httpHandler } from './http-handler.js';
import type { HttpHandler, HttpServer, ServeHttpOptions } from './options.js';

const PATH = '/mcp';

function webRequest(incoming: IncomingMessage, url: URL, signal: AbortSignal): Request {
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  const body = incoming.method === 'POST' ? (Readable.toWeb(incoming) as ReadableStream) : null;
  return new Request(url, { method: incoming.method, headers, body, duplex: 'half', signal });
}

async function answer(
  handler: HttpHandler,
  base: string,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  const gone = new AbortController();
  outgoing.once('close', () => outgoing.writableFinished || gone.abort());
  try {
    const url = new URL(incoming.url ?? '/', base);
    const response =
      url.pathname === PATH
        ? await handler.fetch(webRequest(incoming, url, gone.signal))
        : new Response(`The MCP endpoint is ${PATH}.\n`, { status: 404 });
    // The rest of a body that was turned away unread would block the connection's next request.
    if (!response.ok && !incoming.complete) outgoing.setHeader('connection', 'close');
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    if (response.body) await pipeline(Readable.fromWeb(response.body), outgoing);
    else outgoing.end();
  } catch (cause) {
    if (gone.signal.aborted || outgoing.headersSent) return void outgoing.destroy();
    process.emitWarning(`An MCP request failed: ${messageOf(cause)}`, 'OnrecordMcpWarning');
    outgoing.writeHead(500, { connection: 'close' }).end();
  }
}

/** Puts the endpoint on a port. */
export async function startHttp(options: ServeHttpOptions): Promise<HttpServer> {
  const { host = '127.0.0.1', port = 3000, allowedHosts = [] } = options;
  const isEverywhere = /^[0:.]*$/.test(host);
  if (isEverywhere && allowedHosts.length === 0) {
    throw new TypeError(
      `To listen on "${host}", say by which names clients reach this server: allowedHosts, or --allow-host.`,
    );
  }
  const name = isEverywhere ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  const handler = httpHandler({ ...options, allowedHosts: allowedHosts.concat(name) });
  let url = '';
  const server = createServer((incoming, outgoing) => void answer(handler, url, incoming, outgoing));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw cause;
    throw new Error(`Port ${port} is in use. Choose another, or 0 for any free one.`, { cause });
  }
  url = `http://${name}:${(server.address() as AddressInfo).port}${PATH}`;
  return {
    url,
    async close() {
      const stopped = new Promise((resolve) => server.close(resolve));
      await handler.close();
      server.closeAllConnections();
      await stopped;
    },
  };
}
