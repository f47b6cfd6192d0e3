import { REDACTION_MARK } from '../diagnostics/record/types.js';
import type { JsonValue } from '../values/json-value.js';

/** Whether redaction could have made `recorded` of `value`: each mark stands for anything, and the rest must match. */
export function couldHide(recorded: JsonValue | undefined, value: JsonValue | undefined): boolean {
  if (typeof recorded !== 'string' || value === undefined) return false;
  const [head = '', ...middle] = recorded.split(REDACTION_MARK);
  const tail = middle.pop();
  if (tail === undefined) return false;
  if (typeof value === 'object') return head + middle.join('') + tail === '';
  const text = String(value);
  if (!text.startsWith(head)) return false;
  let from = head.length;
  for (const part of middle) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return text.slice(from).endsWith(tail);
}

/** The first of `keys` that a recorded key could be hiding. Keys that redaction made equal have a number after them. */
export function hiddenKey(recorded: string, keys: Iterable<string>): string | undefined {
  if (!REDACTION_MARK.test(recorded)) return undefined;
  const unnumbered = recorded.replace(/ \d+$/, '');
  return [...keys].find((key) => couldHide(recorded, key) || couldHide(unnumbered, key));
}
