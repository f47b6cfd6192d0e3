import type { UIMessageChunk } from 'ai';
import type { AgentStream } from '../../agent/options.js';
import { RunError } from '../../agent/run-error.js';
import { checkKeys } from '../../values/check-options.js';
import { deliver, type HostOptions } from '../host/options.js';
import { StepBuffer } from './ai-6/client.js';
import { isAi6, refuseOldAi } from './major.js';
import { UIChunks } from './ui-chunks.js';

/** The options of `toUIMessageStream`. */
export interface UIStreamOptions extends Pick<HostOptions, 'onRecord'> {
  /** Returns the text that the client sees when the run fails. Defaults to "An error occurred.", because an error can hold secrets. */
  readonly onError?: ((error: unknown) => string) | undefined;
  /** Whether the client is sent the model's reasoning. Defaults to true. Some providers can't resume after an approval without it. */
  readonly sendReasoning?: boolean | undefined;
}

/**
 * Converts the result of `agent.stream(…)` to the chunks that `useChat` reads. Pass it to `createUIMessageStreamResponse`.
 * A sub-agent appears only as the call that started it. `onRecord` is awaited before an approval request or the last
 * chunk is sent. With ai 6, a step's text is sent when the step ends, because that client can't remove withdrawn text.
 */
export function toUIMessageStream(
  stream: AgentStream<unknown>,
  options: UIStreamOptions = {},
): ReadableStream<UIMessageChunk> {
  refuseOldAi('toUIMessageStream');
  checkKeys('toUIMessageStream', options, { onRecord: 1, onError: 1, sendReasoning: 1 });
  const { onRecord, onError = (): string => 'An error occurred.', sendReasoning = true } = options;
  if (typeof stream?.[Symbol.asyncIterator] !== 'function' || !(stream.result instanceof Promise)) {
    throw new TypeError(
      "toUIMessageStream takes what onrecord's agent.stream(…) returns. For a result of streamText, use the AI SDK's own toUIMessageStream.",
    );
  }
  // Tied to the run and not to the reader, so that the record is delivered after a closed tab too.
  const delivered = stream.result.then(
    ({ diagnostics }) => deliver(diagnostics, onRecord),
    (error: unknown) => (error instanceof RunError ? deliver(error.diagnostics, onRecord) : undefined),
  );
  return uiStreamOf(stream, new UIChunks(sendReasoning), onError, delivered);
}

/**
 * A run's events as a stream of chunks.
 * @param delivered Is awaited before the last of them.
 */
export function uiStreamOf(
  stream: AgentStream<unknown>,
  chunks: UIChunks,
  errorText: (error: unknown) => string | Promise<string>,
  delivered: Promise<unknown>,
): ReadableStream<UIMessageChunk> {
  const events = stream[Symbol.asyncIterator]();
  const buffer = isAi6() ? new StepBuffer() : undefined;
  const sendable = (batch: UIMessageChunk[]): UIMessageChunk[] => buffer?.pass(batch) ?? batch;
  let cancelled = false;

  async function next(): Promise<{ batch: UIMessageChunk[]; last: boolean }> {
    try {
      for (let event = await events.next(); !event.done; event = await events.next()) {
        const batch = sendable(chunks.of(event.value));
        if (batch.length > 0) return { batch, last: false };
      }
      await delivered;
      return { batch: sendable(chunks.ofResult(await stream.result)), last: true };
    } catch (error) {
      await delivered;
      const aborted = error instanceof RunError && error.reason === 'aborted';
      const end: UIMessageChunk = aborted ? { type: 'abort' } : { type: 'error', errorText: await errorText(error) };
      return { batch: sendable([...chunks.finishStep(), end]), last: true };
    }
  }

  return new ReadableStream({
    async pull(controller) {
      const { batch, last } = await next();
      if (cancelled) return;
      for (const chunk of batch) controller.enqueue(chunk);
      if (last) controller.close();
    },
    async cancel() {
      cancelled = true;
      await events.return?.();
    },
  });
}
