import { asSchema, type Schema as HostSchema, type Tool as HostTool, type JSONSchema7, jsonSchema } from 'ai';
import type { Decoder, Schema } from '../../arguments/decoder.js';
import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { describesItself, unwrapSchema } from '../../tools/ai-sdk/input-schema.js';
import { isPromiseLike } from '../../tools/call/cancellation.js';
import { toPlainJson } from '../../values/plain-json.js';
import { decoderCache, decoderOf, ownSpecOf, warnOfUnreadSchema } from '../host/host-tools.js';
import type { HostOptions } from '../host/options.js';

type MaybeDecoder = Promise<Decoder<Arguments> | undefined>;

const cached = decoderCache<MaybeDecoder>();
/** The original tool for each schema that `schemaForHost` made. */
const authors = new WeakMap<object, HostTool>();

/** A schema that only the AI SDK understands, such as Zod 3's or a `jsonSchema()`, in a form that we do. */
async function throughHost(schema: HostSchema): Promise<Schema> {
  return unwrapSchema(schema, (await schema.jsonSchema) as JsonSchema);
}

async function makeDecoder(name: string, { inputSchema }: HostTool, options: HostOptions): MaybeDecoder {
  try {
    return decoderOf(describesItself(inputSchema) ? inputSchema : await throughHost(asSchema(inputSchema)), options);
  } catch (error) {
    warnOfUnreadSchema(name, error);
    return undefined;
  }
}

/** The decoder of a tool's arguments. Without one, reading them is left to the AI SDK. */
export async function decoderFor(name: string, tool: HostTool, options: HostOptions): MaybeDecoder {
  const own = ownSpecOf(tool, options);
  if (own) return own.decoder;
  // A provider's tool can take free text, and its package relies on the schema's own parsing.
  if (tool.type === 'provider' || !tool.inputSchema) return undefined;
  return cached(tool.inputSchema, options, () => makeDecoder(name, tool, options));
}

/**
 * The schema that the AI SDK is given in a tool's own place. It leaves the input as JSON, since the AI SDK sends it on
 * to the model and the client, and hands it back after an approval.
 */
export function schemaForHost(tool: HostTool, decoding: () => MaybeDecoder): HostSchema {
  const advertised = async (): Promise<JSONSchema7> => {
    try {
      return await asSchema(tool.inputSchema).jsonSchema;
    } catch (error) {
      // The AI SDK has no form for z.bigint() or z.date(), and we do.
      const decoder = await decoding();
      if (!decoder) throw error;
      return decoder.schema as JSONSchema7;
    }
  };
  const schema = jsonSchema(advertised, {
    async validate(value) {
      const decoder = await decoding();
      if (!decoder) return (await asSchema(tool.inputSchema).validate?.(value)) ?? { success: true, value };
      try {
        const text = JSON.stringify(value);
        // What a client runs never comes back to be decoded, so it gets the schema's output.
        if (!tool.execute) return { success: true, value: toPlainJson((await decoder.decodeAsync(text)).value) };
        decoder.canonical(text);
        return { success: true, value };
      } catch (error) {
        return { success: false, error: error as Error };
      }
    },
  });
  authors.set(schema, tool);
  return schema;
}

/** The JSON Schema that the author of a tool gave it, if that can be had at once. */
export function declaredSchemaOf({ inputSchema }: HostTool): unknown {
  const author = authors.get(inputSchema);
  const schema = author && asSchema(author.inputSchema).jsonSchema;
  return isPromiseLike(schema) ? undefined : schema;
}
