import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import type { Subschema } from '../../arguments/schemas/subschemas.js';
import { withDefaults } from '../../arguments/schemas/with-defaults.js';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import { REDACTION_MARK, type ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { digestOf, identityOf, isOpaque } from '../../values/identity.js';
import { toPlainJson } from '../../values/plain-json.js';
import { reviveValue, saveValue } from '../../values/saved-value.js';
import { declaredNameOf } from '../spec.js';
import type { ActiveCall } from './active-call.js';
import { refused } from './endings.js';

/** If `copies` defaults to 1, then `{}` and `{"copies": 1}` count as the same call. */
function spelledOut(args: unknown, schema: JsonSchema | undefined): unknown {
  return withDefaults(toPlainJson(args), schema as Subschema | undefined);
}

function mayBeSame(recorded: unknown, sent: unknown): boolean {
  // A redacted value could have been anything.
  if (typeof recorded === 'string' && REDACTION_MARK.test(recorded)) return sent !== undefined;
  if (typeof recorded !== 'object' || typeof sent !== 'object' || !recorded || !sent) return recorded === sent;
  if (Array.isArray(recorded) !== Array.isArray(sent)) return false;
  const keys = new Set([...Object.keys(recorded), ...Object.keys(sent)]);
  return [...keys].every((key) => mayBeSame(Reflect.get(recorded, key), Reflect.get(sent, key)));
}

/** Returns the calls of a tool that may have had these arguments. Key order and omitted defaults make no difference. */
export function sameCalls(
  calls: readonly ToolCallDiagnostics[],
  toolName: string,
  args: unknown,
  schema?: JsonSchema,
): ToolCallDiagnostics[] {
  const candidates = calls.filter((call) => call.toolName === toolName && call.arguments !== undefined);
  if (candidates.length === 0) return candidates;
  const sent = spelledOut(args, schema);
  return candidates.filter((call) => mayBeSame(spelledOut(call.arguments, schema), sent));
}

/** Returns the JSON that was sent, if the arguments have private fields that can't be compared. Otherwise null. */
function hiddenPartOf({ spec, args }: ActiveCall, raw: string | undefined): unknown {
  if (!isOpaque(args)) return null;
  try {
    return spelledOut(spec.decoder.canonical(raw).value, spec.decoder.schema);
  } catch {
    return raw;
  }
}

/** Hashes a call's key, tool and arguments. It lets a retry be recognised even after the arguments are redacted. */
export function effectDigestOf(call: ActiveCall, idempotencyKey: string): string {
  const { spec, args, entry } = call;
  const hidden = hiddenPartOf(call, entry?.rawArguments);
  return digestOf([idempotencyKey, declaredNameOf(spec), spelledOut(args, spec.decoder.schema), hidden], 32);
}

/** Whether `call` is a retry of `earlier`. Undefined if redaction makes it impossible to tell. */
function isRetryOf(earlier: ToolCallDiagnostics, call: ActiveCall): boolean | undefined {
  const { argumentsDigest, idempotencyKey, rawArguments } = earlier;
  if (argumentsDigest !== undefined) return argumentsDigest === effectDigestOf(call, idempotencyKey);
  if (REDACTION_MARK.test(identityOf(earlier.arguments))) return undefined;
  return identityOf(hiddenPartOf(call, rawArguments)) === identityOf(hiddenPartOf(call, call.entry?.rawArguments));
}

/**
 * The stage that refuses to repeat a write whose outcome is unknown. If the tool is idempotent, the repeat is allowed,
 * and gets the earlier call's idempotency key.
 */
export function guardRepeat(call: ActiveCall): CallEnd | undefined {
  const { entry, spec, args } = call;
  if (!entry?.run.shared.unknownCalls.length || (call.readOnly && !spec.idempotent)) return undefined;
  const { unknownCalls } = entry.run.shared;
  // A saved record may hold only the class name of an instance, so compare that form too.
  const forms = isOpaque(args) ? [args, reviveValue(saveValue(args))] : [args];
  const alike = forms.flatMap((form) => sameCalls(unknownCalls, spec.name, form, spec.decoder.schema));
  const retried = spec.idempotent ? alike.find((earlier) => isRetryOf(earlier, call)) : undefined;
  if (retried) entry.idempotencyKey = retried.idempotencyKey;
  if (retried || call.readOnly || alike.every((earlier) => spec.idempotent && isRetryOf(earlier, call) === false))
    return undefined;
  return refused('repeat', 'The same call was cut off earlier and may have taken effect. Find out whether it did.');
}
