import type { LooseMessage } from '../wire/json-rpc.js';
import { type Line, textAt } from '../wire/read-line.js';

/** How long a call is held for the server to list its tools. */
const LIST_TIMEOUT_MS = 10_000;
const ENVELOPE_KEYS = ['protocolVersion', 'clientInfo', 'clientCapabilities'].map(
  (name) => `io.modelcontextprotocol/${name}`,
);

type Result = LooseMessage['result'];

/** What a request of revision 2026-07-28 or later says about its client, as the text of a `_meta`. */
export function envelopeOf(line: Line, index: number): string | undefined {
  const meta: object = Object(line.messages[index]?.params?._meta);
  const fields = ENVELOPE_KEYS.filter((key) => key in meta).map(
    (key) => `"${key}":${textAt(line, index, 'params', '_meta', key)}`,
  );
  return fields.length > 0 ? `{${fields.join()}}` : undefined;
}

/** The requests that the proxy itself makes of the server. The client sees nothing of them. */
export class OwnRequests {
  readonly #send: (bytes: Buffer) => void;
  readonly #onDiscovered: (result: Result) => void;
  readonly #prefix = `onrecord-${crypto.randomUUID()}-`;
  #count = 0;
  #listing: { readonly id: string; settle(result?: Result): void } | undefined;
  #discoveryId: string | undefined;
  #hasEnded = false;

  constructor(send: (bytes: Buffer) => void, onDiscovered: (result: Result) => void) {
    this.#send = send;
    this.#onDiscovered = onDiscovered;
  }

  /** Takes a message from the server if it answers one of these, and says whether it did. */
  takes({ id, result }: LooseMessage = {}): boolean {
    if (typeof id !== 'string' || !id.startsWith(this.#prefix)) return false;
    if (id === this.#listing?.id) this.#listing.settle(result);
    if (id === this.#discoveryId) this.#onDiscovered(result);
    return true;
  }

  /** Asks for a page of the tools. Gives nothing for an error or no answer. */
  async listTools(cursor: string | undefined, envelope: string | undefined): Promise<Result> {
    if (this.#hasEnded) return undefined;
    return new Promise((resolve) => {
      const settle = (result?: Result): void => {
        clearTimeout(timer);
        resolve(result);
      };
      const timer = setTimeout(settle, LIST_TIMEOUT_MS);
      this.#listing = { id: this.#request('tools/list', envelope, cursor), settle };
    });
  }

  /** From revision 2026-07-28 on, a client may have the server's instructions from another process. So the proxy asks too, once. */
  discover(line: Line, index: number): void {
    if (this.#discoveryId !== undefined || line.messages[index]?.method === 'server/discover') return;
    const envelope = envelopeOf(line, index);
    if (envelope) this.#discoveryId = this.#request('server/discover', envelope);
  }

  /** Gives up on every answer, since the server is gone. */
  end(): void {
    this.#hasEnded = true;
    this.#listing?.settle();
  }

  #request(method: string, envelope: string | undefined, cursor?: string): string {
    const id = `${this.#prefix}${this.#count++}`;
    const params = [cursor !== undefined && `"cursor":${JSON.stringify(cursor)}`, envelope && `"_meta":${envelope}`];
    const fields = `"id":"${id}","method":"${method}","params":{${params.filter(Boolean).join()}}`;
    this.#send(Buffer.from(`{"jsonrpc":"2.0",${fields}}\n`));
    return id;
  }
}
