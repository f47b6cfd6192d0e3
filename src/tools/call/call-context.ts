import type { ToolSpec } from '../spec.js';
import type { ToolContext } from '../tool.js';
import type { Cancellation } from './cancellation.js';

/** What a tool is told about its call. It is a class, so that a signal is only made for a tool that reads it. */
export class CallContext implements ToolContext {
  readonly context: unknown;
  readonly idempotencyKey: string;
  readonly toolName: string;
  readonly toolCallId: string;
  readonly #spec: ToolSpec;
  readonly #cancellation: Cancellation;

  constructor(
    context: unknown,
    idempotencyKey: string,
    spec: ToolSpec,
    toolCallId: string,
    cancellation: Cancellation,
  ) {
    this.context = context;
    this.idempotencyKey = idempotencyKey;
    this.toolName = spec.name;
    this.#spec = spec;
    this.toolCallId = toolCallId;
    this.#cancellation = cancellation;
  }

  get signal(): AbortSignal {
    return this.#cancellation.signal;
  }

  /** False if the tool lists its parameters, and this is not among them. */
  mayHaveParameter(name: string): boolean {
    const { properties, additionalProperties } = this.#spec.decoder.schema;
    const listed = typeof properties === 'object' && properties !== null && !additionalProperties;
    return !listed || Object.hasOwn(properties, name);
  }
}
