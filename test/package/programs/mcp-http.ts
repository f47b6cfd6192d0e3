import { connectMcp, serveHttp } from 'onrecord/mcp';
import { tools } from './clerk.js';
import { refundThrough } from './mcp-use.js';

export async function work() {
  const server = await serveHttp({ name: 'orders', tools, port: 0 });
  try {
    return await refundThrough(await connectMcp({ url: server.url }));
  } finally {
    await server.close();
  }
}
