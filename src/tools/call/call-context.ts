import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import type { ToolProgress } from '../../diagnostics/live/events.js';
import type { ArgumentSource, Arguments } from '../../diagnostics/record/types.js';
import { isRead, type ToolSpec } from '../spec.js';
import type { ToolContext } from '../tool.js';
import type { Cancellation } from './cancellation.js';

/** The `ToolContext` of a real call. It is a class, so that an `AbortSignal` is only made for a tool that reads it. */
export class CallContext implements ToolContext {
  readonly context: unknown;
  readonly idempotencyKey: string;
  readonly toolName: string;
  readonly toolCallId: string;
  /** Set while the call's function runs. */
  listener: { progress(progress: ToolProgress): void } | undefined;
  /** True while a `'*'` check runs. Such a check may name parameters that this tool does not have. */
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

  /** Where the checks found each argument's value, for the record. */
  get sources(): readonly ArgumentSource[] | undefined {
    return this.#sources && [...this.#sources.values()];
  }

  /** Records where an argument came from. It replaces what an earlier check found for that argument. */
  noteSource(source: ArgumentSource): void {
    this.#sources ??= new Map();
    this.#sources.set(source.argument, Object.freeze(source));
  }

  /** Call this with a check's index before running that check. */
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

  /** Returns false only if the schema lists its parameters, and `name` is not among them. */
  mayHaveParameter(name: string): boolean {
    const { properties, additionalProperties } = this.#spec.decoder.schema;
    const listed = typeof properties === 'object' && properties !== null && !additionalProperties;
    return !listed || Object.hasOwn(properties, name);
  }
}
