import { setTimeout as sleep } from 'node:timers/promises';
import { Cancellation } from '../tools/call/cancellation.js';
import type { Journal } from './journal.js';
import { SilenceError, withSilenceLimit } from './silence.js';

/** How long to retry a failing journal when no run is in progress. */
export const RETRY_MS = 1000;

/** The default for how long a connection may be silent on a request's first try. */
export const SILENCE_MS = 5000;

/**
 * A slow statement looks like a dead connection. So a silent request is retried with twice the limit, up to this many
 * times.
 */
const DOUBLINGS = 2;

/** How a journal's requests are tried. */
export interface Patience {
  /** For how long a request that fails is tried again. */
  retryMs(): number;
  /** How long one try may go unanswered. */
  readonly timeoutMs: number;
  /** How long a connection may be silent on the first try. Storage that can't detect silence ignores it. */
  readonly silenceMs: number;
}

const USUAL: Patience = { retryMs: () => RETRY_MS, timeoutMs: 120_000, silenceMs: SILENCE_MS };

async function persist<T>(request: () => Promise<T>, { retryMs, timeoutMs, silenceMs }: Patience): Promise<T> {
  const deadline = performance.now() + retryMs();
  let doublings = 0;
  for (let delay = 20; ; delay = Math.min(delay * 2, 1000)) {
    const timed = Cancellation.following([]).child(timeoutMs);
    try {
      return await timed.race(withSilenceLimit(silenceMs * 2 ** doublings, request));
    } catch (error) {
      if (error instanceof SilenceError && doublings < DOUBLINGS) doublings++;
      else if (performance.now() + delay > deadline) throw error;
    } finally {
      timed.dispose();
    }
    await sleep(delay);
  }
}

/**
 * Wraps a journal to retry through a short outage. If two writers append identical text, both may be told that they
 * wrote it.
 */
export function patientJournal(journal: Journal, patience: Patience = USUAL): Journal {
  const list = journal.list?.bind(journal);
  return {
    ...(list && { list: (prefix) => persist(() => list(prefix), patience) }),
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
