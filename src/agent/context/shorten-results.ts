import { READ_RESULT } from '../../diagnostics/record/feedback.js';
import type { Message, ToolOutput, ToolResultPart } from '../../diagnostics/record/messages.js';
import { deepFreeze } from '../../values/copy.js';
import { lazyPattern } from '../../values/lazy-pattern.js';
import { toPlainText } from '../../values/plain-json.js';

/** The length that an old result is shortened to. At this limit or below, images and files are removed too. */
export const STUB_CHARS = 400;

/** How far a cut may move to avoid splitting a word. Half of an id or an amount would look like a different value. */
const LONGEST_WORD = 80;
const IN_WORD = lazyPattern(String.raw`[\p{L}\p{N}\p{Cs}_.,@-]`, 'u');

/** The text of a result. */
export function textOfOutput(output: ToolOutput): string {
  if (output.type === 'content')
    return output.value.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  return 'value' in output ? toPlainText(output.value) : (output.reason ?? '');
}

/**
 * The position nearest to `index`, in one direction, that does not split a word. If there is none within `reach`, it
 * only avoids splitting a surrogate pair.
 */
export function breakNear(text: string, index: number, direction: 1 | -1, reach: number = LONGEST_WORD): number {
  for (let at = index; Math.abs(at - index) <= Math.min(reach, LONGEST_WORD); at += direction) {
    if (!IN_WORD().test(text[at - 1] ?? ' ') || !IN_WORD().test(text[at] ?? ' ')) return at;
  }
  return /[\udc00-\udfff]/.test(text[index] ?? '') ? index + direction : index;
}

/** Tells the model how to continue reading a result from `offset`. */
export function howToRead(callId: string, offset: number): string {
  return `call ${READ_RESULT} with ${JSON.stringify({ callId, offset })}`;
}

/** Replaces the middle of a text with a notice. Returns the text unchanged if it fits, or would get no shorter. */
export function withoutMiddle(text: string, limit: number, notice: (from: number, count: number) => string): string {
  if (text.length <= limit) return text;
  const kept = Math.max(limit - notice(text.length, text.length).length - 2, Math.min(limit, 160));
  const [head, tail] = [Math.ceil(kept * 0.6), Math.floor(kept * 0.4)];
  const from = breakNear(text, head, -1, head / 2);
  const to = breakNear(text, text.length - tail, 1, tail / 2);
  const short = `${text.slice(0, from)}\n${notice(from, to - from)}\n${text.slice(to)}`;
  return short.length < text.length ? short : text;
}

function shortened(part: ToolResultPart, limit: number): ToolResultPart {
  const { output, toolCallId } = part;
  if (output.type === 'execution-denied' || limit === Number.POSITIVE_INFINITY) return part;
  const text = textOfOutput(output);
  const notice = (from: number, count: number): string =>
    `[… ${count} of ${text.length} characters are left out here. To read them, ${howToRead(toolCallId, from)}. …]`;
  const short = withoutMiddle(text, limit, notice);
  const files = output.type === 'content' ? output.value.filter(({ type }) => type !== 'text') : [];
  if (files.length > 0 && limit <= STUB_CHARS)
    return {
      ...part,
      output: { type: 'text', value: `${short}\n[${files.length} image(s) or file(s) are left out.]` },
    };
  if (short === text) return part;
  if (files.length > 0)
    return { ...part, output: { type: 'content', value: [{ type: 'text', text: short }, ...files] } };
  return { ...part, output: { type: output.type.startsWith('error') ? 'error-text' : 'text', value: short } };
}

/**
 * Shortened messages, by original and limits. The record compares messages by identity to store each only once, so
 * shortening a message the same way twice must return the same object.
 */
const known = new WeakMap<Message, Map<string, Message>>();

/** Shortens each result in a tool message to its limit. Returns the same message if nothing is too long. */
export function withShortResults(message: Message, limitFor: (toolName: string) => number): Message {
  if (message.role !== 'tool') return message;
  const limits = message.content.map((part) =>
    part.type === 'tool-result' ? limitFor(part.toolName) : Number.POSITIVE_INFINITY,
  );
  if (!limits.some(Number.isFinite)) return message;
  const forms = known.get(message) ?? new Map<string, Message>();
  const key = limits.join();
  if (!forms.has(key)) {
    const content = message.content.map((part, index) =>
      part.type === 'tool-result' ? shortened(part, limits[index] as number) : part,
    );
    const same = content.every((part, index) => part === message.content[index]);
    known.set(message, forms.set(key, same ? message : deepFreeze({ ...message, content })));
  }
  return forms.get(key) as Message;
}
