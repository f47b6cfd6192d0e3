import { connectMcp } from 'onrecord/mcp';
import type { Setting } from './clerk.js';
import { refundThrough } from './mcp-use.js';

export async function work({ mcpUrl }: Setting) {
  return refundThrough(await connectMcp({ url: mcpUrl }));
}
