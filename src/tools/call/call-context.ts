import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import type { ToolProgress } from '../../diagnostics/live/events.js';
import type { ArgumentSource, Arguments } from '../../diagnostics/record/types.js';
import { isRead, type ToolSpec } from '../spec.js';
import type { ToolContext } from '../tool.js';
import type { Cancellation } from './cancellation.js';

/** What a tool is told about its call. It is a class, so that a signal is only made for a tool that reads it. */
export class CallContext implements ToolContext {
  readonly context: unknown;
  readonly idempotencyKey: string;
  readonly toolName: string;
  readonly toolCallId: string;
  /** Set while the call's function runs. */
  listener: { progress(progress: ToolProgress): void } | undefined;
  /** The check that is running is one for every tool, so what it looks for need not be in this one. */
  #shared = false;
  readonly #spec: ToolSpec;
  #sources: Map<string, ArgumentSource> | undefined;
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

  get progress(): (progress: ToolProgress) => void {
    return (progress) => this.listener?.progress(progress);
  }

  /** What its checks have found, for the record. */
  get sources(): readonly ArgumentSource[] | undefined {
    return this.#sources && [...this.#sources.values()];
  }

  /** Notes where an argument came from, in place of what an earlier check found for it. */
  noteSource(source: ArgumentSource): void {
    this.#sources ??= new Map();
    this.#sources.set(source.argument, Object.freeze(source));
  }

  /** Says which of the tool's checks is about to run. */
  turnTo(index: number): void {
    const { checks, sharedChecks = 0 } = this.#spec;
    this.#shared = index >= checks.length - sharedChecks;
  }

  get checkIsShared(): boolean {
    return this.#shared;
  }

  /** Whether the call changes nothing, with these arguments. */
  isRead(args: unknown): boolean {
    return isRead(this.#spec, args as Arguments);
  }

  /** The JSON Schema of the tool's parameters. */
  get schema(): JsonSchema {
    return this.#spec.decoder.schema;
  }

  /** False if the tool lists its parameters, and this is not among them. */
  mayHaveParameter(name: string): boolean {
    const { properties, additionalProperties } = this.#spec.decoder.schema;
    const listed = typeof properties === 'object' && properties !== null && !additionalProperties;
    return !listed || Object.hasOwn(properties, name);
  }
}
