import {
  type Client,
  type Tool as ListedTool,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import {
  createDecoder,
  type Decoded,
  type Decoder,
  type DecoderOptions,
  type Delivery,
} from '../../../arguments/decoder.js';
import { parseJson } from '../../../arguments/json/parse-json.js';
import type { JsonSchema } from '../../../arguments/schemas/json-schema.js';
import { createTextUnwrapper } from '../../../arguments/unwrap-text.js';
import type { Arguments } from '../../../diagnostics/record/types.js';
import { specFrom, toolFrom } from '../../../tools/define-tool.js';
import { type Failure, fail } from '../../../tools/failure.js';
import { ToldError } from '../../../tools/told-error.js';
import type { Tool, ToolContext } from '../../../tools/tool.js';
import { isMarkedUnknown } from '../../host/unknown-mark.js';
import { readRemoteSchema } from '../remote-schema.js';
import { markNumbers, refuseRounded, withTypedNumbers } from './exact-numbers.js';
import { STREAM_ENDED } from './http-link.js';
import type { Link } from './link.js';
import { resultOf } from './remote-result.js';
import { warn } from './tool-list.js';

/** The longest timeout that the SDK's timer takes. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** A connected server. */
export interface Remote {
  readonly client: Client;
  readonly link: Link;
  readonly prefix: string;
  readonly timeoutMs: number;
}

/** The usual decoder, except that it keeps a number which a double can't hold: the server's language may hold it. */
function keepingDigits(schema: JsonSchema, options: DecoderOptions): Decoder<Arguments> {
  const decoder = createDecoder(schema, options) as Decoder<Arguments>;
  const unwrap = createTextUnwrapper(schema, options);
  const decode = (raw: unknown, delivery?: Delivery): Decoded<Arguments> => {
    const unwrapped = unwrap(raw, delivery);
    refuseRounded(raw, delivery);
    const value = withTypedNumbers(parseJson(unwrapped.value, options.limits)) as Arguments;
    return { ...unwrapped, value: decoder.hideInherited?.(value) ?? value };
  };
  return { ...decoder, decode, decodeAsync: decode };
}

/** The failure behind a request's error, where it is certain. Throws where the server may have done the work. */
function failureFor(cause: unknown, link: Link): Failure {
  const lost = (what: string): ToldError => new ToldError(what, { cause, mayHaveRun: true });
  if (cause instanceof ProtocolError && isMarkedUnknown(cause))
    return fail(cause.message, { cause, outcome: 'unknown' });
  if (link.lost) throw lost(`got no answer, because the MCP server ${link.lost}`);
  if (cause instanceof ProtocolError && cause.code !== STREAM_ENDED) return fail(cause.message, { cause });
  if (cause instanceof SdkHttpError && cause.status < 500) {
    const hint = cause.status === 404 ? ' Its session has ended, so the application must connect again.' : '';
    return fail(`The MCP server turned the call away with HTTP ${cause.status}.${hint}`, { cause });
  }
  const { code } = ((cause as Error | undefined)?.cause ?? {}) as NodeJS.ErrnoException;
  if (code === 'ECONNREFUSED' || code === 'ENOTFOUND') {
    return fail(`The call was not sent, because the MCP server can't be reached (${code}).`, { cause });
  }
  if (cause instanceof SdkError && cause.code === SdkErrorCode.InvalidResult) {
    throw lost('got an answer from the MCP server that could not be read');
  }
  throw lost('got no answer, because the connection to the MCP server broke');
}

/** One of a server's tools as one of ours. */
export function remoteTool({ client, link, prefix, timeoutMs }: Remote, listed: ListedTool): Tool<Arguments> {
  const { name, annotations } = listed;
  const { schema, problem } = readRemoteSchema(listed.inputSchema as JsonSchema);
  if (problem) warn(`Part of the schema of the MCP tool "${name}" is ignored. ${problem}`);
  // Without the output schema, the SDK does not turn work that was done into an error over the form of its report.
  const toolDefinition = { name, inputSchema: listed.inputSchema };

  async function execute(args: Arguments, { signal }: ToolContext): Promise<unknown> {
    if (link.lost) return fail(`The call was not sent, because the MCP server ${link.lost}.`);
    const params = { name, arguments: markNumbers(args) as Record<string, unknown> };
    try {
      return resultOf(await client.callTool(params, { signal, toolDefinition, timeout: NO_TIMEOUT_MS }));
    } catch (error) {
      if (signal.aborted) throw error;
      return failureFor(error, link);
    }
  }

  const spec = specFrom({
    name: prefix + name,
    description: listed.description,
    parameters: schema,
    idempotent: annotations?.readOnlyHint === true || annotations?.idempotentHint === true,
    readOnly: annotations?.readOnlyHint === true,
    timeoutMs,
    execute,
    makeDecoder: (options) => keepingDigits(schema, options),
  });
  return toolFrom(spec);
}
