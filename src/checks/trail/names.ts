import { lazyPattern } from '../../values/lazy-pattern.js';

const WORD = lazyPattern(String.raw`\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{L}+|\d+`, 'gu');
const READS =
  /^(?:get|list|search|find|read|fetch|look|lookup|query|view|show|describe|retrieve|check|count|calculate|think|grep|glob|ls|cat)$/;
const ALSO_WRITES = /^(?:or|and|create|update|set|delete|remove|add|send|mark|in|out)$/;

/** The words of a name in any style, in lower case: `orderIDs`, `order_ids` and `Order.ids` all give `order` and `ids`. */
export function wordsOfName(name: string): string[] {
  return (name.match(WORD()) ?? []).map((word) => word.toLowerCase());
}

/** Whether a tool's name says that it only reads, as `get_order` and `calendar.search_events` do. */
export function isNamedAsRead(toolName: string): boolean {
  const words = wordsOfName(toolName.split(/__|[./:]/).at(-1) ?? '');
  return READS.test(words[0] ?? '') && !words.some((word) => ALSO_WRITES.test(word));
}
