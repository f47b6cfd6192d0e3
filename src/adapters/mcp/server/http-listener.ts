import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createRequest, sendResponse } from '@remix-run/node-fetch-server';
import { messageOf } from '../../../values/errors.js';
import { httpHandler } from './http-handler.js';
import type { HttpHandler, HttpServer, ServeHttpOptions } from './options.js';

const PATH = '/mcp';
/** How long a closing server waits for its clients to take their last answers. */
const LAST_ANSWERS_MS = 1000;

async function answer(
  handler: HttpHandler,
  base: string,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<void> {
  try {
    const { pathname, search } = new URL(incoming.url ?? '/', base);
    // createRequest takes only a path, and a client may send a whole URL. The Host header is the handler's to check.
    incoming.url = pathname + search;
    const response =
      pathname === PATH
        ? await handler.fetch(createRequest(incoming, outgoing, { host: new URL(base).host }))
        : new Response(`The MCP endpoint is ${PATH}.\n`, { status: 404 });
    // sendResponse misses a client that has left already, whose stream would then keep its session open.
    if (outgoing.destroyed) return await response.body?.cancel();
    // The rest of a body that was not read would block the connection's next request.
    if (!incoming.complete) outgoing.setHeader('connection', 'close');
    const sent = sendResponse(outgoing, response);
    // Node holds the headers back until the first chunk, which a stream of events may not have for minutes.
    if (outgoing.headersSent) outgoing.flushHeaders();
    await sent;
  } catch (cause) {
    if (outgoing.destroyed || outgoing.headersSent) return void outgoing.destroy();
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
      `To listen on "${host}", list the host names that clients will use, with allowedHosts or --allow-host. For example: --allow-host tools.example.com`,
    );
  }
  const name = isEverywhere ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  const handler = httpHandler({ ...options, allowedHosts: allowedHosts.concat(name) });
  let url = '';
  const responses = new Set<Promise<unknown>>();
  const server = createServer((incoming, outgoing) => {
    const sent: Promise<unknown> = new Promise((resolve) => outgoing.once('close', resolve)).then(() =>
      responses.delete(sent),
    );
    responses.add(sent);
    void answer(handler, url, incoming, outgoing);
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw cause;
    throw new Error(`Port ${port} is in use. Choose another with the port option or --port. Port 0 picks a free one.`, {
      cause,
    });
  }
  url = `http://${name}:${(server.address() as AddressInfo).port}${PATH}`;
  return {
    url,
    async close() {
      const stopped = new Promise((resolve) => server.close(resolve));
      await handler.close();
      await Promise.race([Promise.all(responses), sleep(LAST_ANSWERS_MS, undefined, { ref: false })]);
      server.closeAllConnections();
      await stopped;
    },
  };
}
