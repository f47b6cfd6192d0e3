import type { McpConnection } from 'onrecord/mcp';
import { clerk, PROMPT } from './clerk.js';

/** Runs the clerk with a server's tools, and gives the last result. */
export async function refundThrough(connection: McpConnection) {
  try {
    const { diagnostics } = await clerk({ tools: connection.tools }).run(PROMPT);
    return diagnostics.toolCalls.at(-1)?.resultText;
  } finally {
    await connection.close();
  }
}
