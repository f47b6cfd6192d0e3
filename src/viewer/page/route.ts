import { useEffect, useState } from 'preact/hooks';

/** Filters, as an address holds them. */
export type Params = Readonly<Record<string, string>>;

/** Where the page is: `#/runs?…`, `#/runs/<id>`, `#/runs/<id>/<step>` or `#/tools?…`. */
export type Route =
  | { readonly page: 'runs' | 'tools'; readonly params: Params }
  | { readonly page: 'run'; readonly runId: string; readonly step: string };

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
  if (page === 'runs' && runId) return { page: 'run', runId, step };
  return { page: page === 'tools' ? page : 'runs', params: Object.fromEntries(new URLSearchParams(query)) };
}

/** The route, kept current. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener('hashchange', update);
    update();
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
export function listLink(page: 'runs' | 'tools', params: Params = {}): string {
  return `#/${page}${queryOf(params)}`;
}

/** The link to a run, or to one of its steps. */
export function runLink(runId: string, sequence: number | null = null): string {
  return `#/runs/${encodeURIComponent(runId)}${sequence === null ? '' : `/${sequence}`}`;
}

/** Goes to a link in place of the present one, so that Back leaves the page and does not retrace each key press. */
export function replaceRoute(link: string): void {
  location.replace(link);
}
