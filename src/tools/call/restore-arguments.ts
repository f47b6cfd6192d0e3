import type { Arguments } from '../../diagnostics/record/types.js';
import { mutableCopy } from '../../values/copy.js';
import { identityOf, isOpaque } from '../../values/identity.js';
import { toPlainText } from '../../values/plain-json.js';
import { kindOf, tagOf } from '../../values/value-kind.js';
import type { ActiveCall } from './active-call.js';

/** `first`, with what is on record wherever a second decoding came out differently, as a random id or the time does. */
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
 * Makes the arguments again that a call had earlier. They always come from the tool's present schema, since those on
 * record have lost their classes, and may no longer be what the function expects.
 * @returns The first reading that `fits`, if any does.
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
    // Long enough for a default of the present time to differ.
    await cancellation.sleep(2);
    const merged = withRecordedParts(sent, (await decode(raw, delivery)) ?? sent, recorded) as Arguments;
    if (fits(merged)) return merged;
  }
  const read = await decode(toPlainText(recorded));
  return read && !isOpaque(read) && fits(read) ? read : undefined;
}
