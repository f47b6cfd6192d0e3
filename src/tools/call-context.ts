import type { Cancellation } from './cancellation.js';
import type { ToolContext } from './tool.js';

/** What a tool is told about its call. It is a class, so that a signal is only made for a tool that reads it. */
export class CallContext implements ToolContext {
  readonly context: unknown;
  readonly idempotencyKey: string;
  readonly toolName: string;
  readonly toolCallId: string;
  readonly #cancellation: Cancellation;

  constructor(
    context: unknown,
    idempotencyKey: string,
    toolName: string,
    toolCallId: string,
    cancellation: Cancellation,
  ) {
    this.context = context;
    this.idempotencyKey = idempotencyKey;
    this.toolName = toolName;
    this.toolCallId = toolCallId;
    this.#cancellation = cancellation;
  }

  get signal(): AbortSignal {
    return this.#cancellation.signal;
  }
}
