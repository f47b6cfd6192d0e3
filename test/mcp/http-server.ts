import type { RunEvent } from 'onrecord';
import { type ServeHttpOptions, serveHttp } from 'onrecord/mcp';
import { onTestFinished } from 'vitest';
import { initializeText } from './processes.js';

export const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

/** Serves tools from this process on a free port, and keeps the events of its runs. */
export async function serveTools(options: Omit<ServeHttpOptions, 'name'>) {
  const events: RunEvent[] = [];
  const onEvent = (event: RunEvent) => {
    events.push(event);
    options.onEvent?.(event);
  };
  const server = await serveHttp({ name: 'shop', port: 0, ...options, onEvent });
  onTestFinished(server.close);
  const ended = () => events.flatMap((event) => (event.type === 'run-end' ? [event.diagnostics] : []));
  const calls = () => events.flatMap((event) => (event.type === 'tool-call-end' ? [event.call] : []));
  return { ...server, events, ended, calls };
}

/** A client that holds no stream open, and so looks abandoned between its requests. */
export async function bareSession(url: string) {
  const opened = await fetch(url, { method: 'POST', headers: HEADERS, body: initializeText });
  await opened.text();
  const headers = { ...HEADERS, 'mcp-session-id': String(opened.headers.get('mcp-session-id')) };
  const send = (body: string) => fetch(url, { method: 'POST', headers, body });
  async function post(body: string) {
    const response = await send(body);
    return { status: response.status, text: await response.text() };
  }
  return { status: opened.status, headers, send, post };
}

export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
