import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/client';
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/client/validators/cf-worker';
import { requirePositive } from '../../../values/check-options.js';
import { messageOf } from '../../../values/errors.js';
import { ErrorCode } from '../wire/json-rpc.js';
import { httpLink } from './http-link.js';
import type { Link } from './link.js';
import type { ConnectOptions, McpConnection, McpTools } from './options.js';
import { NO_TIMEOUT_MS, type Remote, remoteTool } from './remote-tool.js';
import { stdioLink } from './stdio-link.js';
import { mendToolLists } from './tool-list.js';

const MAX_PAGES = 1000;

/** Names the server for the developer. Arguments and a URL's query can hold secrets, so they are left out. */
function nameOf(options: ConnectOptions): string {
  if (options.url === undefined) return `"${options.command}"`;
  const { origin, pathname } = new URL(options.url);
  return `at ${origin}${pathname}`;
}

function explained(cause: unknown, options: ConnectOptions, { lost, log }: Link): Error {
  const inner = (cause as Error | undefined)?.cause;
  const reason = lost ?? `could not be used: ${messageOf(cause)}${inner ? ` (${messageOf(inner)})` : ''}`;
  const ending = log?.trim() ? ` Its log ends:\n${log.trim()}` : '';
  return new Error(`The MCP server ${nameOf(options)} ${reason.replace(/\.$/, '')}.${ending}`, { cause });
}

/** Whether the server turned `initialize` down because it speaks only the revisions that have none. */
function wantsNewerRevision(error: unknown): boolean {
  const { code, data } = (error ?? {}) as { code?: unknown; data?: { text?: unknown } };
  return code === ErrorCode.unsupportedVersion || String(data?.text).includes(String(ErrorCode.unsupportedVersion));
}

async function toolsOf(remote: Remote, signal?: AbortSignal): Promise<McpTools> {
  if (!remote.client.getServerCapabilities()?.tools) return {};
  const timeout = Math.min(remote.timeoutMs, NO_TIMEOUT_MS);
  const { tools } = await remote.client.listTools(undefined, { cacheMode: 'bypass', timeout, signal });
  return Object.freeze(Object.fromEntries(tools.map((tool) => [remote.prefix + tool.name, remoteTool(remote, tool)])));
}

async function open(options: ConnectOptions, mode: 'legacy' | 'auto'): Promise<McpConnection> {
  const { prefix = '', timeoutMs = 60_000, signal } = options;
  const link = options.url === undefined ? stdioLink(options) : httpLink(options);
  const client = new Client(
    { name: 'onrecord', version: createRequire(import.meta.url)('../../../../package.json').version },
    { versionNegotiation: { mode }, listMaxPages: MAX_PAGES, jsonSchemaValidator: new CfWorkerJsonSchemaValidator() },
  );
  const remote: Remote = { client, link, prefix, timeoutMs };
  const close = async (): Promise<void> => {
    link.lost ??= 'was disconnected by the application';
    await link.leave?.();
    await link.transport.close();
  };
  try {
    await client.connect(link.transport, { timeout: Math.min(timeoutMs, NO_TIMEOUT_MS), signal });
    mendToolLists(link.transport);
    return {
      tools: await toolsOf(remote, signal),
      instructions: client.getInstructions(),
      async listTools() {
        if (link.lost) throw explained(undefined, options, link);
        return toolsOf(remote).catch((cause) => Promise.reject(explained(cause, options, link)));
      },
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (cause) {
    const error = signal?.aborted ? signal.reason : explained(cause, options, link);
    await close();
    if (mode === 'legacy' && wantsNewerRevision(cause)) return open(options, 'auto');
    throw error;
  }
}

/** Connects and lists the tools. It opens with `initialize`, since some older servers exit on any other first request. */
export async function connect(options: ConnectOptions): Promise<McpConnection> {
  if (!options?.command === !options?.url) {
    throw new TypeError('connectMcp needs either { command, args } to start a server, or { url } to reach one.');
  }
  if (options.url !== undefined && !/^https?:\/\//i.test(String(options.url))) {
    throw new TypeError('The url of an MCP server starts with http:// or https://.');
  }
  requirePositive('timeoutMs', options.timeoutMs);
  options.signal?.throwIfAborted();
  return open(options, 'legacy');
}
