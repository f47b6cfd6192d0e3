// LangChain's streams get a model's chunks from callback handlers, and can't take one back.
import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { CallbackManager } from '@langchain/core/callbacks/manager';
import { getConfig } from '@langchain/langgraph';
import type { AIMessage } from 'langchain';

/** Something that a handler has yet to be told. */
interface Held {
  readonly handler: BaseCallbackHandler;
  readonly method: string;
  readonly given: readonly unknown[];
}

const MODEL_EVENT = /^handle(?:LLM|ChatModel)/;
const PIECE = /^handle(?:LLMNewToken|ChatModelStreamEvent)$/;

/** The handlers behind `stream`, `streamEvents` and `streamLog` are those that ask a model to stream. */
function feedsAStream(handler: BaseCallbackHandler): boolean {
  return ['lc_prefer_streaming', 'lc_prefer_chat_model_stream_events'].some((key) => Reflect.get(handler, key));
}

/** Keeps one reply from the graph's streams, and from those of any graph above it, until it is released. */
export class HeldStream {
  readonly #held: Held[] = [];

  /** Runs the request. The model is called with its node's config, which is the one that `getConfig` gives. */
  async during<T>(request: () => Promise<T>): Promise<T> {
    const config = getConfig();
    const { callbacks } = config;
    if (!callbacks || Array.isArray(callbacks)) return request();
    config.callbacks = this.#holding(callbacks);
    try {
      return await request();
    } finally {
      config.callbacks = callbacks;
    }
  }

  /** Passes the reply on: as it came, or whole as this message in its place. */
  async release(message?: AIMessage): Promise<void> {
    for (const { handler, method, given } of this.#held) {
      if (message && PIECE.test(method)) continue;
      const [first, ...rest] = given;
      const replaced = message && method === 'handleLLMEnd' ? { generations: [[{ text: '', message }]] } : first;
      await Reflect.apply(Reflect.get(handler, method), handler, [replaced, ...rest]);
    }
  }

  #holding(callbacks: CallbackManager): CallbackManager {
    const copy = callbacks.copy();
    for (const handler of callbacks.inheritableHandlers.filter(feedsAStream)) {
      copy.removeHandler(handler);
      copy.addHandler(this.#standInFor(handler), true);
    }
    return copy;
  }

  #standInFor(handler: BaseCallbackHandler): BaseCallbackHandler {
    return new Proxy(handler, {
      get: (_, method): unknown => {
        // Otherwise it would be called from a queue, perhaps after the release.
        if (method === 'awaitHandlers') return true;
        const value: unknown = Reflect.get(handler, method);
        if (typeof value !== 'function') return value;
        if (typeof method !== 'string' || !MODEL_EVENT.test(method)) return value.bind(handler);
        return (...given: unknown[]): void => void this.#held.push({ handler, method, given });
      },
    });
  }
}
