// The SDK makes a function tool of each MCP tool, and leaves the server's annotations off it.
import type { Agent, MCPServer, Tool } from '@openai/agents';
import { hintedReads } from '../host/tool-settings.js';
import { replace } from './agents-run.js';

type Listed = Awaited<ReturnType<MCPServer['listTools']>>;

/** The latest listing of each server that is watched. */
const listings = new WeakMap<MCPServer, Listed | undefined>();

/** Keeps each listing of a server's tools. */
export function watchListings(server: MCPServer): void {
  if (listings.has(server)) return;
  const { listTools } = server;
  listings.set(server, undefined);
  replace(server, 'listTools', async (...given) => {
    const listed = await listTools.apply(server, given);
    listings.set(server, listed);
    return listed;
  });
}

/** Notes which of the tools that an agent has from its MCP servers are marked `readOnlyHint`. */
export async function noteReadHints(agent: Pick<Agent, 'mcpServers' | 'tools'>, tools: readonly Tool[]): Promise<void> {
  const listed: Listed = [];
  for (const server of agent.mcpServers) {
    // The SDK may have a listing from before the server was watched. If there is none to be had, every tool is a write.
    listed.push(...(listings.get(server) ?? (await server.listTools().catch(() => []))));
  }
  const isRead = (tool: object): boolean => Object(Reflect.get(tool, 'annotations')).readOnlyHint === true;
  for (const tool of tools) {
    const named = agent.tools.includes(tool) ? [] : listed.filter(({ name }) => name === tool.name);
    if (named.length > 0 && named.every(isRead)) hintedReads.add(tool);
  }
}
