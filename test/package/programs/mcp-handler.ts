import { createHttpHandler } from 'onrecord/mcp';
import { tools } from './clerk.js';
import { refundAt } from './mcp-requests.js';

export async function work() {
  const handler = await createHttpHandler({ name: 'orders', tools });
  return refundAt('http://localhost/mcp', (request) => handler.fetch(request)).finally(() => handler.close());
}
