import { ErrorCode } from '../wire/json-rpc.js';
import { MAX_MESSAGE_BYTES } from '../wire/lines.js';
import { refusal } from './http-refusal.js';

const MAX_TOTAL_BYTES = 4 * MAX_MESSAGE_BYTES;
/** A body this small always has room, so that large ones can't keep out a ping or a cancellation. */
const SMALL_BYTES = 64 * 1024;

const tooLarge = (): Response => refusal(413, ErrorCode.server, `A message is at most ${MAX_MESSAGE_BYTES} bytes.`);

/** Reads requests' bodies, with a limit on each and on all that are arriving at once. */
export class BodyReader {
  #total = 0;

  /** A body's text, or the response that turns it away. */
  async read({ headers, body }: Request): Promise<string | Response> {
    if (Number(headers.get('content-length')) > MAX_MESSAGE_BYTES) return tooLarge();
    const chunks: Uint8Array[] = [];
    const drop = (): void => {
      for (const { length } of chunks.splice(0)) this.#total -= length;
    };
    let size = 0;
    let hasRoom = true;
    try {
      // A body that has no room is still read to its end, since a client that is writing would miss the response.
      for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
        size += chunk.length;
        if (size > MAX_MESSAGE_BYTES) return tooLarge();
        chunks.push(chunk);
        this.#total += chunk.length;
        hasRoom &&= size <= SMALL_BYTES || this.#total <= MAX_TOTAL_BYTES;
        if (!hasRoom) drop();
      }
      if (hasRoom) return new TextDecoder().decode(Buffer.concat(chunks));
      return refusal(
        503,
        ErrorCode.server,
        'The request was not run. Too many large ones are arriving. Try again later.',
      );
    } finally {
      drop();
    }
  }
}
