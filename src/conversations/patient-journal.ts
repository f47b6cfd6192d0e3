import { setTimeout as sleep } from 'node:timers/promises';
import type { Journal } from '../journal/journal.js';
import { Cancellation } from '../tools/call/cancellation.js';

/** How a journal's requests are tried. */
export interface Patience {
  /** For how long a request that fails is tried again. */
  retryMs(): number;
  /** How long one try may go unanswered. */
  readonly timeoutMs: number;
}

async function persist<T>(request: () => Promise<T>, { retryMs, timeoutMs }: Patience): Promise<T> {
  const deadline = performance.now() + retryMs();
  for (let delay = 20; ; delay = Math.min(delay * 2, 1000)) {
    const timed = Cancellation.following([]).child(timeoutMs);
    try {
      return await timed.race(request());
    } catch (error) {
      if (performance.now() + delay > deadline) throw error;
    } finally {
      timed.dispose();
    }
    await sleep(delay);
  }
}

/** A journal that rides out a short outage. No two writers may append the same text. */
export function patientJournal(journal: Journal, patience: Patience): Journal {
  return {
    read: (id, from) => persist(() => journal.read(id, from), patience),
    delete: (id) => persist(() => journal.delete(id), patience),
    append(id, position, entry) {
      let tries = 0;
      return persist(async () => {
        const isRetry = tries++ > 0;
        // A try that failed may have written the entry before its answer was lost.
        return (
          (await journal.append(id, position, entry)) || (isRetry && (await journal.read(id, position))[0] === entry)
        );
      }, patience);
    },
  };
}
