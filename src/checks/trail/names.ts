import { lazyPattern } from '../../values/lazy-pattern.js';
import { isKnownAction, stemOf } from '../claims/verbs.js';

const WORD = lazyPattern(String.raw`\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{L}+|\d+`, 'gu');
const READS =
  /^(?:get|list|search|find|read|fetch|look|lookup|query|view|show|describe|retrieve|check|count|calculate|think|grep|glob|ls|cat)$/;
const ALSO_WRITES = /^(?:or|and|create|update|set|delete|remove|add|send|mark|in|out)$/;
/** These say so later in a name too. `check`, `count` and `query` don't: `deposit_check`, `run_query`. */
const READS_LATER = /^(?:get|list|search|find|fetch|lookup|describe|retrieve)$/;
const ENDS_AS_READ = /^(?:read|availability|status|details|info|history|balance)$/;
/** More signs of a write, besides the verbs that claims are made with. */
const ACTS = /^(?:to|from|wipe|prune|trim|flush|refresh|report|bump|increment|decrement|reorder|sort|forget)$/;
/** In a tool's name these are things more often than verbs: `order_status`, `files_list`. */
const THINGS = /^(?:order|file|message|email|mail|issue|comment|contact|log|record|booking|payment|\w+[^s]s)$/;

/** The words of a name in any style, in lower case: `orderIDs`, `order_ids` and `Order.ids` all give `order` and `ids`. */
export function wordsOfName(name: string): string[] {
  return (name.match(WORD()) ?? []).map((word) => word.toLowerCase());
}

/** Whether a tool's name says that it only reads, as `get_order`, `calendar.search_events` and `rooms_list` do. */
export function isNamedAsRead(toolName: string): boolean {
  const words = wordsOfName(toolName.split(/__|[./:]/).at(-1) ?? '');
  if (words.some((word) => ALSO_WRITES.test(word))) return false;
  if (READS.test(words[0] ?? '')) return true;
  const acts = words.some((word) => ACTS.test(word) || (!THINGS.test(word) && isKnownAction(stemOf(word))));
  return !acts && (words.some((word) => READS_LATER.test(word)) || ENDS_AS_READ.test(words.at(-1) ?? ''));
}
