import type {
  LanguageModelV4Content,
  LanguageModelV4GenerateResult,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';
import { interimTokens } from './usage.js';

/** A reply, whole or as far as it has come. */
export interface Received extends Partial<Pick<LanguageModelV4GenerateResult, 'finishReason' | 'usage' | 'response'>> {
  content: LanguageModelV4Content[];
  /** Calls whose arguments began to arrive, and that the provider never declared complete. */
  unfinished?: Set<LanguageModelV4Content>;
  /** Calls whose arguments are exactly the deltas that arrived, and so were never parsed on the way. */
  spelledOut?: Set<LanguageModelV4Content>;
  /** What the provider reported before its final usage. */
  interimTokens?: ReportedTokens | undefined;
}

type Text = Extract<LanguageModelV4Content, { type: 'text' | 'reasoning' }>;
type Call = Extract<LanguageModelV4Content, { type: 'tool-call' }>;

/** The model's stream failed or ended before the reply did. */
class BrokenStreamError extends Error {
  override readonly name = 'BrokenStreamError';
}

/** Whether the provider never said that the reply was over. Packages put that in three ways. */
export function lacksEnding({ finishReason }: Received): boolean {
  if (!finishReason || finishReason.unified === 'interrupted') return true;
  return finishReason.unified === 'other' && finishReason.raw === undefined;
}

/** Builds from a stream's parts the same reply that a whole response gives, and tells observers of the deltas. */
export class StreamReader {
  readonly received: Required<Pick<Received, 'unfinished' | 'spelledOut'>> & Received = {
    content: [],
    unfinished: new Set(),
    spelledOut: new Set(),
  };
  readonly #completion: OpenCompletion;
  readonly #texts = new Map<string, Text>();
  readonly #calls = new Map<string, Call>();
  #reader: ReadableStreamDefaultReader<LanguageModelV4StreamPart> | undefined;
  #error: { error: unknown } | undefined;
  #cancelled = false;

  constructor(completion: OpenCompletion) {
    this.#completion = completion;
  }

  /** Reads to the end. After an error part it reads on, since the usage can still follow. */
  async read(stream: ReadableStream<LanguageModelV4StreamPart>): Promise<Received> {
    const reader = stream.getReader();
    this.#reader = reader;
    if (this.#cancelled) this.cancel();
    for (let next = await reader.read(); !next.done; next = await reader.read()) this.#take(next.value);
    if (this.#error) throw this.#error.error;
    if (lacksEnding(this.received)) throw new BrokenStreamError('The stream ended before the reply did.');
    return this.received;
  }

  /** Lets go of the connection. */
  cancel(): void {
    this.#cancelled = true;
    this.#reader?.cancel().catch(() => undefined);
  }

  #take(part: LanguageModelV4StreamPart): void {
    const { received } = this;
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const key = `${type}:${part.id}`;
        let text = part.type.endsWith('start') ? undefined : this.#texts.get(key);
        if (!text) {
          text = { type, text: '' } as Text;
          this.#texts.set(key, text);
          received.content.push(text);
        }
        if (part.providerMetadata) text.providerMetadata = part.providerMetadata;
        if (part.type === 'text-delta' || part.type === 'reasoning-delta') {
          text.text += part.delta;
          this.#completion.delta(part.type, part.delta);
        }
        break;
      }
      case 'tool-input-start': {
        if (part.providerExecuted) break;
        const call: Call = {
          type: 'tool-call',
          toolCallId: part.id,
          toolName: part.toolName,
          input: '',
          providerMetadata: part.providerMetadata,
        };
        this.#calls.set(part.id, call);
        received.unfinished.add(call);
        received.content.push(call);
        break;
      }
      case 'tool-input-delta': {
        const call = this.#calls.get(part.id);
        if (call) call.input += part.delta;
        break;
      }
      case 'tool-call': {
        // Providers finish calls in any order, so each keeps the place where it started.
        const started = [...received.unfinished].find((call) => (call as Call).toolCallId === part.toolCallId);
        if (started) received.content[received.content.indexOf(started)] = part;
        else received.content.push(part);
        if (started) received.unfinished.delete(started);
        if ((started as Call | undefined)?.input === part.input) received.spelledOut.add(part);
        break;
      }
      case 'tool-result':
      case 'file':
      case 'reasoning-file':
        received.content.push(part);
        break;
      case 'custom':
        // That one announces the stream. It is no part of the reply, and a whole response has nothing like it.
        if (part.kind !== 'anthropic.message_start') received.content.push(part);
        break;
      case 'raw':
        received.interimTokens = interimTokens(part.rawValue, received.interimTokens);
        break;
      case 'response-metadata':
        received.response = {
          id: part.id ?? received.response?.id,
          modelId: part.modelId ?? received.response?.modelId,
        };
        break;
      case 'finish':
        received.finishReason = part.finishReason;
        received.usage = part.usage;
        break;
      case 'error':
        this.#error ??= part;
        break;
    }
  }
}
