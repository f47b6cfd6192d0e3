import type { GenerateTextEndEvent, GenerateTextStartEvent } from 'ai';
import type { HostOptions } from '../host/options.js';
import { factsOf } from '../host/tool-settings.js';
import { AiSdkRun, NO_RUN } from './ai-sdk-run.js';
import { decisionsIn, withBareFiles } from './messages.js';
import { declaredSchemaOf } from './tool-schemas.js';

/** How a call of `generateText` or `streamText` starts. */
export type Start = Pick<GenerateTextStartEvent, 'callId' | 'messages' | 'instructions' | 'output' | 'tools'> & {
  readonly context: unknown;
};

/** The last step of a call. */
export type FinalStep = Pick<GenerateTextEndEvent['finalStep'], 'content' | 'text'>;

function textIn(instructions: Start['instructions']): string | undefined {
  if (typeof instructions !== 'object') return instructions;
  return [instructions]
    .flat()
    .map(({ content }) => content)
    .join('\n');
}

/**
 * Opens and ends a run for each call of `generateText` or `streamText` that is made with one set of options. There can
 * be many such calls at once, so each has an id. The hooks in `ai-7-hooks.ts` or `ai-6/hooks.ts` call these methods.
 */
export class Lifecycle {
  readonly #runs = new Map<string, AiSdkRun>();
  readonly #steps = new WeakMap<object, AiSdkRun>();
  readonly #options: HostOptions;
  readonly #agentName: string;
  readonly #stopListening = new WeakMap<AiSdkRun, () => void>();

  constructor(options: HostOptions, agentName: string) {
    this.#options = options;
    this.#agentName = agentName;
  }

  /** @param signal Ends the run even if nobody reads its stream any more. */
  start(event: Start, signal: AbortSignal | undefined): void {
    const { callId, messages, context } = event;
    const decisions = decisionsIn(messages);
    const start = {
      agentName: this.#agentName,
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
    const abort = (): void => void this.abort(callId, signal?.reason);
    signal?.addEventListener('abort', abort);
    this.#stopListening.set(hostRun, () => signal?.removeEventListener('abort', abort));
  }

  /** The run of a call, until it ends. */
  get(callId: string | undefined): AiSdkRun | undefined {
    return callId === undefined ? undefined : this.#runs.get(callId);
  }

  /** Notes which run a step's messages belong to. They are the only argument of an approval rule that identifies the run. */
  startStep({ callId, messages }: { callId: string; messages: object }): void {
    const hostRun = this.#runs.get(callId);
    if (hostRun) this.#steps.set(messages, hostRun);
  }

  /** The run that gave an approval rule these messages. */
  runOf(messages: object): AiSdkRun | undefined {
    return this.#steps.get(messages);
  }

  /** Makes a request or runs a tool inside a call's run. It rejects if the run has ended. */
  within<T>(callId: string, execute: () => PromiseLike<T>, signal: AbortSignal | undefined): PromiseLike<T> {
    return this.#runs.get(callId)?.run.within(execute) ?? Promise.reject(signal?.reason ?? new TypeError(NO_RUN));
  }

  /** Makes a request, and rejects if it bypassed our model. Nothing would then check the reply or record it. */
  async requireRecorded<T>(callId: string, request: () => PromiseLike<T>): Promise<T> {
    const { tree } = (this.#runs.get(callId) as AiSdkRun).run.log;
    const before = tree.sequence;
    const reply = await request();
    if (tree.sequence === before) throw new TypeError(NO_RUN);
    return reply;
  }

  /** @param finalStep Undefined if the stream ended before the run did. */
  async end(callId: string, finalStep: FinalStep | undefined): Promise<void> {
    const hostRun = this.#take(callId);
    if (!hostRun) return;
    // A stream reports its errors as parts, and then ends like any other.
    const last = hostRun.run.log.completions.at(-1)?.value;
    if (last?.succeeded === false) return hostRun.fail(last.error);
    if (!finalStep) return hostRun.fail(new Error('The stream ended before the run did.'));
    for (const part of finalStep.content) {
      if (part.type !== 'tool-approval-request' || part.isAutomatic) continue;
      const { toolCallId: id, toolName, input } = part.toolCall;
      hostRun.pause({ id, toolName, input });
    }
    return hostRun.end(hostRun.turn.calls.length === 0 ? finalStep.text : undefined);
  }

  fail(callId: string, error: unknown): Promise<void> | undefined {
    const hostRun = this.#take(callId);
    // The AI SDK may have redacted or wrapped a provider's error, so the completion's own is used.
    const last = hostRun?.run.log.completions.at(-1)?.value;
    const aborted = error instanceof Error && error.name === 'AbortError';
    return hostRun?.fail(last?.succeeded === false && !aborted ? last.error : error, aborted);
  }

  abort(callId: string, reason: unknown): Promise<void> | undefined {
    return this.#take(callId)?.fail(reason, true);
  }

  #take(callId: string): AiSdkRun | undefined {
    const hostRun = this.#runs.get(callId);
    this.#runs.delete(callId);
    if (hostRun) this.#stopListening.get(hostRun)?.();
    return hostRun;
  }
}
