import { createDecoder, type Decoder, type Infer, type Schema } from '../arguments/decoder.js';
import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import { isShape, type Shape, shape } from '../arguments/shapes/shape.js';
import { schemaOf } from '../arguments/shapes/shape-schema.js';
import { currentCall, currentRun } from '../diagnostics/live/scope.js';
import type { Arguments } from '../diagnostics/record/types.js';
import { checkKeys, type Keys, requireCount, requirePositive } from '../values/check-options.js';
import { asking } from './call/approval.js';
import { callTool } from './call/call-tool.js';
import { Cancellation } from './call/cancellation.js';
import { requireInPlace } from './named-checks.js';
import { ToolRefusedError } from './refused-error.js';
import { type SourceFunction, SPEC, type ToolSpec } from './spec.js';
import type { Check, InvokeOptions, Tool, ToolContext, ToolOptions } from './tool.js';
import { registerName } from './tool-reference.js';

/** The argument of `tool({ … })`: a name, parameters and a function, plus any of the `ToolOptions`. */
export interface ToolDefinition<Parameters, Args, Result, Context>
  extends ToolOptions<NoInfer<Args>, Context, NoInfer<Awaited<Result>>> {
  /** The name that the model calls the tool by. It must be unique among an agent's tools. */
  readonly name: string;
  /**
   * The schema of the arguments: a Zod, Valibot or ArkType schema, a JSON Schema or a `shape`. It must describe an
   * object. Defaults to no parameters.
   */
  readonly parameters?: Parameters;
  /**
   * The schema of the result, for hosts that publish it. Only an MCP server validates results against it. Defaults to
   * none.
   */
  readonly returns?: Shape<unknown> | JsonSchema;
  /**
   * The tool's function. It gets the decoded arguments after the checks and any approval, and may be async. What it
   * returns is sent to the model. Return `fail(…)` to report a failure. If it throws, the model gets the error's class,
   * but not its message.
   */
  readonly execute: (args: Args, call: ToolContext<Context> & Required<Pick<ToolContext, 'progress'>>) => Result;
}

/** The keys of `ToolOptions`, for `checkKeys`. */
export const TOOL_KEYS: Keys<ToolOptions> = {
  name: 1,
  description: 1,
  groups: 1,
  timeoutMs: 1,
  maxTimeoutMs: 1,
  idempotent: 1,
  readOnly: 1,
  failsWhen: 1,
  needsApproval: 1,
  maxResultChars: 1,
  strict: 1,
  unknownKeys: 1,
  jsonForString: 1,
  limits: 1,
};
const DEFINITION_KEYS = { ...TOOL_KEYS, parameters: 1, returns: 1, execute: 1 } as const;

async function invoke(spec: ToolSpec, raw: unknown, options: InvokeOptions = {}): Promise<unknown> {
  checkKeys('invoke', options, { signal: 1, context: 1, approved: 1 });
  const cancellation = Cancellation.following([options.signal, currentCall()?.cancellation?.signal]);
  const ask = options.approved ? asking(() => true, 'caller') : undefined;
  const end = await callTool(currentRun(), spec, { raw, cancellation, context: options.context, ask });
  cancellation.dispose();
  const hasReturned = end.result !== undefined || (end.outcome === 'failed' && spec.failsWhen && !('error' in end));
  if (end.outcome === 'succeeded' || hasReturned) return end.result;
  if (end.outcome !== 'refused' || end.refusal === 'arguments' || end.refusal === 'stopped') throw end.error;
  throw new ToolRefusedError(spec.name, end);
}

const DECODER_KEYS = ['unknownKeys', 'jsonForString', 'limits'] as const;

/** Builds the decoder for a tool's parameters and options. An error names the tool. */
export function decoderFor(
  spec: Pick<ToolSpec, 'name' | 'parameters' | 'makeDecoder' | (typeof DECODER_KEYS)[number]>,
): Decoder<Arguments> {
  const { unknownKeys, jsonForString, limits } = spec;
  const options = { unknownKeys, jsonForString, limits };
  try {
    return spec.makeDecoder?.(options) ?? (createDecoder(spec.parameters, options) as Decoder<Arguments>);
  } catch (cause) {
    throw new TypeError(`The parameters of the tool "${spec.name}" can't be used. ${(cause as Error).message}`, {
      cause,
    });
  }
}

const refusingSpecs = new WeakMap<ToolSpec, ToolSpec>();

/** Applies an agent's `jsonForString` to a tool, unless the tool has its own setting. */
export function withJsonForString(spec: ToolSpec, jsonForString: ToolOptions['jsonForString']): ToolSpec {
  if (jsonForString !== 'refuse' || spec.jsonForString !== undefined) return spec;
  const refusing = refusingSpecs.get(spec) ?? {
    ...spec,
    jsonForString,
    decoder: decoderFor({ ...spec, jsonForString }),
  };
  refusingSpecs.set(spec, refusing);
  return refusing;
}

/** Validates a spec's options, and returns the public `Tool` for it. */
export function toolFrom<Args, Result, Context>(given: ToolSpec): Tool<Args, Result, Context> {
  const spec: ToolSpec = { ...given, lineage: given.lineage ?? [new Set()] };
  if (typeof spec.name !== 'string' || spec.name === '')
    throw new TypeError("A tool needs a name. Pass a string that is not empty, such as name: 'refund'.");
  if (typeof spec.execute !== 'function')
    throw new TypeError(`The tool "${spec.name}" needs an execute function. Add execute: (args) => result.`);
  requirePositive('timeoutMs', spec.timeoutMs);
  requirePositive('maxTimeoutMs', spec.maxTimeoutMs);
  requireCount('maxResultChars', spec.maxResultChars, 1);
  if (!['undefined', 'boolean', 'function'].includes(typeof spec.readOnly))
    throw new TypeError(
      `The tool "${spec.name}" has an invalid option. readOnly is true, false or a function: (args) => boolean.`,
    );
  if (spec.failsWhen !== undefined && typeof spec.failsWhen !== 'function')
    throw new TypeError(
      `The tool "${spec.name}" has an invalid option. failsWhen must be a function: (result) => boolean.`,
    );
  registerName(spec);
  const tool: Tool<Args, Result, Context> = {
    name: spec.name,
    description: spec.description ?? '',
    groups: spec.groups ?? [],
    inputSchema: spec.decoder.schema,
    outputSchema: spec.outputSchema,
    decode: (raw) => spec.decoder.decode(raw).value as Args,
    invoke: (raw, options) => invoke(spec, raw, options) as Promise<Result>,
    withCheck(check) {
      if (typeof check !== 'function')
        throw new TypeError(`withCheck on the tool "${spec.name}" takes a function: (args, diagnostics) => verdict.`);
      requireInPlace(check, 'call');
      return toolFrom({ ...spec, checks: [...spec.checks, check as Check<Arguments>] });
    },
    withOptions(options) {
      checkKeys('withOptions', options, TOOL_KEYS, 'strict');
      // An undefined option keeps its old value, so that it can't remove an approval or a timeout by accident.
      const changes = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
      const changed: ToolSpec = { ...spec, ...changes };
      const lineage = changed.name === spec.name ? spec.lineage : [...(spec.lineage ?? []), new Set<string>()];
      const decoder = DECODER_KEYS.some((key) => key in changes) ? decoderFor(changed) : spec.decoder;
      return toolFrom({ ...changed, lineage, decoder });
    },
  };
  return Object.freeze(Object.defineProperty(tool, SPEC, { value: spec, enumerable: false }));
}

/** Converts a definition to its internal form, and builds its decoder. */
export function specFrom<Args, Context>(
  definition: ToolDefinition<Schema, Args, unknown, Context> &
    Partial<Pick<ToolSpec, 'source' | 'agent' | 'agentTools' | 'makeDecoder'>>,
): ToolSpec {
  const {
    returns,
    parameters = shape.object({}),
    ...options
  } = definition as ToolDefinition<Schema, Arguments, unknown, unknown>;
  return {
    ...options,
    execute: options.execute as ToolSpec['execute'],
    parameters,
    decoder: decoderFor({ ...options, parameters }),
    outputSchema: isShape(returns) ? schemaOf(returns, 'output') : (returns as JsonSchema | undefined),
    checks: [],
    source: definition.source ?? definition.execute,
  };
}

/**
 * Makes a tool from a schema and a function, with no build step. The schema can be a Standard Schema (Zod, Valibot,
 * ArkType), a JSON Schema or a `shape`.
 * @throws TypeError for an unknown option, or for a schema that can't be enforced. The message names the part.
 * @throws RangeError for a timeout or a `maxResultChars` that is out of range.
 */
export function tool<
  const Parameters extends Schema = Shape<Record<never, never>>,
  Result = unknown,
  Context = unknown,
>(
  definition: ToolDefinition<Parameters, Infer<Parameters>, Result, Context>,
): Tool<Infer<Parameters>, Awaited<Result>, Context> {
  checkKeys('tool()', definition, DEFINITION_KEYS, 'strict');
  return toolFrom(specFrom(definition));
}

/** Makes the tool for an `@agentFunction`. Only generated code calls this. In your own code, use `tool({ … })`. */
export function defineTool<Args, Result, Context = unknown>(
  definition: ToolDefinition<Shape<Args>, Args, Result, Context> & { readonly source?: SourceFunction },
): Tool<Args, Awaited<Result>, Context> {
  checkKeys('defineTool', definition, { ...DEFINITION_KEYS, source: 1 });
  return toolFrom(specFrom(definition));
}
