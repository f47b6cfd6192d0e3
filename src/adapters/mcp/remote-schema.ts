import { isDataObject } from '../../arguments/json/exact-json.js';
import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import { createTextUnwrapper, type TextUnwrapper } from '../../arguments/unwrap-text.js';
import { messageOf } from '../../values/errors.js';

/** Another server's input schema, ready for use. */
export interface RemoteSchema {
  /** The schema, without whatever could not be read. */
  readonly schema: JsonSchema;
  readonly unwrap: TextUnwrapper;
  /** Why a part was left out, if one was. */
  readonly problem?: string;
}

function attempt(schema: JsonSchema): RemoteSchema | undefined {
  try {
    return { schema, unwrap: createTextUnwrapper(schema) };
  } catch {
    return undefined;
  }
}

/** The same parameters, where each that can't be read takes any value. */
function readableParts({ properties, required, $schema, $defs, definitions }: JsonSchema): JsonSchema {
  const root = { type: 'object', $schema, $defs, definitions };
  const parts = Object.entries(isDataObject(properties) ? properties : {}).map(([key, part]) => {
    if (attempt({ ...root, properties: { [key]: part } })) return [key, part];
    return [key, isDataObject(part) && typeof part.description === 'string' ? { description: part.description } : {}];
  });
  const names = Array.isArray(required) && { required: required.filter((name) => typeof name === 'string') };
  return { ...root, properties: Object.fromEntries(parts), ...names };
}

/** Never throws: the user can't fix another server's schema, so a value whose part is unreadable goes on as sent. */
export function readRemoteSchema(given: JsonSchema): RemoteSchema {
  const schema = { ...given, type: 'object' };
  try {
    return { schema, unwrap: createTextUnwrapper(schema) };
  } catch (error) {
    const usable = attempt(readableParts(given)) ?? (attempt({ type: 'object' }) as RemoteSchema);
    return { ...usable, problem: messageOf(error) };
  }
}
