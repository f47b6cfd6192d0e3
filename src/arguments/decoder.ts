import type { JsonValue } from '../values/json-value.js';
import { ArgumentError } from './argument-error.js';
import { type Plan, planFor } from './decoding-plan.js';
import type { Infer, Schema } from './infer.js';
import { openEnvelope, type Root } from './json/envelope.js';
import { sameValue, toJsonValue } from './json/exact-values.js';
import { type Limits, resolveLimits } from './limits.js';
import { type Delivery, type InputRules, readInput, refusesJsonForString } from './read-input.js';
import { type Decoded, Problem, Reading, Words } from './readers/reading.js';
import type { HideInherited } from './schemas/inherited-names.js';
import type { JsonSchema } from './schemas/json-schema.js';

export type { Infer, Schema } from './infer.js';
export type { Limits } from './limits.js';
export type { Delivery } from './read-input.js';
export type { Coercion, CoercionKind, Decoded } from './readers/reading.js';

/** How a decoder treats its input. */
export interface DecoderOptions {
  /**
   * What to do with a key that the schema does not declare. `refuse` refuses the call. `ignore` drops the key and
   * records a coercion, but still refuses a misspelling such as `dry_run` for `dryRun`. Defaults to `refuse`.
   */
  readonly unknownKeys?: 'refuse' | 'ignore' | undefined;
  /**
   * What to do when the model sends an array or object for a string. `accept` passes its JSON text to the tool, and
   * tells the model so. `refuse` refuses the call. Defaults to `accept`.
   */
  readonly jsonForString?: 'accept' | 'refuse' | undefined;
  /** Overrides the limits on the arguments. They default to 16 MiB of text, 128 levels of nesting and 1,000 digits. */
  readonly limits?: Partial<Limits> | undefined;
  /** `arguments` expects an object. `value` accepts any type, as for a final answer. Defaults to `arguments`. */
  readonly root?: Root | undefined;
}

/** Decodes input for one schema. `raw` is text or an already parsed value, and is never changed. */
export interface Decoder<T> {
  /** The JSON Schema (2020-12) that the model is sent. It has `$defs` only if it is recursive or large. */
  readonly schema: JsonSchema;
  /** Whether some property decodes differently when it is null than when it is missing. */
  readonly nullDiffersFromAbsent: boolean;
  /**
   * Set if a parameter is named like an inherited member, such as `constructor`. In a decoded value, that parameter
   * reads as undefined when it is absent. A copy of the value loses this, so pass copies through this function.
   */
  readonly hideInherited?: HideInherited | undefined;
  /** Throws `ArgumentError` for bad input. A schema with an async refinement needs `decodeAsync`. */
  decode(raw: unknown, delivery?: Delivery): Decoded<T>;
  /** Like `decode`, but supports async refinements. It returns a promise only if one of them needs it. */
  decodeAsync(raw: unknown, delivery?: Delivery): Decoded<T> | Promise<Decoded<T>>;
  /**
   * Returns plain JSON that decodes to the same arguments, with 64-bit integers and decimals in quotes. It is for hosts
   * that parse arguments and send them again. A Standard Schema's own validation and transforms don't run.
   */
  canonical(raw: unknown, delivery?: Delivery): Decoded<JsonValue>;
}

/** Makes the decoder for a schema. Throws a TypeError that names the unsupported part. */
export function createDecoder<S extends Schema>(schema: S, options: DecoderOptions = {}): Decoder<Infer<S>> {
  const { unknownKeys = 'refuse', root = 'arguments' } = options;
  if (unknownKeys !== 'refuse' && unknownKeys !== 'ignore') {
    throw new TypeError(`unknownKeys must be "refuse" or "ignore", not "${unknownKeys}".`);
  }
  const plan = planFor(schema, root, unknownKeys === 'ignore');
  const rules: InputRules = {
    read: plan.read,
    root,
    limits: resolveLimits(options.limits),
    hasParameters: hasParameters(plan),
    refusesJsonForString: refusesJsonForString(options.jsonForString),
  };
  const { hideInherited } = plan;

  function run(
    raw: unknown,
    delivery: Delivery | undefined,
    mayWait: boolean,
  ): Decoded<unknown> | Promise<Decoded<unknown>> {
    const { value, reading } = readInput(raw, rules, delivery);
    const decoded = plan.validate ? plan.validate(value, reading, mayWait) : reading.conclude(value);
    if (!hideInherited) return decoded;
    const hide = (each: Decoded<unknown>): Decoded<unknown> => ({ ...each, value: hideInherited(each.value) });
    return 'then' in decoded ? decoded.then(hide) : hide(decoded);
  }

  return {
    schema: plan.schema,
    nullDiffersFromAbsent: plan.nullDiffersFromAbsent,
    hideInherited,
    decode: (raw, delivery) => run(raw, delivery, false) as Decoded<Infer<S>>,
    decodeAsync: (raw, delivery) => run(raw, delivery, true) as Decoded<Infer<S>>,
    canonical: (raw, delivery) => canonical(raw, rules, delivery),
  };
}

function hasParameters({ schema }: Plan): boolean {
  return schema.properties === undefined || Object.keys(schema.properties as object).length > 0;
}

function canonical(raw: unknown, rules: InputRules, delivery: Delivery | undefined): Decoded<JsonValue> {
  const { value, reading } = readInput(raw, rules, delivery);
  const coercions = reading.finish();
  const replays = (json: JsonValue): boolean => {
    const again = readInput(JSON.stringify(json), rules);
    return again.reading.failures === 0 && sameValue(again.value, value);
  };
  const plain = toJsonValue(value);
  if (replays(plain)) return { value: plain, coercions };
  // For `string | bigint`, quoting 42 would turn it into a string. So fall back to the value as it was sent.
  const sent = toJsonValue(openEnvelope(raw, rules.root, new Reading(rules.limits, false)));
  if (replays(sent)) return { value: sent, coercions };
  const received = new Words('a number that is rounded if bare and means something else if quoted');
  throw new ArgumentError([new Problem('precision', 'values that plain JSON can carry', received).at('')]);
}
