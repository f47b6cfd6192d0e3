import {
  type Tool as ListedTool,
  ProtocolError,
  type RequestOptions,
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
import { attachMetric } from '../../../diagnostics/live/access.js';
import type { Arguments } from '../../../diagnostics/record/types.js';
import { connectFailureIn, lostAnswerIn } from '../../../tools/call/lost-answer.js';
import { specFrom, toolFrom } from '../../../tools/define-tool.js';
import { type Failure, fail } from '../../../tools/failure.js';
import { ToldError } from '../../../tools/told-error.js';
import type { Tool, ToolContext } from '../../../tools/tool.js';
import { isMarkedUnknown } from '../../../tools/unknown-mark.js';
import { readRemoteSchema } from '../remote-schema.js';
import { markNumbers, refuseRounded, withTypedNumbers } from './exact-numbers.js';
import { STREAM_ENDED } from './http-link.js';
import type { Link } from './link.js';
import type { ConnectOptions, ToolHints } from './options.js';
import { isForModel, resultOf } from './remote-result.js';
import { DEFAULT_TIMEOUT_MS, NO_TIMEOUT_MS, NoSessionError, type Sessions } from './session.js';
import { warn } from './tool-list.js';
import type { TraceContext } from './trace-context.js';

/** A connected server. */
export interface Remote {
  readonly sessions: Sessions;
  readonly options: ConnectOptions;
  readonly traceContext: TraceContext;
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

/** Converts a request's error to a `fail(…)` result. Throws if no usable answer came and the call may have run. */
function failureFor(cause: unknown, link: Link): Failure {
  const lost = (what: string): ToldError => new ToldError(what, { cause, mayHaveRun: true });
  const notSent = (why: string): Failure => fail(`The call was not sent, because the MCP server ${why}.`, { cause });
  if (cause instanceof NoSessionError) return notSent('has ended its session, and a new one could not be started');
  const mayHaveRun = lostAnswerIn(cause) !== undefined;
  const answered = cause instanceof ProtocolError && cause.code !== STREAM_ENDED;
  if (answered && (mayHaveRun || isMarkedUnknown(cause))) return fail(cause.message, { cause, outcome: 'unknown' });
  if (link.lost) throw lost(`got no answer, because the MCP server ${link.lost}`);
  if (answered) return fail(cause.message, { cause });
  if (cause instanceof SdkHttpError && cause.status < 500 && !mayHaveRun) {
    return fail(`The MCP server turned the call away with HTTP ${cause.status}.`, { cause });
  }
  const code = connectFailureIn(cause);
  if (code) return notSent(`can't be reached (${code})`);
  if (cause instanceof SdkError && cause.code === SdkErrorCode.InvalidResult) {
    throw lost('got an answer from the MCP server that could not be read');
  }
  throw lost('got no answer, because the connection to the MCP server broke');
}

function hintsOf(name: string, { annotations }: ListedTool): ToolHints {
  const {
    readOnlyHint = false,
    destructiveHint = true,
    idempotentHint = false,
    openWorldHint = true,
  } = annotations ?? {};
  return { name, readOnlyHint, destructiveHint: destructiveHint && !readOnlyHint, idempotentHint, openWorldHint };
}

/** Converts one of a server's tools to an onrecord tool. */
export function remoteTool({ sessions, options, traceContext }: Remote, listed: ListedTool): Tool<Arguments> {
  const { prefix = '', timeoutMs = DEFAULT_TIMEOUT_MS, maxTimeoutMs, requireApproval } = options;
  const { name } = listed;
  const { schema, problem } = readRemoteSchema(listed.inputSchema as JsonSchema);
  if (problem) warn(`Part of the schema of the MCP tool "${name}" is ignored. ${problem}`);
  // The output schema is left out, or the SDK would throw on a mismatched result after the tool had done its work.
  const toolDefinition = { name, inputSchema: listed.inputSchema };

  async function execute(args: Arguments, { signal, progress: report }: ToolContext): Promise<unknown> {
    if (sessions.link.lost) return fail(`The call was not sent, because the MCP server ${sessions.link.lost}.`);
    const meta = traceContext();
    const params = { name, arguments: markNumbers(args) as Record<string, unknown>, ...(meta && { _meta: meta }) };
    const onprogress: RequestOptions['onprogress'] = ({ progress, total, message }) =>
      report?.({ done: progress, total, message });
    try {
      const result = await sessions.send((client) =>
        client.callTool(params, { signal, toolDefinition, onprogress, timeout: NO_TIMEOUT_MS }),
      );
      const userContent = result.content.filter((block) => !isForModel(block));
      if (userContent.length > 0) attachMetric('userContent', userContent);
      return resultOf(result, isForModel);
    } catch (error) {
      if (signal.aborted) throw error;
      return failureFor(error, sessions.link);
    }
  }

  const hints = hintsOf(prefix + name, listed);
  const spec = specFrom({
    name: hints.name,
    description: listed.description,
    parameters: schema,
    idempotent: hints.readOnlyHint || hints.idempotentHint,
    readOnly: hints.readOnlyHint,
    needsApproval: typeof requireApproval === 'function' ? requireApproval(hints) !== false : requireApproval,
    timeoutMs,
    maxTimeoutMs,
    execute,
    makeDecoder: (decoding) => keepingDigits(schema, decoding),
  });
  return toolFrom(spec);
}
