import { requirePositive } from '../../../values/check-options.js';
import type { ConnectOptions, McpConnection, McpTools } from './options.js';
import { type Remote, remoteTool } from './remote-tool.js';
import { explained, Sessions, sdkTimeoutOf } from './session.js';
import { loadTraceContext } from './trace-context.js';

async function toolsOf(remote: Remote, signal?: AbortSignal): Promise<McpTools> {
  const { sessions, options } = remote;
  if (sessions.link.lost) throw explained(undefined, options, sessions.link);
  const { tools } = await sessions
    .send(async (client) =>
      client.getServerCapabilities()?.tools
        ? client.listTools(undefined, { cacheMode: 'bypass', timeout: sdkTimeoutOf(options), signal })
        : { tools: [] },
    )
    .catch((cause) => Promise.reject(signal?.aborted ? signal.reason : explained(cause, options, sessions.link)));
  const made = tools.map((listed) => remoteTool(remote, listed));
  return Object.freeze(Object.fromEntries(made.map((tool) => [tool.name, tool])));
}

function checkOptions(options: ConnectOptions): void {
  if (!options?.command === !options?.url) {
    throw new TypeError('connectMcp needs either { command, args } to start a server, or { url } to reach one.');
  }
  if (options.url !== undefined && !/^https?:\/\//i.test(String(options.url))) {
    throw new TypeError('The url for connectMcp must start with http:// or https://, as in http://127.0.0.1:3000/mcp.');
  }
  requirePositive('timeoutMs', options.timeoutMs);
  requirePositive('maxTimeoutMs', options.maxTimeoutMs);
  if (!['undefined', 'boolean', 'function'].includes(typeof options.requireApproval)) {
    throw new TypeError(
      'requireApproval must be true, false or a function, such as ({ destructiveHint }) => destructiveHint.',
    );
  }
}

/** Connects and lists the tools. */
export async function connect(options: ConnectOptions): Promise<McpConnection> {
  checkOptions(options);
  const traceContext = await loadTraceContext();
  options.signal?.throwIfAborted();
  const sessions = await Sessions.open(options);
  const remote: Remote = { sessions, options, traceContext };
  const close = (): Promise<void> => sessions.close();
  try {
    return {
      tools: await toolsOf(remote, options.signal),
      instructions: sessions.instructions,
      listTools: () => toolsOf(remote),
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
