import { isHttpError } from '../../diagnostics/live/prices.js';
import { NO_TOKENS } from '../../diagnostics/record/tokens.js';
import { shorten } from '../../values/shorten.js';
import { namesCalledIn } from './call-markup.js';
import { bodyBehind } from './faults.js';
import type { Received } from './read-stream.js';
import { fieldsOf } from './wire.js';

/** Whether a response's body, or an event of its stream, is a provider's rejection of the model's call. */
export function isRejection(body: unknown): boolean {
  return fieldsOf(fieldsOf(body).error).code === 'tool_use_failed';
}

/**
 * Groq validates calls itself, and answers an invalid call with the error `tool_use_failed`. That is the model's
 * mistake, so this rebuilds the model's reply: one call, which never runs. Returns undefined for any other error.
 * @param received What a stream delivered before the error. Its text is kept, and its calls are dropped.
 */
export function replyBehind(thrown: unknown, received: Received | undefined): Received | undefined {
  // Provider packages keep the body as text. OpenAI's and Groq's own clients keep the body or its error, parsed.
  const body = [received?.wire?.error, bodyBehind(thrown), thrown, fieldsOf(thrown).error, { error: thrown }].find(
    isRejection,
  );
  if (!body) return undefined;
  const error = fieldsOf(fieldsOf(body).error);
  const message = String(error.message ?? error.code);
  const written = typeof error.failed_generation === 'string' ? error.failed_generation : '';
  const named = /"name"\s*:\s*"([^"]+)"/.exec(written) ?? /\b(?:for|call) tool '?([\w.-]+)/.exec(message);
  const toolName = namesCalledIn(written)[0] ?? named?.[1] ?? 'unknown';
  const wrote = written && `\nYou wrote: ${shorten(written, 2000)}`;
  return {
    content: [
      ...(received?.content.filter(({ type }) => type !== 'tool-call') ?? []),
      { type: 'tool-call', toolCallId: '', toolName, input: written },
    ],
    finishReason: { unified: 'other', raw: 'tool_use_failed' },
    response: received?.response,
    warnings: received?.warnings,
    // A rejected request used no tokens. Its cost is known to be zero only if the error was an HTTP error.
    interimTokens: received?.interimTokens ?? (!received && isHttpError(thrown) ? NO_TOKENS : { ...NO_TOKENS }),
    rejection: `The provider rejected the call: ${shorten(message, 1000)}${wrote}`,
  };
}
