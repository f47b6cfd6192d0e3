// Where a conversation is cut to fit a request. The cuts stay in place from step to step, so each request starts like
// the previous request and the provider's prompt cache keeps working. When they must move, they move far, so that they
// move rarely.
import { isFeedback } from '../../diagnostics/record/feedback.js';
import { type Message, partsOf, textOf } from '../../diagnostics/record/messages.js';
import { sizeOfAll } from './estimate.js';
import { STUB_CHARS, withShortResults } from './shorten-results.js';

/** Indexes into a conversation's messages. No cut separates a reply from its tool results. */
export interface Cuts {
  /** Messages before this index are left out, except system messages and the user's first and latest messages. */
  readonly drop: number;
  /** Results before this index are shortened to `STUB_CHARS`. */
  readonly stub: number;
  /** Results before this index are shortened to `capChars`. */
  readonly cap: number;
  readonly capChars: number;
  /** The user's first message is left out too. The latest is always sent. */
  readonly dropsFirst?: true | undefined;
}

/** Nothing is cut. */
export const UNCUT: Cuts = { drop: 0, stub: 0, cap: 0, capChars: 0 };

/**
 * The messages to send. `kept` are from before `drop`, and `rest` from after it. The caller puts a note between them.
 */
export interface View {
  readonly kept: Message[];
  readonly rest: Message[];
  /** How many results are shortened. */
  readonly results: number;
}

/** The most characters in one result, after a provider has refused a request for its size. */
const REFUSED_CAP = 50_000;

const isUsers = (message: Message | undefined): boolean => message?.role === 'user' && !isFeedback(textOf(message));

/**
 * Binary search for the first index from `low` to `high` that is `enough`, or else `high`. Once an index is enough,
 * every later index must be too.
 */
function firstThat(low: number, high: number, enough: (index: number) => boolean): number {
  let [from, to] = [low, high];
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (enough(middle)) to = middle;
    else from = middle + 1;
  }
  return to;
}

/** Chooses and applies the cuts for one request's conversation. */
export class Cutter {
  readonly #messages: readonly Message[];
  readonly #limitFor: (toolName: string) => number;
  readonly #noteSize: number;

  /**
   * @param limitFor A tool's `maxResultChars`, which applies whatever the cuts are.
   * @param noteSize The room to reserve for the note that replaces dropped messages.
   */
  constructor(messages: readonly Message[], limitFor: (toolName: string) => number, noteSize: number) {
    this.#messages = messages;
    this.#limitFor = limitFor;
    this.#noteSize = noteSize;
  }

  view(cuts: Cuts): View {
    const { drop, stub, cap, capChars } = cuts;
    const rest: Message[] = [];
    let results = 0;
    for (let index = drop; index < this.#messages.length; index++) {
      const message = this.#messages[index] as Message;
      const most = index < stub ? STUB_CHARS : index < cap ? capChars : Number.POSITIVE_INFINITY;
      const sent = withShortResults(message, (toolName) => Math.min(most, this.#limitFor(toolName)));
      if (sent !== message) results += partsOf(sent).filter((part, place) => part !== message.content[place]).length;
      rest.push(sent);
    }
    return { kept: this.#keptBefore(cuts), rest, results };
  }

  sizeOf(cuts: Cuts): number {
    const { kept, rest } = this.view(cuts);
    return sizeOfAll(kept) + sizeOfAll(rest) + (kept.length < cuts.drop ? this.#noteSize : 0);
  }

  /**
   * Cuts that bring the size to about `target`. It keeps the last two steps if the result is within `limit`, and
   * otherwise keeps less and less. The last attempt is returned even if it is still too large.
   */
  toFit(before: Cuts, target: number, limit: number): Cuts {
    const ways = [{ steps: 2 }, { steps: 1 }, { steps: 0 }, { steps: 0, dropsFirst: true as const }];
    let cuts = before;
    for (const { steps, dropsFirst } of ways) {
      cuts = this.#keeping(steps, { ...before, ...(dropsFirst && { dropsFirst }) }, target, limit);
      if (this.sizeOf(cuts) <= limit) break;
    }
    return cuts;
  }

  /**
   * Cuts for a request that a provider refused for its size. They halve the part that can be shortened. Returns
   * undefined if nothing more can be cut.
   */
  afterRefusal(before: Cuts): Cuts | undefined {
    const cap = this.#messages.length;
    const size = this.sizeOf(before);
    const capped = {
      ...before,
      cap,
      capChars: before.cap === cap ? Math.min(before.capChars, REFUSED_CAP) : REFUSED_CAP,
    };
    const least = { ...capped, drop: this.#startOfLatest(2, before), capChars: STUB_CHARS };
    const half = (size + Math.min(size, this.sizeOf(least))) / 2;
    const halved = this.toFit(capped, half, half);
    if (this.sizeOf(halved) < size * 0.9) return halved;
    const shortest = this.toFit(capped, 0, 0);
    return this.sizeOf(shortest) < size ? shortest : undefined;
  }

  /**
   * Cuts that keep the last `steps` steps. If those alone are too large, it caps their results. It then shortens old
   * results, and drops old steps only if that is not enough.
   */
  #keeping(steps: number, before: Cuts, target: number, limit: number): Cuts {
    const latest = this.#startOfLatest(steps, before);
    const floorOf = (cuts: Cuts): number => this.sizeOf({ ...cuts, drop: latest });
    let cuts = before;
    if (floorOf(cuts) > Math.max(target, limit * 0.75)) {
      const capped = (capChars: number): Cuts => ({ ...before, cap: this.#messages.length, capChars });
      const caps = Array.from({ length: 16 }, (_, halvings) => STUB_CHARS * 2 ** (15 - halvings));
      cuts = capped(
        caps[firstThat(0, 15, (index) => floorOf(capped(caps[index] as number)) <= target * 0.8)] as number,
      );
    }
    const floor = floorOf(cuts);
    const goal = Math.max(target, floor + (limit - floor) / 4);
    const moved = (key: 'stub' | 'drop', size: number): Cuts => {
      const at = (index: number): Cuts => ({ ...cuts, [key]: this.#boundaryFrom(index) });
      return at(
        firstThat(
          Math.min(cuts[key], latest),
          Math.max(cuts[key], latest),
          (index) => index >= cuts[key] && this.sizeOf(at(index)) <= size,
        ),
      );
    };
    cuts = moved('stub', goal);
    // Dropping steps may need a paid summary, so drop enough that the next few moves only have to shorten results.
    return this.sizeOf(cuts) <= goal ? cuts : moved('drop', (floor + goal) / 2);
  }

  /** The index where the last `steps` steps start. A step that the model has yet to answer is always included. */
  #startOfLatest(steps: number, { drop }: Cuts): number {
    const messages = this.#messages;
    let start = messages.length;
    for (let left = steps || (isUsers(messages.at(-1)) ? 0 : 1); left > 0 && start > drop; )
      if (messages[--start]?.role === 'assistant') left--;
    return Math.max(start === messages.length ? start - 1 : start, drop);
  }

  /** The first index from `index` on where a cut would not separate a reply from its results. */
  #boundaryFrom(index: number): number {
    let boundary = index;
    while (this.#messages[boundary]?.role === 'tool') boundary++;
    return boundary;
  }

  /** The messages before `drop` that are still sent: system messages, and the user's first and latest. */
  #keptBefore({ drop, dropsFirst }: Cuts): Message[] {
    if (drop === 0) return [];
    const messages = this.#messages;
    const tasks = new Set<number>();
    if (!dropsFirst) for (let at = messages.findIndex(isUsers); isUsers(messages[at]); at++) tasks.add(at);
    for (let at = messages.findLastIndex(isUsers); isUsers(messages[at]); at--) {
      tasks.add(at);
      if (dropsFirst) break;
    }
    return messages.slice(0, drop).filter(({ role }, index) => role === 'system' || tasks.has(index));
  }
}
