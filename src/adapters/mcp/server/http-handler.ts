import {
  createMcpHandler,
  hostHeaderValidationResponse,
  isInitializeRequest,
  isLegacyRequest,
  localhostAllowedHostnames,
  originValidationResponse,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import { requireCount, requirePositive } from '../../../values/check-options.js';
import { ErrorCode, messagesIn } from '../wire/json-rpc.js';
import { ClientCalls } from './client-calls.js';
import { parseKeepingArguments } from './exact-arguments.js';
import { BodyReader } from './http-bodies.js';
import { refusal } from './http-refusal.js';
import { Sessions } from './http-sessions.js';
import type { HttpHandler, HttpHandlerOptions } from './options.js';
import { protocolServer } from './protocol-server.js';
import { type Service, serviceFor } from './service.js';

const NO_SESSION = 'This request has no session, so the earlier calls that this call depends on are not known.';

function withLoopback(option: string, names: readonly string[] = []): string[] {
  if (!Array.isArray(names))
    throw new TypeError(`${option} must be a list of host names, such as ['tools.example.com'].`);
  const wrong = names.find((name) => !/^([\w.-]+|\[[\da-f:.]+\])$/i.test(name));
  if (wrong !== undefined) {
    throw new TypeError(
      `${option} has "${wrong}". Give a host name with no scheme, port or wildcard, such as "tools.example.com".`,
    );
  }
  return [...localhostAllowedHostnames(), ...names.map((name) => name.toLowerCase())];
}

/** The server for one request of the revision without sessions. */
function loneServer(service: Service, open: Set<ClientCalls>): Server {
  const calls = new ClientCalls(service, NO_SESSION);
  const server = protocolServer(service, calls);
  open.add(calls);
  server.onclose = () => void calls.close().then(() => open.delete(calls));
  return server;
}

/** The endpoint: it turns away foreign hosts and origins, keeps the text of arguments, and finds each request's client. */
export function httpHandler(options: HttpHandlerOptions): HttpHandler {
  const service = serviceFor(options);
  const { authenticate, maxSessions = 1000, idleTimeoutMs = 30 * 60_000 } = options;
  requireCount('maxSessions', maxSessions, 1);
  requirePositive('idleTimeoutMs', idleTimeoutMs);
  const hosts = withLoopback('allowedHosts', options.allowedHosts);
  const origins = withLoopback('allowedOrigins', options.allowedOrigins);
  const sessions = new Sessions(service, maxSessions, idleTimeoutMs);
  const loneCalls = new Set<ClientCalls>();
  const bodies = new BodyReader();
  const sessionless = options.sessionless
    ? createMcpHandler(() => loneServer(service, loneCalls), { legacy: 'reject' })
    : undefined;
  let closed = false;

  async function route(request: Request, parsedBody: unknown): Promise<Response> {
    const isLegacy = await isLegacyRequest(request, parsedBody);
    const id = messagesIn(parsedBody)[0]?.id;
    if (closed) return refusal(503, ErrorCode.server, 'The server is shutting down.', id);
    if (!isLegacy) {
      if (sessionless) return sessionless.fetch(request, { parsedBody });
      const data = { supported: SUPPORTED_PROTOCOL_VERSIONS, requested: request.headers.get('mcp-protocol-version') };
      return refusal(400, ErrorCode.unsupportedVersion, 'This server needs a session. Send initialize.', id, data);
    }
    if (isInitializeRequest(parsedBody)) {
      const opened = sessions.open()?.handle(request, parsedBody);
      return opened ?? refusal(503, ErrorCode.server, 'Too many clients are connected. Try again later.', id);
    }
    const sessionId = request.headers.get('mcp-session-id');
    if (sessionId === null) return refusal(400, ErrorCode.server, 'Mcp-Session-Id is missing. Send initialize.', id);
    const handled = sessions.get(sessionId)?.handle(request, parsedBody);
    return handled ?? refusal(404, ErrorCode.sessionNotFound, 'The session has ended. Send initialize again.', id);
  }

  return {
    async fetch(request) {
      const foreign = hostHeaderValidationResponse(request, hosts) ?? originValidationResponse(request, origins);
      if (foreign) return foreign;
      const context = await authenticate?.(request);
      if (authenticate && !context) return refusal(401, ErrorCode.server, 'Unauthorized.');
      if (request.method !== 'POST') return route(request, undefined);
      const body = await bodies.read(request);
      if (typeof body !== 'string') return body;
      let parsedBody: unknown;
      try {
        parsedBody = parseKeepingArguments(body, context);
      } catch (error) {
        return refusal(400, ErrorCode.parse, `The body is not JSON. ${(error as Error).message}`);
      }
      return route(request, parsedBody);
    },
    async close() {
      closed = true;
      await Promise.all([sessions.close(), ...[...loneCalls].map((calls) => calls.close())]);
      await sessionless?.close();
    },
  };
}
