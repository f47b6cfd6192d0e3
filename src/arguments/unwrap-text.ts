import type { Decoded, DecoderOptions, Delivery } from './decoder.js';
import { writeJson } from './json/exact-values.js';
import { resolveLimits } from './limits.js';
import { readInput } from './read-input.js';
import type { JsonSchema } from './schemas/json-schema.js';
import { normalizeSchema } from './schemas/normalize-schema.js';
import { compileSchema } from './schemas/schema-reader.js';

/**
 * Takes arguments as text or as a `parseJson` value, and gives them as JSON text, unwrapped, with every number's digits
 * as sent, also past 2^53. Throws `ArgumentError` if they can't be made to fit.
 */
export type TextUnwrapper = (raw: unknown, delivery?: Delivery) => Decoded<string>;

/** For a proxy, which passes arguments on and must not round them. Throws a TypeError for an unsupported schema. */
export function createTextUnwrapper(schema: JsonSchema, options: Omit<DecoderOptions, 'root'> = {}): TextUnwrapper {
  const ignoreUnknown = options.unknownKeys === 'ignore';
  const { read } = compileSchema(normalizeSchema(schema), { ignoreUnknown, structureOnly: false });
  const rules = { read, root: 'arguments', limits: resolveLimits(options.limits), hasParameters: true } as const;
  return (raw, delivery) => {
    const { value, reading } = readInput(raw, rules, delivery);
    const coercions = reading.finish();
    return { value: writeJson(value), coercions };
  };
}
