/** Real responses and errors of HTTP clients, from a server on loopback that is sent a token. */
import { once } from 'node:events';
import { createServer, get, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import axios, { type AxiosError } from 'axios';

export const TOKEN = 'tok_4f9c1e77ab20';

/** Each is made once. The server has closed when this resolves. */
export async function httpResults() {
  const server = createServer(({ url = '', headers }, response) => {
    const echo = url.startsWith('/echo');
    response.writeHead(url.startsWith('/order') ? 200 : 401, {
      'content-type': 'application/json',
      'set-cookie': `session=${TOKEN}`,
    });
    response.end(JSON.stringify(echo ? { rejected: headers.authorization } : { id: 7 }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const url = `${base}/order?key=${TOKEN}`;
  const headers = { authorization: `Bearer ${TOKEN}` };
  const client = axios.create({ headers, proxy: false });
  const failing = (path: string, adapter: string): Promise<AxiosError> =>
    client.get(`${base}${path}?key=${TOKEN}`, { adapter }).catch((error) => error);
  const results = {
    axios: await client.get(url),
    // This one has no cycle, so a host's own `JSON.stringify` gets through it.
    axiosOverFetch: await client.get(url, { adapter: 'fetch' }),
    error: await failing('/locked', 'http'),
    errorOverFetch: await failing('/locked', 'fetch'),
    echo: await failing('/echo', 'http'),
    fetched: await fetch(url, { headers }),
    request: new Request(url, { headers }),
    incoming: await new Promise<IncomingMessage>((resolve) => get(url, { headers }, resolve)),
  };
  server.close();
  server.closeAllConnections();
  return results;
}
