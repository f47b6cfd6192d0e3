import { setImmediate as nextTask } from 'node:timers/promises';

/** A promise that is resolved from outside. */
class Latch {
  open: () => void = () => undefined;
  readonly opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });
}

interface Place {
  readonly rank: number;
  /** It has a check, so it runs after every earlier call, and before every later one. */
  readonly alone: boolean;
  readonly started: Latch;
  readonly ended: Latch;
}

/**
 * Runs one turn's calls in the model's order, although hosts start them all at once. A call is added only when the host
 * is known to make it. Otherwise later calls could wait for ever on one that stopped for approval.
 */
export class CallOrder {
  readonly #places = new Map<string, Place>();

  /** Notes that the host will make this call. Without a rank, it comes after those noted so far. */
  expect(id: string, alone: boolean, rank: number = this.#places.size): void {
    if (!this.#places.has(id)) this.#places.set(id, { rank, alone, started: new Latch(), ended: new Latch() });
  }

  /** Resolves when it is this call's turn. */
  async turnOf(id: string): Promise<void> {
    // The host starts all of a turn's calls in one event-loop task, so after this wait they are all registered.
    await nextTask();
    const own = this.#places.get(id);
    if (!own) return;
    for (const earlier of this.#places.values()) {
      if (earlier.rank < own.rank) await (own.alone || earlier.alone ? earlier.ended : earlier.started).opened;
    }
  }

  started(id: string): void {
    this.#places.get(id)?.started.open();
  }

  /** Notes that a call is over, whether or not it ever started. */
  ended(id: string): void {
    this.started(id);
    this.#places.get(id)?.ended.open();
  }
}
