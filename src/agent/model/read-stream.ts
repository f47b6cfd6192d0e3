import type {
  LanguageModelV4Content,
  LanguageModelV4GenerateResult,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import type { ProviderOptions } from '../../diagnostics/record/messages.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';
import { isSummary } from './answer-text.js';
import { ArgumentMeter, type LimitsOf, STOPPED } from './argument-meter.js';
import { pairWithWire } from './arrived-calls.js';
import { interimTokens } from './usage.js';
import { tryJson, Wire } from './wire.js';

/** A reply, whole or as far as it has come. */
export interface Received
  extends Partial<
    Pick<LanguageModelV4GenerateResult, 'finishReason' | 'usage' | 'response' | 'warnings' | 'structuredOutputText'>
  > {
  content: LanguageModelV4Content[];
  /** What the provider itself sent, where its package shows that. */
  wire?: Wire | undefined;
  /** Calls whose arguments began to arrive, and that the provider never declared complete. */
  unfinished?: Set<LanguageModelV4Content>;
  /** Calls that the provider sent and its package left out, because their arguments are not JSON. */
  withheld?: Set<LanguageModelV4Content>;
  /** The deltas of each finished call, joined. */
  spelled?: Map<LanguageModelV4Content, string>;
  /** What is wrong with the reply's call, if that is known before it is read. */
  rejection?: string;
  /** What the provider reported before its final usage. */
  interimTokens?: ReportedTokens | undefined;
  /** The stream failed before the provider said that the reply was over, so `usage` is only what had been used by then. */
  brokenOff?: boolean;
}

type Text = Extract<LanguageModelV4Content, { type: 'text' | 'reasoning' }>;
type Call = Extract<LanguageModelV4Content, { type: 'tool-call' }>;

/** The model's stream failed or ended before the reply did. */
class BrokenStreamError extends Error {
  override readonly name = 'BrokenStreamError';
}

/**
 * Whether to ask a stream for the provider's own events. They show what its package did to the calls, and hold the usage
 * of a stream that breaks. Vercel's gateway would send each one twice.
 */
export function wantsRawEvents({ provider }: { readonly provider: string }): boolean {
  return provider !== 'gateway';
}

/** A whole response as a reply, with the evidence that its body holds. */
export function receivedWhole(result: Received): Received {
  const body = result.response?.body;
  return body === undefined ? result : { ...result, wire: new Wire(body) };
}

/** Whether the provider never said that the reply was over. Packages put that in four ways. */
export function lacksEnding({ finishReason, wire }: Received): boolean {
  if (!finishReason || finishReason.unified === 'interrupted') return true;
  if (finishReason.raw !== undefined) return false;
  return (
    finishReason.unified === 'other' ||
    (finishReason.unified === 'tool-calls' && wire?.format === 'chat' && !wire.finish)
  );
}

/** Builds from a stream's parts the same reply that a whole response gives, and tells observers of the deltas. */
export class StreamReader {
  readonly received: Required<Pick<Received, 'unfinished' | 'spelled'>> & Received = {
    content: [],
    unfinished: new Set(),
    spelled: new Map(),
  };
  readonly #completion: OpenCompletion | undefined;
  readonly #texts = new Map<string, Text>();
  readonly #calls = new Map<string, Call>();
  #reader: ReadableStreamDefaultReader<LanguageModelV4StreamPart> | undefined;
  #error: { error: unknown } | undefined;
  #cancelled = false;

  /** @param completion Is told of the deltas. */
  constructor(completion?: OpenCompletion) {
    this.#completion = completion;
  }

  /**
   * Reads to the end. After an error part it reads on, since the usage can still follow.
   * @param limitsOf With it, the reply is cut off where a call's arguments pass their limit.
   */
  async read(stream: ReadableStream<LanguageModelV4StreamPart>, limitsOf?: LimitsOf): Promise<Received> {
    const meter = limitsOf && new ArgumentMeter(limitsOf);
    const reader = stream.getReader();
    this.#reader = reader;
    if (this.#cancelled) this.cancel();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      this.take(next.value);
      if (!meter?.take(next.value)) continue;
      this.cancel();
      this.take(STOPPED);
      break;
    }
    return this.end();
  }

  /** The reply, once its last part is in. @throws the stream's error, or one of our own if it just stopped. */
  end(): Received {
    const unended = lacksEnding(this.received);
    this.received.brokenOff = unended || (this.#error && this.received.finishReason?.raw === undefined) === true;
    if (this.#error) throw this.#error.error;
    if (unended) throw new BrokenStreamError('The stream ended before the reply did.');
    this.#addWithheld();
    return this.received;
  }

  /** Lets go of the connection. */
  cancel(): void {
    this.#cancelled = true;
    this.#reader?.cancel().catch(() => undefined);
  }

  // The model must hear of such a call, or its reply would pass for an answer. It never runs, since it may also have
  // been left out by middleware.
  #addWithheld(): void {
    const { received } = this;
    const calls = received.content.filter((part) => part.type === 'tool-call');
    if (received.wire?.format !== 'chat' || received.wire.calls.length <= calls.length) return;
    const known = new Set(pairWithWire(calls, received.wire.calls).values());
    for (const written of received.wire.calls) {
      if (known.has(written) || !written.name || tryJson(written.text) !== undefined) continue;
      const call: Call = { type: 'tool-call', toolCallId: written.id, toolName: written.name, input: written.text };
      received.content.push(call);
      received.withheld = (received.withheld ?? new Set()).add(call);
    }
  }

  /** Takes in one part. */
  take(part: LanguageModelV4StreamPart): void {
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
          if (!isSummary(text.providerMetadata as ProviderOptions)) this.#completion?.delta(part.type, part.delta);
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
        if (!started) break;
        received.unfinished.delete(started);
        received.spelled.set(part, (started as Call).input);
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
      case 'stream-start':
        if (part.warnings?.length) received.warnings = [...(received.warnings ?? []), ...part.warnings];
        break;
      case 'raw':
        received.wire ??= new Wire();
        received.wire.see(part.rawValue);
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
