import type { Tool as ListedTool } from '@modelcontextprotocol/server';
import { type AnyTool, specOf, type ToolSpec, toolsByName } from '../../../tools/spec.js';
import { requireCount, requirePositive } from '../../../values/check-options.js';
import type { ServeOptions } from './options.js';

/** What all of a server's clients share. */
export interface Service {
  readonly options: ServeOptions;
  readonly specs: ReadonlyMap<string, ToolSpec>;
  readonly listing: ListedTool[];
}

function listed(tool: AnyTool): ListedTool {
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: tool.inputSchema as ListedTool['inputSchema'],
    ...(tool.outputSchema && { outputSchema: tool.outputSchema as ListedTool['outputSchema'] }),
    ...(specOf(tool).idempotent && { annotations: { idempotentHint: true } }),
  };
}

/** Checks the options and prepares the tools. Throws for a mistake, naming the fix. */
export function serviceFor(options: ServeOptions): Service {
  if (typeof options?.name !== 'string' || typeof options.tools !== 'object' || options.tools === null) {
    throw new TypeError('An MCP server needs a name and tools: { name, tools }.');
  }
  requireCount('toolConcurrency', options.toolConcurrency, 1);
  requirePositive('toolTimeoutMs', options.toolTimeoutMs);
  requireCount('maxRecordCalls', options.maxRecordCalls, 1);
  requireCount('maxRecordSize', options.maxRecordSize, 1);
  if (![undefined, 'refuse', 'forget'].includes(options.whenRecordIsFull)) {
    throw new TypeError(`whenRecordIsFull must be "refuse" or "forget", not "${options.whenRecordIsFull}".`);
  }
  const tools = [...toolsByName(options.tools).values()];
  return { options, specs: new Map(tools.map((tool) => [tool.name, specOf(tool)])), listing: tools.map(listed) };
}
