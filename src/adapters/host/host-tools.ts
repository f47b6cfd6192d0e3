import { createDecoder, type Decoder, type Schema } from '../../arguments/decoder.js';
import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import { mapSubschemas, type SchemaObject, type Subschema } from '../../arguments/schemas/subschemas.js';
import { withDefaults } from '../../arguments/schemas/with-defaults.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { withJsonForString } from '../../tools/define-tool.js';
import { SPEC, type ToolSpec } from '../../tools/spec.js';
import { registerHostName } from '../../tools/tool-reference.js';
import { messageOf } from '../../values/errors.js';
import type { HostOptions } from './options.js';

/** The spec behind a host's tool, if it was made from one of ours. With `options`, it decodes as they say. */
export function ownSpecOf(hostTool: object, options?: HostOptions): ToolSpec | undefined {
  const spec: ToolSpec | undefined = Reflect.get(hostTool, SPEC);
  return spec && withJsonForString(spec, options?.jsonForString);
}

/** Throws when an onrecord tool is called outside `withRecord`, where it can't see the model's own text. */
export function failWithoutRecord(toolName: string): never {
  throw new TypeError(`The tool "${toolName}" only runs under withRecord, which reads its arguments exactly.`);
}

/** Whether a call of one of our tools must be put to an approver. A rule that throws says yes. */
export async function needsApproval(spec: ToolSpec, input: unknown, id: string, context: unknown): Promise<boolean> {
  if (typeof spec.needsApproval !== 'function') return spec.needsApproval === true;
  const { signal } = new AbortController();
  try {
    const { value } = await spec.decoder.decodeAsync(JSON.stringify(input));
    const call = { context, signal, idempotencyKey: id, toolName: spec.name, toolCallId: id };
    return (await spec.needsApproval(value, call)) !== false;
  } catch {
    return true;
  }
}

/** The spec for a host's own tool. Each call's request brings the function to run. */
export function nativeSpec(name: string, decoder: Decoder<Arguments>): ToolSpec {
  const execute = (): never => failWithoutRecord(name);
  registerHostName(name);
  return { name, parameters: decoder.schema, decoder, outputSchema: undefined, checks: [], execute, source: execute };
}

/** Makes each schema's decoder once, since hosts offer the same tools at every step. */
export function decoderCache<Made>(): (key: object, options: HostOptions, make: () => Made) => Made {
  const caches: Record<string, WeakMap<object, Made>> = {};
  return (key, { unknownKeys = 'refuse', jsonForString = 'accept' }, make) => {
    const variant = `${unknownKeys} ${jsonForString}`;
    caches[variant] ??= new WeakMap();
    const cache = caches[variant];
    if (!cache.has(key)) cache.set(key, make());
    return cache.get(key) as Made;
  };
}

/** A decoder of arguments. */
export function decoderOf(schema: Schema, { unknownKeys, jsonForString }: HostOptions): Decoder<Arguments> {
  return createDecoder(schema, { unknownKeys, jsonForString }) as Decoder<Arguments>;
}

/** Warns that a tool's arguments will not be unwrapped, because its schema can't be read. */
export function warnOfUnreadSchema(toolName: string, cause: unknown): void {
  const message = `The schema of the tool "${toolName}" can't be read, so its arguments are not unwrapped. Checks and the record still work. To get unwrapping, fix its schema:`;
  process.emitWarning(`${message} ${messageOf(cause)}`, 'OnrecordSchemaWarning');
}

function mayBeLeftOut(property: Subschema | undefined): boolean {
  if (typeof property !== 'object') return false;
  const members = (property.anyOf ?? []) as Subschema[];
  return 'default' in property || [property.type].flat().includes('null') || members.some(mayBeLeftOut);
}

/** Hosts list every key as required, for the providers' strict mode, and accept a call that leaves the optional ones out. */
function loosened(schema: Subschema): Subschema {
  if (typeof schema !== 'object' || Array.isArray(schema.items)) return schema;
  const mapped = mapSubschemas(schema, '#', loosened);
  const required = mapped.required?.filter((key) => !mayBeLeftOut(mapped.properties?.[key]));
  return required ? { ...mapped, required } : mapped;
}

/**
 * The decoder for a tool that the host validates again by itself, so that only its JSON Schema concerns us.
 * It gives plain JSON, with the declared defaults.
 */
export function jsonDecoder(toolName: string, readSchema: () => unknown, options: HostOptions): Decoder<Arguments> {
  try {
    const decoder = decoderOf(loosened(readSchema() as SchemaObject) as JsonSchema, options);
    const decodeAsync: Decoder<Arguments>['decodeAsync'] = (raw, delivery) => {
      const decoded = decoder.decode(raw, delivery);
      // A check must see what the tool will: a claim that the model leaves to a default is a claim all the same.
      return { ...decoded, value: withDefaults(decoded.value, decoder.schema as SchemaObject) as Arguments };
    };
    return { ...decoder, decodeAsync };
  } catch (error) {
    warnOfUnreadSchema(toolName, error);
    return decoderOf({ type: 'object' }, options);
  }
}
