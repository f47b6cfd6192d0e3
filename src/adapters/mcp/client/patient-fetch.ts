// Node's `fetch` gives up after 300 s without headers or without data. Only a dispatcher can say otherwise.

interface Dispatcher {
  readonly isMockActive?: boolean | undefined;
  dispatch(options: object, handler: object): boolean;
}

/** The dispatcher that `fetch` would use, which may be the application's proxy. Undici 8 keeps it under a new key. */
function globalDispatcher(): Dispatcher {
  const version = Number.parseInt(process.versions.undici ?? '', 10) >= 8 ? 2 : 1;
  return Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));
}

const dispatcher: Dispatcher = {
  get isMockActive(): boolean | undefined {
    return globalDispatcher().isMockActive;
  },
  dispatch: (options, handler) =>
    globalDispatcher().dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
};

/** The global `fetch`, with no limit of its own on how long an answer may take. */
export function patientFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  // Using `Headers` loads Undici, which sets its dispatcher. In Jest's sandbox and outside Node there is none to find.
  const headers = new Headers(init?.headers);
  return fetch(url, { ...init, headers, ...(globalDispatcher() && { dispatcher }) } as RequestInit);
}
