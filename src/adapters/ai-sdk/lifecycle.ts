import type { GenerateTextEndEvent, GenerateTextStartEvent, Telemetry, TelemetryOptions } from 'ai';
import { HostRun } from '../host/host-run.js';
import type { HostOptions } from '../host/options.js';
import { factsOf } from '../host/tool-settings.js';
import { decisionsIn, withBareFiles } from './messages.js';
import { NO_RUN, type RecordedTool } from './recorded-tool.js';
import { declaredSchemaOf } from './tool-schemas.js';

/** A run of `generateText` or `streamText`. */
export class AiSdkRun extends HostRun {
  /** The form of its answer, if that is not plain text. */
  output: GenerateTextStartEvent['output'];
}

function textIn(instructions: GenerateTextStartEvent['instructions']): string | undefined {
  if (typeof instructions !== 'object') return instructions;
  return [instructions]
    .flat()
    .map(({ content }) => content)
    .join('\n');
}

/**
 * Opens and ends a run for each call that is made with one set of options, which may serve many at once. Only the
 * AI SDK's telemetry hooks wrap a request or a tool with the id of its call, and only they hear of every error.
 */
export class Lifecycle {
  readonly #runs = new Map<string, HostRun>();
  readonly #steps = new WeakMap<object, HostRun>();
  readonly #options: HostOptions;
  readonly #signal: AbortSignal | undefined;
  readonly #stopListening = new WeakMap<HostRun, () => void>();

  /** @param signal Ends a run even if nobody reads its stream any more. */
  constructor(options: HostOptions, signal: AbortSignal | undefined) {
    this.#options = options;
    this.#signal = signal;
  }

  start(event: GenerateTextStartEvent, agentName: string): void {
    const signal = this.#signal;
    const { callId, messages, runtimeContext } = event;
    const context = Object.keys(runtimeContext ?? {}).length > 0 ? runtimeContext : undefined;
    const decisions = decisionsIn(messages);
    const start = {
      agentName,
      inputMessages: withBareFiles(messages),
      context,
      instructions: textIn(event.instructions),
      resumes: decisions.some(({ done }) => !done),
    };
    const hostRun = new AiSdkRun(this.#options, start);
    hostRun.output = event.output;
    hostRun.offer(Object.entries(event.tools ?? {}), declaredSchemaOf);
    this.#runs.set(callId, hostRun);
    this.#steps.set(messages, hostRun);
    for (const { approved, reason = null, by, done, ...call } of decisions) {
      const tool = event.tools?.[call.toolName];
      const facts = tool && factsOf(call.toolName, tool, this.#options);
      if (done) hostRun.approvals.spend(call.id);
      else
        hostRun.approvals.decide(
          call,
          { approved, reason, via: 'message', ...(typeof by === 'string' && { by }) },
          facts,
        );
    }
    const abort = (): void => void this.#take(callId)?.fail(signal?.reason, true);
    signal?.addEventListener('abort', abort);
    this.#stopListening.set(hostRun, () => signal?.removeEventListener('abort', abort));
  }

  /** Notes whose step some messages are. An approval rule is given them, and nothing else that tells one run from another. */
  startStep({ callId, messages }: { callId: string; messages: object }): void {
    const hostRun = this.#runs.get(callId);
    if (hostRun) this.#steps.set(messages, hostRun);
  }

  /** The run that gave an approval rule these messages. */
  runOf(messages: object): HostRun | undefined {
    return this.#steps.get(messages);
  }

  /** Notes why a run is about to end, where a stream would not say. */
  noteFailure(callId: string | undefined, error: unknown): void {
    if (callId !== undefined) this.#runs.get(callId)?.run.recordFailure(error);
  }

  async end({ callId, finalStep, stoppedBy }: GenerateTextEndEvent): Promise<void> {
    const hostRun = this.#take(callId);
    if (!hostRun) return;
    // A stream reports its errors as parts, and then ends like any other.
    const last = hostRun.run.log.completions.at(-1)?.value;
    if (last?.succeeded === false) return hostRun.fail(last.error);
    if (stoppedBy === undefined) return hostRun.fail(new Error('The stream ended before the run did.'));
    for (const part of finalStep.content) {
      if (part.type !== 'tool-approval-request' || part.isAutomatic) continue;
      const { toolCallId: id, toolName, input } = part.toolCall;
      hostRun.pause({ id, toolName, input });
    }
    return hostRun.end(hostRun.turn.calls.length === 0 ? finalStep.text : undefined);
  }

  /** The user's telemetry settings, with our hooks among the integrations. */
  telemetry(given: TelemetryOptions | undefined, tools: ReadonlyMap<string, RecordedTool>): TelemetryOptions {
    const fail = (event: unknown): Promise<void> | undefined => {
      const { callId, error } = event as { callId: string; error: unknown };
      const hostRun = this.#take(callId);
      // Telemetry is given a redacted copy of a provider's error.
      const last = hostRun?.run.log.completions.at(-1)?.value;
      const aborted = error instanceof Error && error.name === 'AbortError';
      return hostRun?.fail(last?.succeeded === false && !aborted ? last.error : error, aborted);
    };
    const within = <T>({ callId, execute }: { callId: string; execute: () => PromiseLike<T> }): PromiseLike<T> =>
      this.#runs.get(callId)?.run.within(execute) ?? Promise.reject(this.#signal?.reason ?? new TypeError(NO_RUN));
    const ours: Telemetry = {
      executeLanguageModelCall: within,
      executeTool: within,
      onToolExecutionStart: ({ callId, toolCall }) =>
        this.#runs.get(callId)?.expect(toolCall.toolCallId, tools.get(toolCall.toolName)?.checked === true),
      onToolExecutionEnd: ({ callId, toolCall }) => this.#runs.get(callId)?.turn.order.ended(toolCall.toolCallId),
      onStepError: fail,
      onError: fail,
      onAbort: (event) => this.#take(event.callId)?.fail(Reflect.get(event, 'reason') ?? 'The run was aborted.', true),
    };
    if (given?.isEnabled === false) return { integrations: [ours], recordInputs: false, recordOutputs: false };
    return {
      ...given,
      // Read at each call, since an integration can be registered after an agent is made.
      get integrations(): Telemetry[] {
        return [ours, given?.integrations ?? globalThis.AI_SDK_TELEMETRY_INTEGRATIONS ?? []].flat();
      },
    };
  }

  #take(callId: string): HostRun | undefined {
    const hostRun = this.#runs.get(callId);
    this.#runs.delete(callId);
    if (hostRun) this.#stopListening.get(hostRun)?.();
    return hostRun;
  }
}
