import { ARGS } from './clerk.js';

/** Opens a session with plain requests, looks the order up, and gives the result of refunding it. */
export async function refundAt(url: string, fetch: (request: Request) => Promise<Response>) {
  const headers = new Headers({
    host: new URL(url).host,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  });
  let id = 0;
  async function send(method: string, params: string) {
    const body = `{"jsonrpc":"2.0","id":${++id},"method":"${method}","params":${params}}`;
    headers.set('content-length', String(body.length));
    const response = await fetch(new Request(url, { method: 'POST', headers, body }));
    if (!headers.has('mcp-session-id')) headers.set('mcp-session-id', response.headers.get('mcp-session-id'));
    const { result, error } = JSON.parse(/\{.*\}/.exec(await response.text())[0]);
    if (error) throw new Error(error.message);
    return result;
  }

  const clientInfo = { name: 'test', version: '1' };
  await send('initialize', JSON.stringify({ protocolVersion: '2025-06-18', capabilities: {}, clientInfo }));
  await send('tools/call', `{"name":"findOrder","arguments":${ARGS}}`);
  return (await send('tools/call', `{"name":"refund","arguments":${ARGS}}`)).content[0].text;
}
