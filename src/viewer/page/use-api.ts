import { useEffect, useState } from 'preact/hooks';
import type { Api } from '../api.js';
import { type Params, queryOf } from './route.js';

/** Why there is no answer. */
export interface Problem {
  readonly message: string;
  readonly code?: string;
}

/** The last answer, which stays while the next one loads or while the server can't be reached. */
export interface Answer<Data> {
  readonly data?: Data;
  readonly problem?: Problem;
}

const POLL_MS = 750;
const OFFLINE: Problem = { code: 'offline', message: 'The viewer has stopped. Start it again with: npx onrecord view' };

/** Asks the server, and again as long as the page is in sight. An unchanged store costs the server one look-up. */
export function useApi<Name extends keyof Api>(name: Name, params: Params, everyMs = POLL_MS): Answer<Api[Name]> {
  const url = `api/${name}${queryOf(params)}`;
  const [answer, setAnswer] = useState<Answer<Api[Name]>>({});
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let last: { etag: string; text: string } | undefined;
    let timer: number | undefined;

    async function ask(): Promise<void> {
      const response = await fetch(url, { signal, headers: last ? { 'if-none-match': last.etag } : {} });
      if (response.status === 304) return;
      const text = await response.text();
      if (signal.aborted) return;
      if (text !== last?.text) setAnswer(response.ok ? { data: JSON.parse(text) } : { problem: JSON.parse(text) });
      last = { etag: response.headers.get('etag') ?? '', text };
    }

    async function poll(): Promise<void> {
      const startedAt = performance.now();
      try {
        if (!last || !document.hidden) await ask();
      } catch {
        last = undefined;
        if (!signal.aborted) setAnswer(({ data }) => ({ data, problem: OFFLINE }));
      }
      // A slow query is repeated seldom enough to leave the server free.
      const pause = Math.max(everyMs, 4 * (performance.now() - startedAt));
      if (!signal.aborted) timer = window.setTimeout(poll, pause);
    }

    void poll();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [url, everyMs]);
  return answer;
}
