import { createHttpHandler } from 'onrecord/mcp';
import { ARGS, tools } from './clerk.js';

export async function work() {
  const handler = await createHttpHandler({ name: 'orders', tools });
  const headers = new Headers({
    host: 'localhost',
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  });
  let id = 0;
  async function send(method: string, params: string) {
    const body = `{"jsonrpc":"2.0","id":${++id},"method":"${method}","params":${params}}`;
    const response = await handler.fetch(new Request('http://localhost/mcp', { method: 'POST', headers, body }));
    if (!headers.has('mcp-session-id')) headers.set('mcp-session-id', response.headers.get('mcp-session-id'));
    return JSON.parse(/\{.*\}/.exec(await response.text())[0]).result;
  }

  const clientInfo = { name: 'test', version: '1' };
  await send('initialize', JSON.stringify({ protocolVersion: '2025-06-18', capabilities: {}, clientInfo }));
  await send('tools/call', `{"name":"findOrder","arguments":${ARGS}}`);
  const { content } = await send('tools/call', `{"name":"refund","arguments":${ARGS}}`);
  await handler.close();
  return content[0].text;
}
