import { ArgumentError } from '../../../arguments/argument-error.js';
import { sameValue } from '../../../arguments/json/exact-values.js';
import { parseJson } from '../../../arguments/json/parse-json.js';
import type { TextUnwrapper } from '../../../arguments/unwrap-text.js';
import { classOf } from '../../../values/errors.js';

const MAX_LISTED = 10;

/** What became of one call's arguments. */
export interface Unwrapping {
  /** The text to send instead, if they change. */
  readonly text?: string;
  /** A line for the log. It names places, and never values. */
  readonly note?: string;
}

function listOf(items: readonly (readonly [path: string, what: string])[]): string {
  const listed = items.slice(0, MAX_LISTED).map(([path, what]) => `${path || 'arguments'} (${what})`);
  return `${listed.join(', ')}${items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : ''}`;
}

/** Never throws. Arguments that can't be made to fit stay as they are: whether to refuse them is the server's decision. */
export function unwrapArguments(sent: string, unwrap: TextUnwrapper): Unwrapping {
  try {
    // The client has parsed the model's text and printed it again, so `3.1` may have been `3.10`.
    const { value, coercions } = unwrap(sent, { reprinted: true });
    if (coercions.length > 0) {
      return { text: value, note: `unwrapped ${listOf(coercions.map(({ path, kind }) => [path, kind]))}` };
    }
    if (value === sent || sameValue(parseJson(value), parseJson(sent))) return {};
    return { text: value, note: 'removed null from an optional parameter that does not accept null' };
  } catch (error) {
    const why =
      error instanceof ArgumentError ? listOf(error.issues.map(({ path, code }) => [path, code])) : classOf(error);
    return { note: `passed on as sent, could not unwrap ${why}` };
  }
}
