// Recognises errors after which the work may or may not have been done, such as a timeout. They are matched by their
// fields, so that no client library is imported.
import { classOf, peek } from '../../values/read-safely.js';
import { ToolRefusedError } from '../refused-error.js';
import { ToldError } from '../told-error.js';

const TIMED_OUT = 'timed out';
const BROKE = 'lost its connection';
const ABORTED = 'was aborted';
const UNREADABLE = 'got an answer that could not be read';

/** How many of an error's causes are read. They may form a cycle. */
const MAX_ERRORS = 100;

const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const MCP_ERROR = '(McpError|ProtocolError|MCPClientError)';

type Fact = 'name' | 'code' | 'status' | 'nameAndCode' | 'nameAndMessage';

/**
 * Each row has a fact about the error, a pattern for that fact, and the text for the model. The first match wins. A
 * message is only matched for clients that give no code.
 */
const SIGNS: readonly (readonly [Fact, RegExp, string])[] = [
  ['name', /TimeoutError\b/, TIMED_OUT],
  // Node's sockets, axios and undici, which is behind `fetch`.
  ['code', /^(ETIMEDOUT|ESOCKETTIMEDOUT|ECONNABORTED|ERR_SOCKET_TIMEOUT|UND_ERR_(HEADERS|BODY)_TIMEOUT)$/, TIMED_OUT],
  ['code', /^(ECONNRESET|EPIPE|ENET(RESET|DOWN|UNREACH)|EHOST(DOWN|UNREACH)|ERR_STREAM_PREMATURE_CLOSE)$/, BROKE],
  ['code', /^UND_ERR_(SOCKET|DESTROYED|RES_CONTENT_LENGTH_MISMATCH)$/, BROKE],
  ['code', /^ERR_HTTP2_(STREAM_CANCEL|STREAM_ERROR|SESSION_ERROR)$/, BROKE],
  ['code', /^HPE_/, UNREADABLE],
  ['nameAndMessage', /^AxiosError: stream has been aborted$/, BROKE],
  ['name', /\bHTTPParserError\b/, UNREADABLE],
  // A timer that aborts a request is the usual way to give it a timeout.
  ['name', /AbortError\b/, ABORTED],
  ['code', /^(ERR_CANCELED|UND_ERR_ABORTED)$/, ABORTED],
  // A gateway reports timeouts and broken connections with these statuses.
  ['status', /^(408|504|524)$/, TIMED_OUT],
  ['status', /^502$/, BROKE],
  // The MCP clients. Other JSON-RPC services use these two numbers for plain refusals.
  ['nameAndCode', new RegExp(`^(${MCP_ERROR} -32001|SdkError REQUEST_TIMEOUT)$`), TIMED_OUT],
  ['nameAndCode', new RegExp(`^(${MCP_ERROR} -32000|SdkError (CONNECTION_CLOSED|SEND_FAILED))$`), BROKE],
  ['nameAndCode', /^SdkError INVALID_RESULT$/, UNREADABLE],
  ['nameAndMessage', /^MCPClientError: Request timed out/, TIMED_OUT],
  ['nameAndMessage', /^MCPClientError: Request was aborted/, ABORTED],
  ['nameAndMessage', /^MCPClientError: (.*: )?Connection closed/, BROKE],
  ['nameAndMessage', /^MCPClientError: Failed to parse server response/, UNREADABLE],
  // OpenAI Agents replaces any error with this one if the server's URL may hold a secret.
  ['name', /\bMCPTransportError\b/, 'got no answer'],
  // node-postgres.
  ['nameAndMessage', /^Error: Connection terminated unexpectedly$/, BROKE],
  ['nameAndMessage', /^Error: Query read timeout$/, TIMED_OUT],
];

function textOf(error: unknown, key: string): string {
  const value = peek(error, key);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

function causesOf(error: unknown): unknown[] {
  const several = peek(error, 'errors');
  const causes = [peek(error, 'cause'), ...(Array.isArray(several) ? several.slice(0, MAX_ERRORS) : [])];
  return causes.filter((cause) => typeof cause === 'object' && cause !== null);
}

/**
 * Returns an error and its causes. The cause of a refusal or a `RunError` is skipped, because it is about other work.
 */
function chainOf(error: unknown): Set<unknown> {
  const chain = new Set([error]);
  for (const each of chain) {
    if (chain.size >= MAX_ERRORS) break;
    if (each instanceof ToolRefusedError || textOf(each, 'name') === 'RunError') continue;
    for (const cause of causesOf(each)) chain.add(cause);
  }
  return chain;
}

function isNotConnected(error: unknown): boolean {
  return NOT_CONNECTED.test(textOf(error, 'code')) || /^(connect|getaddrinfo)$/.test(textOf(error, 'syscall'));
}

function wordsFor(error: unknown): string | undefined {
  if (error instanceof ToldError) return peek(error, 'mayHaveRun') ? textOf(error, 'message') : undefined;
  if (isNotConnected(error)) return undefined;
  const [name, code] = [textOf(error, 'name'), textOf(error, 'code')];
  // A wrapper copies the code of its cause, and only the cause says whether it arose while connecting.
  const isCopied = causesOf(error).some((cause) => cause !== error && textOf(cause, 'code') === code);
  const facts: Record<Fact, string> = {
    name: `${name} ${classOf(error)}`,
    code: isCopied ? '' : code,
    status: textOf(error, 'status') || textOf(error, 'statusCode') || textOf(peek(error, 'response'), 'status'),
    nameAndCode: `${name} ${code}`,
    nameAndMessage: `${name}: ${textOf(error, 'message')}`,
  };
  return SIGNS.find(([fact, pattern]) => pattern.test(facts[fact]))?.[2];
}

/**
 * Looks in an error and its causes for a request that may have been sent and never answered. Returns text that
 * completes "The call …", or undefined. The text quotes nothing from another library's error. Never throws.
 */
export function lostAnswerIn(error: unknown): string | undefined {
  try {
    return [...chainOf(error)].map(wordsFor).find((words) => words !== undefined);
  } catch {
    return undefined;
  }
}

/** Returns the error's code if it shows that no connection was made, so that nothing can have been sent. */
export function connectFailureIn(error: unknown): string | undefined {
  const failure = lostAnswerIn(error) === undefined ? [...chainOf(error)].find(isNotConnected) : undefined;
  return failure === undefined ? undefined : textOf(failure, 'code');
}
