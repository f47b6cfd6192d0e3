import type { JsonValue } from '../arguments/json-schema.js';
import { toPlainJson } from '../diagnostics/plain-json.js';
import type { ToolCallDiagnostics } from '../diagnostics/record.js';

function write(json: JsonValue): string {
  if (typeof json !== 'object' || json === null) return JSON.stringify(json);
  if (Array.isArray(json)) return `[${json.map(write).join()}]`;
  const fields = Object.keys(json).sort();
  return `{${fields.map((key) => `${JSON.stringify(key)}:${write(json[key] as JsonValue)}`).join()}}`;
}

/** A text that is equal for equal arguments, however they were spelled or ordered, and after a trip through a saved record. */
export function identityOf(args: unknown): string {
  return write(toPlainJson(args));
}

/** The calls of one tool that had these arguments. */
export function sameCalls(
  calls: readonly ToolCallDiagnostics[],
  toolName: string,
  args: unknown,
): ToolCallDiagnostics[] {
  const candidates = calls.filter((call) => call.toolName === toolName && call.arguments !== undefined);
  if (candidates.length === 0) return candidates;
  const identity = identityOf(args);
  return candidates.filter((call) => identityOf(call.arguments) === identity);
}
