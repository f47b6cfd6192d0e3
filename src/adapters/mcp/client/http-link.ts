import { setTimeout as delay } from 'node:timers/promises';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { LineSplitter } from '../wire/lines.js';
import { protectResult, unmarkNumbers } from './exact-numbers.js';
import type { Link } from './link.js';
import type { HttpTarget } from './options.js';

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

/** The SDK's transport, made to keep every digit, and to fail a request at once when its stream breaks. */
export function httpLink({ url, headers, fetch: send = fetch }: HttpTarget): Link {
  const http = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    async fetch(address, init) {
      const body = typeof init?.body === 'string' ? unmarkNumbers(init.body) : init?.body;
      return protectResponse(await send(address, { ...init, body }));
    },
  });
  const transport: Transport = http;
  const post = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (!('method' in message && 'id' in message)) return post(message, options);
    const onRequestStreamEnd = (): void => {
      options?.onRequestStreamEnd?.();
      // The SDK would wait for the timeout. If the real response came first, it ignores this one.
      const error = { code: STREAM_ENDED, message: 'The connection broke before the server answered.' };
      transport.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    };
    return post(message, { ...options, onRequestStreamEnd });
  };
  return {
    transport,
    // A server that is gone has no session left to end.
    leave: () => Promise.race([http.terminateSession().catch(() => {}), delay(GOODBYE_MS, undefined, { ref: false })]),
  };
}
