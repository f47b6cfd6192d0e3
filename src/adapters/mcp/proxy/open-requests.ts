import type { Asked } from './heard.js';

const MAX_REQUESTS = 100_000;
const MAX_ID_CHARS = 16 * 1024 * 1024;
const MAX_ASKED_CHARS = 64 * 1024 * 1024;

/** A request of the client's that awaits its answer. */
export interface OpenRequest {
  readonly id: string | number;
  /** The id as it was written. */
  readonly idText: string;
  readonly listVersion: number | undefined;
  /** It is a call, and the server has been sent it. */
  mayHaveRun?: boolean;
  /** Set if the guard needs this request's answer. It is `lost` if the request was too large to keep. */
  asked?: Asked | 'lost';
}

/** The requests that await an answer, in bounded memory. Code that removes a request must make sure it is answered. */
export class OpenRequests {
  /** A client that breaks the protocol can have several with one id. */
  readonly #byId = new Map<unknown, Set<OpenRequest>>();
  readonly #all = new Set<OpenRequest>();
  #idChars = 0;
  #askedChars = 0;

  get isFull(): boolean {
    return this.#all.size >= MAX_REQUESTS || this.#idChars >= MAX_ID_CHARS;
  }

  add(request: OpenRequest): void {
    this.#byId.set(request.id, (this.#byId.get(request.id) ?? new Set<OpenRequest>()).add(request));
    this.#all.add(request);
    this.#idChars += request.idText.length;
  }

  /** Keeps what an open request asked, for the guard. */
  remember(request: OpenRequest, asked: Asked): void {
    if (!this.#all.has(request)) return;
    const fits = this.#askedChars + sizeOf(asked) <= MAX_ASKED_CHARS;
    request.asked = fits ? asked : 'lost';
    this.#askedChars += sizeOf(request.asked);
  }

  /** Takes out the oldest with an id. */
  take(id: unknown): OpenRequest | undefined {
    const [request] = this.#byId.get(id) ?? [];
    if (request) this.remove(request);
    return request;
  }

  takeAll(): OpenRequest[] {
    return [...this.#all].filter((request) => this.remove(request));
  }

  /** False if it had been answered or cancelled already. */
  remove(request: OpenRequest): boolean {
    if (!this.#all.delete(request)) return false;
    const sameId = this.#byId.get(request.id);
    sameId?.delete(request);
    if (sameId?.size === 0) this.#byId.delete(request.id);
    this.#idChars -= request.idText.length;
    this.#askedChars -= sizeOf(request.asked);
    return true;
  }
}

function sizeOf(asked: OpenRequest['asked']): number {
  return typeof asked === 'object' ? asked.sent.length + (asked.toolName?.length ?? 0) : 0;
}
