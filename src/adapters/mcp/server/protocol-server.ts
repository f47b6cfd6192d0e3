import { ProtocolError, ProtocolErrorCode, type RequestId, Server } from '@modelcontextprotocol/server';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/server/validators/cf-worker';
import { callResultOf } from './call-result.js';
import type { ClientCalls } from './client-calls.js';
import type { SentArguments } from './exact-arguments.js';
import { ProgressSender } from './progress-sender.js';
import type { Service } from './service.js';

/**
 * The SDK's server for one client, whose messages must come through `parseKeepingArguments`. It is the low-level one,
 * since `McpServer` validates arguments before a tool could unwrap them.
 * @param onUnanswered Hears of each call that was cancelled, and so gets no response.
 */
export function protocolServer(
  { options, outputs, listing }: Service,
  calls: ClientCalls,
  onUnanswered?: (id: RequestId, sent: SentArguments) => void,
): Server {
  const server = new Server(
    { name: options.name, version: options.version ?? '0.0.0' },
    {
      capabilities: { tools: {} },
      instructions: options.instructions,
      // The default validator generates code.
      jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
    },
  );
  server.setRequestHandler('tools/list', () => ({ tools: listing }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq: { id, signal, notify, _meta } }) => {
    const sent = params.arguments as unknown as SentArguments;
    const { text, context, size } = sent;
    const { progressToken, traceparent } = _meta ?? {};
    const progress =
      progressToken === undefined
        ? undefined
        : new ProgressSender((at) => notify({ method: 'notifications/progress', params: { progressToken, ...at } }));
    const call = { id: String(id), toolName: params.name, text, context, size, signal, traceparent };
    const end = await calls.call({ ...call, onProgress: progress?.report }).finally(() => progress?.stop());
    if (signal.aborted) onUnanswered?.(id, sent);
    if (end.refusal === 'unknown_tool') throw new ProtocolError(ProtocolErrorCode.InvalidParams, end.resultText);
    const output = outputs.get(params.name);
    return server.projectCallToolResult(callResultOf(end, output), output?.schema);
  });
  return server;
}
