import { setTimeout as delay } from 'node:timers/promises';
import { SdkHttpError, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { LineSplitter } from '../wire/lines.js';
import { protectResult, unmarkNumbers } from './exact-numbers.js';
import type { Link } from './link.js';
import type { HttpTarget } from './options.js';
import { patientFetch } from './patient-fetch.js';

const GOODBYE_MS = 2000;

/** The code of the error that stands in for a response whose stream ended without it. No server sends it. */
export const STREAM_ENDED = -1_000_001;

/** Passes server-sent events on, with `protectResult` applied to the data of each. */
function protectEvents(): TransformStream<Uint8Array, Uint8Array> {
  const data: string[] = [];
  let lines: LineSplitter;
  return new TransformStream({
    start(controller) {
      lines = new LineSplitter({
        line(bytes) {
          const line = bytes.toString().replace(/\r?\n$/, '');
          if (line.startsWith('data:')) return void data.push(line.replace(/^data: ?/, ''));
          if (line === '' && data.length > 0) {
            const text = protectResult(data.splice(0).join('\n'));
            controller.enqueue(Buffer.from(`data: ${text.replaceAll('\n', '\ndata: ')}\n`));
          }
          controller.enqueue(bytes);
        },
        overflow: () => controller.error(new RangeError('The server sent an event that is too large.')),
      });
    },
    transform: (chunk) => lines.push(Buffer.from(chunk)),
  });
}

async function protectResponse(response: Response): Promise<Response> {
  const type = response.headers.get('content-type') ?? '';
  if (response.status !== 200 || !response.body) return response;
  if (/text\/event-stream/i.test(type)) return new Response(response.body.pipeThrough(protectEvents()), response);
  return /json/i.test(type) ? new Response(protectResult(await response.text()), response) : response;
}

/** The protocol asks for 404. Servers that follow the SDK's examples, as the reference server does, answer 400. */
function isUnknownSession(error: unknown): boolean {
  if (!(error instanceof SdkHttpError)) return false;
  const { text } = Object(error.data) as { text?: unknown };
  return error.status === 404 || (error.status === 400 && /session|not initialized/i.test(String(text)));
}

/** A call and a listing have timeouts of their own, and their answers may come on a stream that a GET resumes. */
function defaultFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const isTimed = init?.method === 'GET' || String(init?.body).includes('"method":"tools/');
  return isTimed ? patientFetch(url, init) : fetch(url, init);
}

/** Fails a request at once when its stream breaks, and closes the stream of one that is cancelled. */
function watchStreams(transport: Transport): void {
  const streams = new Map<unknown, AbortController>();
  const post = transport.send.bind(transport);
  transport.send = async (message, options) => {
    if ('method' in message && message.method === 'notifications/cancelled') {
      // A server does not answer a cancelled request, and may keep its stream open for ever.
      streams.get(message.params?.requestId)?.abort();
      streams.delete(message.params?.requestId);
    }
    if (!('method' in message && 'id' in message)) return post(message, options);
    const { id } = message;
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.();
      // The SDK would wait for the timeout. If the real response came first, it ignores this one.
      const error = { code: STREAM_ENDED, message: 'The connection broke before the server answered.' };
      transport.onmessage?.({ jsonrpc: '2.0', id, error });
    };
    // From revision 2026-07-28 on, the SDK closes the stream itself.
    if (!options?.requestSignal) streams.set(id, new AbortController());
    const requestSignal = options?.requestSignal ?? streams.get(id)?.signal;
    return post(message, { ...options, onRequestStreamEnd, requestSignal }).catch((error) => {
      streams.delete(id);
      throw error;
    });
  };
  // The SDK calls a listener that it finds here before its own.
  transport.onmessage = (message) => void ('method' in message || streams.delete(message.id));
}

/** The SDK's transport, made to keep every digit and to wait for as long as a call's own timeout allows. */
export function httpLink({ url, headers, fetch: send = defaultFetch }: HttpTarget): Link {
  const http = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    async fetch(address, init) {
      const body = typeof init?.body === 'string' ? unmarkNumbers(init.body) : init?.body;
      return protectResponse(await send(address, { ...init, body }));
    },
  });
  watchStreams(http);
  return {
    transport: http,
    endsSession: (error) => http.sessionId !== undefined && isUnknownSession(error),
    // A server that is gone has no session left to end.
    leave: () => Promise.race([http.terminateSession().catch(() => {}), delay(GOODBYE_MS, undefined, { ref: false })]),
  };
}
