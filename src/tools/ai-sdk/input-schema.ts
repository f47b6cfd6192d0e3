// The AI SDK's schemas as schemas of ours.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Schema } from '../../arguments/decoder.js';
import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import { messageOf } from '../../values/errors.js';
import { peek } from '../../values/read-safely.js';
import { isPromiseLike } from '../call/cancellation.js';

type Validation =
  { readonly success: true; readonly value: unknown } | { readonly success: false; readonly error: unknown };

/** What the AI SDK's `jsonSchema()` and `zodSchema()` give. */
interface WrappedSchema {
  readonly jsonSchema: unknown;
  readonly validate?: ((value: unknown) => Validation | PromiseLike<Validation>) | undefined;
}

const WRAPPED = Symbol.for('vercel.ai.schema');

/** Whether a value is a schema in one of the AI SDK's three forms: wrapped, a Standard Schema, or a function that gives one. */
export function isAiSdkSchema(value: unknown): boolean {
  return typeof value === 'function' || peek(value, WRAPPED) === true || peek(value, '~standard') !== undefined;
}

/** Whether a schema is a Standard Schema that can describe itself, so that we read it as we do for our own tools. */
export function describesItself(schema: unknown): schema is Schema {
  return (schema as { '~standard'?: { jsonSchema?: unknown } })['~standard']?.jsonSchema !== undefined;
}

function opened(schema: object): WrappedSchema | StandardSchemaV1 {
  return typeof schema === 'function' && !('~standard' in schema) ? schema() : (schema as WrappedSchema);
}

function validatorOf(schema: WrappedSchema): (value: unknown) => Promise<StandardSchemaV1.Result<unknown>> {
  return async (value) => {
    const result = await schema.validate?.(value);
    return result?.success ? { value: result.value } : { issues: [{ message: messageOf(result?.error) }] };
  };
}

/** A wrapped schema in a form that we read: its JSON Schema, and then its own validation if it has any. */
export function unwrapSchema(schema: WrappedSchema, json: JsonSchema): Schema {
  if (!schema.validate) return json;
  const validate = validatorOf(schema);
  return { '~standard': { version: 1, vendor: 'ai', validate, jsonSchema: { input: () => json } } } as Schema;
}

/**
 * A tool's `inputSchema` as its parameters.
 * @throws TypeError where only the AI SDK could make JSON Schema of it, or only later.
 */
export function parametersOf(inputSchema: object): Schema {
  const schema = opened(inputSchema);
  if ('~standard' in schema) {
    if (describesItself(inputSchema) || schema['~standard'].vendor !== 'zod') return schema;
    throw new TypeError(
      `Its Zod schema can't produce JSON Schema. Wrap it in zodSchema() from "ai", or use Zod 4.2 or later.`,
    );
  }
  const json = schema.jsonSchema;
  if (!isPromiseLike(json)) return unwrapSchema(schema, json as JsonSchema);
  throw new TypeError('Its JSON Schema is a promise. Await it, and give the result to jsonSchema().');
}

/**
 * The run's context as a tool's `contextSchema` gives it.
 * @throws TypeError if it does not fit.
 */
export async function contextFor(contextSchema: object, context: unknown): Promise<unknown> {
  const schema = opened(contextSchema);
  if (!('~standard' in schema) && !schema.validate) return context;
  const result = await ('~standard' in schema ? schema['~standard'].validate(context) : validatorOf(schema)(context));
  if (!result.issues) return result.value;
  const problems = result.issues.map(({ message }) => message).join(' ');
  throw new TypeError(`The run's context does not fit the tool's contextSchema. ${problems}`);
}
