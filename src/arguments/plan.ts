import type { Root } from './envelope.js';
import type { Schema } from './infer.js';
import type { JsonSchema } from './json-schema.js';
import type { Coercion, Reader, Reading } from './reading.js';
import { isShape, nodeOf } from './shape.js';
import { compileShape } from './shape-reader.js';
import { schemaOf } from './shape-schema.js';

type Validated = { readonly value: unknown; readonly coercions: readonly Coercion[] };

/** All that a decoder needs to know of a schema, whatever its kind. */
export interface Plan {
  readonly schema: JsonSchema;
  readonly read: Reader;
  readonly nullDiffersFromAbsent: boolean;
  /** A Standard Schema's own validation, which follows the reading. */
  readonly validate?: (value: unknown, reading: Reading, mayWait: boolean) => Validated | Promise<Validated>;
}

/** Prepares a schema of any kind. Throws a TypeError that names whatever is unsupported in it. */
export function planFor(schema: Schema, _root: Root, ignoreUnknown: boolean): Plan {
  if (!isShape(schema)) throw new TypeError('Only shapes are supported so far.');
  return { ...compileShape(nodeOf(schema), ignoreUnknown), schema: schemaOf(schema, 'input') };
}
