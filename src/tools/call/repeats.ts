import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import { REDACTION_MARK, type ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import type { JsonValue } from '../../values/json-value.js';
import { toPlainJson } from '../../values/plain-json.js';

type Fields = Readonly<Record<string, JsonValue | undefined>>;

function isSame(recorded: JsonValue | undefined, sent: JsonValue | undefined, schema: JsonSchema | undefined): boolean {
  // A default that is spelled out is the same as one that is left out.
  const [a = schema?.default, b = schema?.default] = [recorded, sent];
  // What a store has blanked out could have been anything.
  if (typeof a === 'string' && REDACTION_MARK.test(a)) return b !== undefined;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const parts = schema?.properties as Readonly<Record<string, JsonSchema>> | undefined;
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].every((key) =>
    isSame(
      (a as Fields)[key],
      (b as Fields)[key],
      Array.isArray(a) ? (schema?.items as JsonSchema | undefined) : parts?.[key],
    ),
  );
}

/** The calls of one tool that had these arguments, however they were spelled or ordered. */
export function sameCalls(
  calls: readonly ToolCallDiagnostics[],
  toolName: string,
  args: unknown,
  schema?: JsonSchema,
): ToolCallDiagnostics[] {
  const candidates = calls.filter((call) => call.toolName === toolName && call.arguments !== undefined);
  if (candidates.length === 0) return candidates;
  const sent = toPlainJson(args);
  return candidates.filter((call) => isSame(toPlainJson(call.arguments), sent, schema));
}
