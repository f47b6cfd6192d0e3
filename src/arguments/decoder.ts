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
  /** `ignore` drops unknown keys and notes them; a misspelling of a declared key is still refused. Default `refuse`. */
  readonly unknownKeys?: 'refuse' | 'ignore' | undefined;
  /**
   * What becomes of an array or object that is sent for a string. With `accept`, the default, it is read as its JSON
   * text and the model is told so.
   */
  readonly jsonForString?: 'accept' | 'refuse' | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** `value` reads one value of any type, such as a final answer. Default `arguments`. */
  readonly root?: Root | undefined;
}

/** Decodes input for one schema. `raw` is text or an already parsed value, and is never changed. */
export interface Decoder<T> {
  /** The schema as advertised: 2020-12, inlined except for recursion. */
  readonly schema: JsonSchema;
  /** Whether anywhere an explicit null decodes differently from a missing key. */
  readonly nullDiffersFromAbsent: boolean;
  /**
   * Set if a parameter is named like an inherited member, such as `constructor`. Decoded values read it as undefined
   * when it is absent, but a copy of them does not until it has been through this.
   */
  readonly hideInherited?: HideInherited | undefined;
  /** Throws `ArgumentError` for bad input. A schema with an async refinement needs `decodeAsync`. */
  decode(raw: unknown, delivery?: Delivery): Decoded<T>;
  /** Like `decode`, and gives a promise only when an async refinement needs one. */
  decodeAsync(raw: unknown, delivery?: Delivery): Decoded<T> | Promise<Decoded<T>>;
  /**
   * Unwraps without running a Standard Schema's own validation or transforms. The value is plain JSON that decodes to
   * the same arguments, with 64-bit integers and decimals quoted: for hosts that parse and replay arguments.
   */
  canonical(raw: unknown, delivery?: Delivery): Decoded<JsonValue>;
}

/** Makes the decoder of a schema. Throws a TypeError that names whatever is unsupported in it. */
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
  // In `string | bigint`, quoting 42 would change its member, so the value stays as it was sent.
  const sent = toJsonValue(openEnvelope(raw, rules.root, new Reading(rules.limits, false)));
  if (replays(sent)) return { value: sent, coercions };
  const received = new Words('a number that is rounded if bare and means something else if quoted');
  throw new ArgumentError([new Problem('precision', 'values that plain JSON can carry', received).at('')]);
}
