import type { Decoded, DecoderOptions, Delivery } from './decoder.js';
import { wholeInputReader } from './decoding-plan.js';
import { writeJson } from './json/exact-values.js';
import { resolveLimits } from './limits.js';
import { type InputRules, readInput, refusesJsonForString } from './read-input.js';
import type { JsonSchema } from './schemas/json-schema.js';
import { normalizeSchema } from './schemas/normalize-schema.js';
import { compileSchema } from './schemas/schema-reader.js';

/**
 * Takes arguments as text or as a `parseJson` value, and returns the unwrapped arguments as JSON text. Every number
 * keeps its digits, even above 2^53. Throws `ArgumentError` if the arguments don't fit the schema.
 */
export type TextUnwrapper = (raw: unknown, delivery?: Delivery) => Decoded<string>;

/**
 * Makes an unwrapper for a proxy, which must forward numbers unrounded. Throws a TypeError for an unsupported schema.
 */
export function createTextUnwrapper(schema: JsonSchema, options: Omit<DecoderOptions, 'root'> = {}): TextUnwrapper {
  const ignoreUnknown = options.unknownKeys === 'ignore';
  const normal = normalizeSchema(schema);
  const rules: InputRules = {
    read: wholeInputReader(compileSchema(normal, { ignoreUnknown, structureOnly: false }).read, normal),
    root: 'arguments',
    limits: resolveLimits(options.limits),
    hasParameters: true,
    refusesJsonForString: refusesJsonForString(options.jsonForString),
  };
  return (raw, delivery) => {
    const { value, reading } = readInput(raw, rules, delivery);
    return { ...reading.conclude(value), value: writeJson(value) };
  };
}
