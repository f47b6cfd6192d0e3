import type { Tool as ListedTool } from '@modelcontextprotocol/server';
import { metadataFrom } from '../../../diagnostics/record/metadata.js';
import type { OfferedTool } from '../../../diagnostics/record/run-log.js';
import { requireChecks, requireToolNames, withChecks } from '../../../tools/named-checks.js';
import { type AnyTool, offeredAs, specOf, type ToolSpec, toolsByName } from '../../../tools/spec.js';
import { requireCount, requirePositive } from '../../../values/check-options.js';
import type { ServeOptions } from './options.js';
import { OutputSchema } from './output-schema.js';

/** What all of a server's clients share. */
export interface Service {
  readonly options: ServeOptions;
  readonly specs: ReadonlyMap<string, ToolSpec>;
  readonly offered: ReadonlyMap<string, OfferedTool>;
  readonly listing: ListedTool[];
  /** The output schemas, by the name of their tool. */
  readonly outputs: ReadonlyMap<string, OutputSchema>;
  /** The characters of the calls that wait for their turn. */
  readonly waiting: { size: number };
}

function listed(tool: AnyTool): ListedTool {
  const { idempotent, readOnly } = specOf(tool);
  // A hint is about every call of the tool, which a function can't promise.
  const annotations = { ...(readOnly === true && { readOnlyHint: true }), ...(idempotent && { idempotentHint: true }) };
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: tool.inputSchema as ListedTool['inputSchema'],
    ...(tool.outputSchema && { outputSchema: tool.outputSchema as ListedTool['outputSchema'] }),
    ...(Object.keys(annotations).length > 0 && { annotations }),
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
  const { checks = {} } = options;
  const tools = [...toolsByName(options.tools).values()];
  requireChecks(checks);
  const specs = new Map(tools.map((tool) => [tool.name, withChecks(specOf(tool), tool.name, checks)]));
  requireToolNames('checks', checks, [...specs.keys()], false);
  const offered = new Map([...specs].map(([name, spec]) => [name, offeredAs(spec)]));
  return {
    options: { ...options, metadata: metadataFrom(options.metadata) },
    specs,
    offered,
    listing: tools.map(listed),
    outputs: new Map(
      tools.flatMap(({ name, outputSchema }) => (outputSchema ? [[name, new OutputSchema(name, outputSchema)]] : [])),
    ),
    waiting: { size: 0 },
  };
}
