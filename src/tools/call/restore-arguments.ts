import type { Arguments } from '../../diagnostics/record/types.js';
import { mutableCopy } from '../../values/copy.js';
import { identityOf, isOpaque } from '../../values/identity.js';
import { toPlainText } from '../../values/plain-json.js';
import { kindOf, tagOf } from '../../values/value-kind.js';
import type { ActiveCall } from './active-call.js';

/**
 * Returns `first`, but takes the recorded value wherever two decodings differ. Such a part comes from a default that
 * changes, such as a random id or the current time.
 */
function withRecordedParts(first: unknown, second: unknown, recorded: unknown): unknown {
  if (identityOf(first) === identityOf(second) || tagOf(Object(first)) !== tagOf(Object(recorded))) return first;
  const kind = typeof first === 'object' && first ? kindOf(first) : undefined;
  if (kind !== 'plain' && kind !== 'array') return isOpaque(first) ? first : mutableCopy(recorded);
  const parts = Object.entries(first as object).map(([key, part]) => [
    key,
    withRecordedParts(part, Object(second)[key], Object(recorded)[key]),
  ]);
  return kind === 'array' ? parts.map(([, part]) => part) : Object.fromEntries(parts);
}

/**
 * Rebuilds the arguments that a call had before a pause or a retry. They are decoded with the tool's current schema,
 * because recorded arguments have lost their classes and may no longer be what the function expects.
 * @returns The first candidate that `fits`, or undefined.
 */
export async function restoreArguments(
  { spec, request }: ActiveCall,
  recorded: Arguments,
  fits: (args: Arguments) => boolean,
): Promise<Arguments | undefined> {
  const { raw, delivery, cancellation } = request;
  const decode = async (...input: [unknown, typeof delivery?]): Promise<Arguments | undefined> => {
    try {
      return (await cancellation.race(spec.decoder.decodeAsync(...input))).value;
    } catch {
      return undefined;
    }
  };
  const sent = await decode(raw, delivery);
  if (sent && fits(sent)) return sent;
  if (sent) {
    // Wait until a default of the current time would come out differently.
    await cancellation.sleep(2);
    const merged = withRecordedParts(sent, (await decode(raw, delivery)) ?? sent, recorded) as Arguments;
    if (fits(merged)) return merged;
  }
  const read = await decode(toPlainText(recorded));
  return read && !isOpaque(read) && fits(read) ? read : undefined;
}
