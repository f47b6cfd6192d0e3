import type { ToolProgress } from '../../../diagnostics/live/events.js';
import { shorten } from '../../../values/shorten.js';

/** After a burst of this many, one notification is sent in each interval. */
const BURST = 20;
const INTERVAL_MS = 100;
const MAX_MESSAGE_LENGTH = 1000;

/** How far a call has come, as the protocol says it. */
export interface Position {
  readonly progress: number;
  readonly total?: number;
  readonly message?: string;
}

/** Sends one call's progress as the protocol wants it: always increasing, at a limited rate, and not after `stop`. */
export class ProgressSender {
  readonly #send: (position: Position) => Promise<void>;
  #last: number | undefined;
  /** The highest `done` so far, and the total that goes with it. */
  #done = Number.NEGATIVE_INFINITY;
  #total: number | undefined;
  /** The latest report that is not sent yet. */
  #pending: Position | undefined;
  /** When those that were sent would all have been due, at one in each interval. */
  #dueAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(send: (position: Position) => Promise<void>) {
    this.#send = send;
  }

  readonly report = ({ done, total, message }: ToolProgress): void => {
    if (done === undefined || done >= this.#done) {
      this.#done = done ?? this.#done;
      this.#total = total ?? this.#total;
    }
    // A report that is no further on still shows that the call is alive, so it goes out a very small step ahead.
    const last = this.#last;
    const isAhead = done !== undefined && (last === undefined || done > last);
    const progress = isAhead ? done : last === undefined ? 0 : last + Math.max(1e-9, Math.abs(last) * 1e-15);
    this.#last = progress;
    this.#pending = {
      progress,
      ...(this.#total !== undefined && progress <= this.#total && { total: this.#total }),
      ...(message !== undefined && { message: shorten(message, MAX_MESSAGE_LENGTH) }),
    };
    if (!this.#timer) this.#flush();
  };

  /** Call it before the answer is sent. */
  stop(): void {
    clearTimeout(this.#timer);
  }

  #flush(): void {
    const now = performance.now();
    const wait = this.#dueAt - now - (BURST - 1) * INTERVAL_MS;
    this.#timer = wait > 0 ? setTimeout(() => this.#flush(), wait) : undefined;
    if (this.#timer) return;
    this.#dueAt = Math.max(this.#dueAt, now) + INTERVAL_MS;
    // A client that has left is no reason to disturb the call.
    this.#send(this.#pending as Position).catch(() => {});
  }
}
