import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../api.js';
import type { Params } from '../filters.js';
import { reportConnection } from './connection.js';
import { queryOf } from './route.js';

/** Why there is no answer. */
export interface Problem {
  readonly message: string;
  readonly code?: string;
  /** The store's path. */
  readonly path?: string;
}

/** The last answer, which stays while the next one loads. */
export interface Answer<Data> {
  readonly data?: Data;
  readonly problem?: Problem;
  /** False while it is the answer to an earlier question. */
  readonly isCurrent: boolean;
}

const POLL_MS = 750;
const SILENCE_MS = 30_000;
const OFFLINE: Problem = { code: 'offline', message: 'It had not been loaded when the viewer stopped.' };

/**
 * Fetches from the server, and keeps polling while the page is visible. An unchanged store costs the server one
 * look-up.
 * @param params If absent, nothing is fetched.
 */
export function useApi<Name extends keyof Api>(
  name: Name,
  params: Params | undefined,
  everyMs = POLL_MS,
): Answer<Api[Name]> {
  const url = params && `api/${name}${queryOf(params)}`;
  const [answer, setAnswer] = useState<Omit<Answer<Api[Name]>, 'isCurrent'> & { url?: string }>({});
  useEffect(() => {
    if (!url) return undefined;
    const leaving = new AbortController();
    let last: { etag: string; text: string } | undefined;
    let timer: number | undefined;

    const ask = async (): Promise<void> => {
      const signal = AbortSignal.any([leaving.signal, AbortSignal.timeout(SILENCE_MS)]);
      const response = await fetch(url, { signal, headers: last ? { 'if-none-match': last.etag } : {} });
      const text = await response.text();
      reportConnection(true);
      if (response.status === 304 || leaving.signal.aborted) return;
      if (text !== last?.text) setAnswer({ url, [response.ok ? 'data' : 'problem']: JSON.parse(text) });
      last = { etag: response.headers.get('etag') ?? '', text };
    };

    async function poll(): Promise<void> {
      const startedAt = performance.now();
      try {
        if (!last || !document.hidden) await ask();
      } catch {
        if (leaving.signal.aborted) return;
        last = undefined;
        reportConnection(false);
        setAnswer((before) => (before.url === url ? before : { url, problem: OFFLINE }));
      }
      // A slow query is repeated seldom enough to leave the server free.
      const pause = Math.max(everyMs, 4 * (performance.now() - startedAt));
      if (!leaving.signal.aborted) timer = window.setTimeout(poll, pause);
    }

    void poll();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [url, everyMs]);
  return { ...(url && answer), isCurrent: answer.url === url };
}
