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

/** A complete reply, or as much of one as has arrived. */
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
 * Whether to ask a stream for the provider's raw events. They show how the package changed the calls, and give the
 * usage of a stream that breaks. Vercel's gateway would send each event twice.
 */
export function wantsRawEvents({ provider }: { readonly provider: string }): boolean {
  return provider !== 'gateway';
}

/** Adds `wire` to a response that was not streamed, if its body is available. */
export function receivedWhole(result: Received): Received {
  const body = result.response?.body;
  return body === undefined ? result : { ...result, wire: new Wire(body) };
}

/** Whether the provider never said that the reply had ended. Packages report that in four different ways. */
export function lacksEnding({ finishReason, wire }: Received): boolean {
  if (!finishReason || finishReason.unified === 'interrupted') return true;
  if (finishReason.raw !== undefined) return false;
  return (
    finishReason.unified === 'other' ||
    (finishReason.unified === 'tool-calls' && wire?.format === 'chat' && !wire.finish)
  );
}

/** Assembles a stream's parts into the same reply that `doGenerate` would give, and emits the deltas. */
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

  /** @param completion Receives the deltas. */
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

  /** Returns the finished reply. @throws the stream's error, or a `BrokenStreamError` if the stream ended early. */
  end(): Received {
    const unended = lacksEnding(this.received);
    this.received.brokenOff = unended || (this.#error && this.received.finishReason?.raw === undefined) === true;
    if (this.#error) throw this.#error.error;
    if (unended) throw new BrokenStreamError('The stream ended before the reply did.');
    this.#addWithheld();
    return this.received;
  }

  /** Closes the connection. */
  cancel(): void {
    this.#cancelled = true;
    this.#reader?.cancel().catch(() => undefined);
  }

  // Adds calls that the package dropped for invalid JSON. Otherwise the reply would look like an answer, and the model
  // would get no feedback. Such a call never runs, because middleware may have dropped it on purpose.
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

  /** Reads one part. */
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
        // `message_start` only opens the stream. It is not content, and a response that is not streamed lacks it.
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
