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

/** What a tool is made from. */
export interface ToolDefinition<Parameters, Args, Result, Context>
  extends ToolOptions<NoInfer<Args>, Context, NoInfer<Awaited<Result>>> {
  readonly name: string;
  /** The parameters. Leave it out for a tool that has none. */
  readonly parameters?: Parameters;
  /** What the tool returns, for hosts that publish it. Only an MCP server checks results against it. */
  readonly returns?: Shape<unknown> | JsonSchema;
  readonly execute: (args: Args, call: ToolContext<Context> & Required<Pick<ToolContext, 'progress'>>) => Result;
}

/** The options of every tool. */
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

/** The decoder for a tool's parameters and options. */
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

/** A tool's spec under an agent's `jsonForString`. The tool's own setting wins. */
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

/** The tool for a spec. */
export function toolFrom<Args, Result, Context>(given: ToolSpec): Tool<Args, Result, Context> {
  const spec: ToolSpec = { ...given, lineage: given.lineage ?? [new Set()] };
  if (typeof spec.name !== 'string' || spec.name === '') throw new TypeError('A tool needs a name.');
  if (typeof spec.execute !== 'function') throw new TypeError(`The tool "${spec.name}" needs an execute function.`);
  requirePositive('timeoutMs', spec.timeoutMs);
  requirePositive('maxTimeoutMs', spec.maxTimeoutMs);
  requireCount('maxResultChars', spec.maxResultChars, 1);
  if (!['undefined', 'boolean', 'function'].includes(typeof spec.readOnly))
    throw new TypeError('readOnly is true, false or a function: (args) => boolean.');
  if (spec.failsWhen !== undefined && typeof spec.failsWhen !== 'function')
    throw new TypeError('failsWhen is a function: (result) => boolean.');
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
        throw new TypeError('withCheck takes a function: (args, diagnostics) => verdict.');
      requireInPlace(check, 'call');
      return toolFrom({ ...spec, checks: [...spec.checks, check as Check<Arguments>] });
    },
    withOptions(options) {
      checkKeys('withOptions', options, TOOL_KEYS, 'strict');
      // An option that is undefined is left as it was: it must not take an approval or a timeout away.
      const changes = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
      const changed: ToolSpec = { ...spec, ...changes };
      const lineage = changed.name === spec.name ? spec.lineage : [...(spec.lineage ?? []), new Set<string>()];
      const decoder = DECODER_KEYS.some((key) => key in changes) ? decoderFor(changed) : spec.decoder;
      return toolFrom({ ...changed, lineage, decoder });
    },
  };
  return Object.freeze(Object.defineProperty(tool, SPEC, { value: spec, enumerable: false }));
}

/** The spec for a definition. */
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
 * Makes a tool with no build step, from a JSON Schema, a Standard Schema (Zod, Valibot, ArkType) or a `shape`.
 * @throws TypeError for a schema that it can't enforce, naming the part.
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

/** Makes the tool for a function that `onrecord generate` found. Only generated code calls it. */
export function defineTool<Args, Result, Context = unknown>(
  definition: ToolDefinition<Shape<Args>, Args, Result, Context> & { readonly source?: SourceFunction },
): Tool<Args, Awaited<Result>, Context> {
  checkKeys('defineTool', definition, { ...DEFINITION_KEYS, source: 1 });
  return toolFrom(specFrom(definition));
}
