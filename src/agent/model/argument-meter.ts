import type { LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { DEFAULT_LIMITS, type Limits } from '../../arguments/limits.js';

type Part = LanguageModelV4StreamPart;

/** The limits of the tool that a stream calls by this name, if it has its own. */
export type LimitsOf = (toolName: string) => Partial<Limits> | undefined;

/** A call that is only a little too large is read to its end, which keeps the reply's other calls and its usage. */
const GRACE_BYTES = 16 * 1024;

/** The `finish` part for a reply that we stopped. Its usage is unknown. */
export const STOPPED: Extract<Part, { type: 'finish' }> = {
  type: 'finish',
  finishReason: { unified: 'length', raw: undefined },
  usage: {
    inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: undefined, text: undefined, reasoning: undefined },
  },
};

/** The feedback under a host that delivers calls only when a reply ends, so that a stopped reply has none. */
export const TOO_LARGE = 'Its arguments are too large, so the reply was stopped there and none of its calls ran.';

/** Counts the bytes of each streamed call's arguments, so that we can stop reading a call that is too large. */
export class ArgumentMeter {
  /** The tool whose call has passed its `maxBytes`, once one has. */
  overrun: string | undefined;
  readonly #limitsOf: LimitsOf;
  readonly #calls = new Map<unknown, { readonly toolName: string; room: number }>();

  constructor(limitsOf: LimitsOf) {
    this.#limitsOf = limitsOf;
  }

  start(id: unknown, toolName: string): void {
    const room = (this.#limitsOf(toolName)?.maxBytes ?? DEFAULT_LIMITS.maxBytes) + GRACE_BYTES;
    if (this.#calls.get(id)?.toolName !== toolName) this.#calls.set(id, { toolName, room });
  }

  add(id: unknown, text: unknown): void {
    const call = this.#calls.get(id);
    if (!call || typeof text !== 'string') return;
    call.room -= Buffer.byteLength(text);
    if (call.room < 0) this.overrun = call.toolName;
  }

  /** Counts a part, and says whether to stop reading. */
  take(part: Part): boolean {
    if (part.type === 'tool-input-delta') this.add(part.id, part.delta);
    else if (part.type === 'tool-input-start') this.start(part.id, part.toolName);
    else if (part.type === 'tool-call') this.#calls.delete(part.toolCallId);
    return this.overrun !== undefined;
  }
}

/**
 * Passes a stream through until a call exceeds its limit. Then it closes the connection, and ends the reply as cut off.
 */
export function metered(stream: ReadableStream<Part>, limitsOf: LimitsOf): ReadableStream<Part> {
  const meter = new ArgumentMeter(limitsOf);
  const source = stream.getReader();
  return new ReadableStream<Part>({
    async pull(controller) {
      const next = await source.read();
      if (next.done) return controller.close();
      controller.enqueue(next.value);
      if (!meter.take(next.value)) return;
      source.cancel().catch(() => undefined);
      controller.enqueue(STOPPED);
      controller.close();
    },
    cancel: (reason) => source.cancel(reason),
  });
}
