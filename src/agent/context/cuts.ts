// Where a conversation is cut to fit a request. The cuts stay where they are from step to step, so each request begins
// as the one before did, and a provider's prompt cache keeps working. When they have to move, they move far.
import { isFeedback } from '../../diagnostics/record/feedback.js';
import { type Message, partsOf, textOf } from '../../diagnostics/record/messages.js';
import { sizeOfAll } from './estimate.js';
import { STUB_CHARS, withShortResults } from './shorten-results.js';

/** Places in a conversation's messages. None lies between a reply and its results. */
export interface Cuts {
  /** The messages before it are left out, apart from instructions and the user's task. */
  readonly drop: number;
  /** The results before it are stubs. */
  readonly stub: number;
  /** The results before it have at most `capChars`. */
  readonly cap: number;
  readonly capChars: number;
  /** The user's first message goes too. The latest always stays. */
  readonly dropsFirst?: true | undefined;
}

/** Nothing is cut. */
export const UNCUT: Cuts = { drop: 0, stub: 0, cap: 0, capChars: 0 };

/** What is sent of a conversation: `kept` from before the cut, then a note on what is missing, then `rest`. */
export interface View {
  readonly kept: Message[];
  readonly rest: Message[];
  /** How many results are shortened. */
  readonly results: number;
}

/** The most that one result may have, once a provider has refused a request for its size. */
const REFUSED_CAP = 50_000;

const isUsers = (message: Message | undefined): boolean => message?.role === 'user' && !isFeedback(textOf(message));

/** The first index from `low` to `high` that is `enough`, or else `high`. Later ones are always more so. */
function firstThat(low: number, high: number, enough: (index: number) => boolean): number {
  let [from, to] = [low, high];
  while (from < to) {
    const middle = (from + to) >>> 1;
    if (enough(middle)) to = middle;
    else from = middle + 1;
  }
  return to;
}

/** One request's conversation, and the ways to cut it. */
export class Cutter {
  readonly #messages: readonly Message[];
  readonly #limitFor: (toolName: string) => number;
  readonly #noteSize: number;

  /**
   * @param limitFor The limit on a tool's results, wherever they are.
   * @param noteSize The room to leave for the note on messages that are left out.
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

  /** Cuts that bring the conversation to about `target`, and under `limit` if any can. */
  toFit(before: Cuts, target: number, limit: number): Cuts {
    const ways = [{ steps: 2 }, { steps: 1 }, { steps: 0 }, { steps: 0, dropsFirst: true as const }];
    let cuts = before;
    for (const { steps, dropsFirst } of ways) {
      cuts = this.#keeping(steps, { ...before, ...(dropsFirst && { dropsFirst }) }, target, limit);
      if (this.sizeOf(cuts) <= limit) break;
    }
    return cuts;
  }

  /** Cuts for a request that a provider has refused for its size. They halve what can go. Undefined if nothing can. */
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
    // Dropping can cost a summary, so it makes room for several moves.
    return this.sizeOf(cuts) <= goal ? cuts : moved('drop', (floor + goal) / 2);
  }

  /** Where the latest steps begin. The step that the model has yet to answer is always among them. */
  #startOfLatest(steps: number, { drop }: Cuts): number {
    const messages = this.#messages;
    let start = messages.length;
    for (let left = steps || (isUsers(messages.at(-1)) ? 0 : 1); left > 0 && start > drop; )
      if (messages[--start]?.role === 'assistant') left--;
    return Math.max(start === messages.length ? start - 1 : start, drop);
  }

  #boundaryFrom(index: number): number {
    let boundary = index;
    while (this.#messages[boundary]?.role === 'tool') boundary++;
    return boundary;
  }

  /** System messages, and the user's first and latest words. */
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
