import { connectMcp } from 'onrecord/mcp';
import { refundThrough } from './mcp-use.js';

export const work = async (server: { command: string; args: string[] }) => refundThrough(await connectMcp(server));
