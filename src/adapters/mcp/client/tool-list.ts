import type { JSONRPCMessage, Tool as ListedTool, Transport } from '@modelcontextprotocol/client';
import { isDataObject } from '../../../arguments/json/exact-json.js';
import { readListedSchema } from '../listed-schema.js';

/** Tells the developer of a fault in a server, which only its makers can fix. */
export function warn(message: string): void {
  process.emitWarning(message, 'OnrecordMcpWarning');
}

/** What we use of a listed tool, in a form that the SDK accepts. Nothing, and a warning, if it can't be used. */
function usable(tool: unknown): ListedTool[] {
  if (!isDataObject(tool) || typeof tool.name !== 'string' || tool.name === '') {
    warn('An MCP tool is skipped. It has no name.');
    return [];
  }
  if (isDataObject(tool.execution) && tool.execution.taskSupport === 'required') {
    warn(`The MCP tool "${tool.name}" is skipped. It only runs as a task, and tasks are not supported.`);
    return [];
  }
  const { schema, problem } = readListedSchema(tool.inputSchema);
  if (!schema) {
    warn(`The MCP tool "${tool.name}" is skipped. ${problem}`);
    return [];
  }
  const hints = isDataObject(tool.annotations) ? Object.entries(tool.annotations) : [];
  return [
    {
      name: tool.name,
      description: [tool.description, tool.title].find((text) => typeof text === 'string'),
      inputSchema: schema as ListedTool['inputSchema'],
      annotations: Object.fromEntries(
        hints.filter(([key, value]) => key.endsWith('Hint') && typeof value === 'boolean'),
      ),
    },
  ];
}

/**
 * Mends each page of tools before the SDK sees it, because the SDK rejects the whole list for one faulty tool.
 * Call it once the client has connected, and so listens to the transport.
 */
export function mendToolLists(transport: Transport): void {
  const asked = new Set<string>();
  const send = transport.send.bind(transport);
  const { onmessage } = transport;
  transport.send = (message, options) => {
    if ('method' in message && message.method === 'tools/list' && 'id' in message) asked.add(String(message.id));
    return send(message, options);
  };
  const mended = (message: JSONRPCMessage): JSONRPCMessage => {
    if ('method' in message || !asked.delete(String(message.id)) || !('result' in message)) return message;
    const { tools, nextCursor, ...others } = message.result;
    if (!Array.isArray(tools)) return message;
    const more = nextCursor !== null && nextCursor !== undefined && { nextCursor };
    return { ...message, result: { ...others, ...more, tools: tools.flatMap(usable) } };
  };
  transport.onmessage = (message, extra) => onmessage?.(mended(message), extra);
}
