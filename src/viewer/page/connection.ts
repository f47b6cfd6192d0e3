// Tracks whether the server is responding, so that the page never presents stale data as current.
import { useEffect, useState } from 'preact/hooks';

const listeners = new Set<(since: number | undefined) => void>();
let lastAnswerAt = Date.now();
let offlineSince: number | undefined;

/** Notes how the latest request went. */
export function reportConnection(answered: boolean): void {
  if (answered) lastAnswerAt = Date.now();
  offlineSince = answered ? undefined : lastAnswerAt;
  for (const listener of listeners) listener(offlineSince);
}

/** When the server last answered, if it has stopped doing so. */
export function useOfflineSince(): number | undefined {
  const [since, setSince] = useState(offlineSince);
  useEffect(() => {
    listeners.add(setSince);
    setSince(offlineSince);
    return () => void listeners.delete(setSince);
  }, []);
  return since;
}

/** The time, kept current while something runs. It stands still once the server is gone, since the run may have ended. */
export function useNow(running: boolean): number {
  const since = useOfflineSince();
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = running && since === undefined ? setInterval(() => setTick(Date.now()), 250) : undefined;
    return () => clearInterval(timer);
  }, [running, since]);
  return running ? (since ?? Date.now()) : 0;
}
