import { useLayoutEffect, useState } from 'preact/hooks';
import type { Params } from '../filters.js';

const LISTS = ['runs', 'chats', 'findings', 'tools', 'calls'] as const;

/** The name of a page that lists things. */
export type ListName = (typeof LISTS)[number];

/** Where the page is: `#/<list>?…`, `#/runs/<id>`, `#/runs/<id>/<step>?…` or `#/chats/<id of one of its runs>`. */
export type Route = { readonly params: Params } & (
  | { readonly page: ListName }
  | { readonly page: 'run' | 'chat'; readonly runId: string; readonly step: string }
);

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function currentRoute(): Route {
  const [, path = '', query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const [page, runId, step = ''] = path.split('/').map(decoded);
  const params = Object.fromEntries(new URLSearchParams(query));
  if (runId && (page === 'runs' || page === 'chats'))
    return { page: page === 'runs' ? 'run' : 'chat', runId, step, params };
  return { page: LISTS.find((name) => name === page) ?? 'runs', params };
}

/** The route, kept current. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

/** A query string with its `?`, of the parameters that are not empty. */
export function queryOf(params: Params): string {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value !== '')));
  return query && `?${query}`;
}

/** The link to a list. */
export function listLink(page: ListName, params: Params = {}): string {
  return `#/${page}${queryOf(params)}`;
}

/** The link to a run, or to one of its steps. */
export function runLink(runId: string, sequence: number | null = null): string {
  return `#/runs/${encodeURIComponent(runId)}${sequence === null ? '' : `/${sequence}`}`;
}

/** The link to the chat that a run is in, at that run. */
export function chatLink(runId: string): string {
  return `#/chats/${encodeURIComponent(runId)}`;
}

/**
 * Navigates without adding a history entry, so that Back leaves the page and does not retrace each key press. The route
 * changes at once, because the browser's own event would come late and undo what had been typed meanwhile.
 */
export function replaceRoute(link: string): void {
  history.replaceState(null, '', link);
  dispatchEvent(new Event('hashchange'));
}

/** The link to the present page with some parameters changed. A list starts again from its first page. */
export function linkWith(changes: Params): string {
  const path = location.hash.split('?')[0] || '#/runs';
  return path + queryOf({ ...currentRoute().params, after: '', skip: '', ...changes });
}

/** The handler of a control that sets one parameter. */
export function setting(name: string): (value: string) => void {
  return (value) => replaceRoute(linkWith({ [name]: value }));
}
