import { connectMcp, serveStdio } from 'onrecord/mcp';
import { tools } from './clerk.js';
import { refundThrough } from './mcp-use.js';

/** The program starts a second copy of itself, which is the server. */
export async function work({ isServer = false }) {
  if (isServer) {
    await (await serveStdio({ name: 'orders', tools })).closed;
    process.exit();
  }
  const args = [process.argv[1] ?? '', JSON.stringify({ isServer: true })];
  return refundThrough(await connectMcp({ command: process.execPath || 'node', args }));
}
