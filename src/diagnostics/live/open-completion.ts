import { checkKeys, type Keys } from '../../values/check-options.js';
import { frozenCopy } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import { completionEntry } from '../record/entries.js';
import { COMPLETION_FACTS, mapFields } from '../record/fields.js';
import type { Message } from '../record/messages.js';
import { sealMessage } from '../record/request-chain.js';
import { NO_TOKENS, type TokenUsage, tokenUsage } from '../record/tokens.js';
import type { ChatCompletionDiagnostics } from '../record/types.js';
import type { CompletionBuilder, CompletionEnd, CompletionStart } from './builder.js';
import { wrapped } from './observers.js';
import type { OpenRun } from './open-run.js';
import { type CompletionCost, costOf } from './prices.js';

const TOKEN_KEYS: Keys<TokenUsage> = {
  inputTokens: 1,
  outputTokens: 1,
  totalTokens: 1,
  cachedInputTokens: 1,
  reasoningTokens: 1,
  cacheWriteTokens: 1,
  incomplete: 1,
};

function checkEnd(end: CompletionEnd | undefined, kind?: 'never-throw'): void {
  checkKeys(
    "A completion's end",
    end,
    { response: 1, tokens: 1, finishReason: 1, rawFinishReason: 1, warnings: 1, responseModel: 1, responseId: 1 },
    kind,
  );
  checkKeys('tokens', end?.tokens, TOKEN_KEYS, kind);
  for (const warning of end?.warnings ?? []) checkKeys('A warning', warning, { type: 1, feature: 1, message: 1 }, kind);
}

/** Extra fields that an agent's loop records on a completion. Undefined fields are omitted. */
export type CompletionFacts = {
  readonly [Key in keyof typeof COMPLETION_FACTS]?: ChatCompletionDiagnostics[Key] | undefined;
};

/** A request to a model, from its start until it is on record. */
export class OpenCompletion implements CompletionBuilder {
  readonly sequence: number;
  readonly runId: string;
  readonly startedAt: number;
  /** The id of the model that was asked. A host that hides it until the reply has come sets it then. */
  model: string;
  /** Extra fields for the completion's entry. */
  facts: CompletionFacts | undefined;
  /** Set when copying a recorded completion, to keep the recorded cost whatever the prices are now. */
  recordedCost: CompletionCost | undefined;
  readonly #run: OpenRun;
  readonly #start: CompletionStart;
  readonly #request: readonly Message[];

  /** @param request Sealed messages. The array may only grow, and only after this completion has ended. */
  constructor(run: OpenRun, start: CompletionStart, request: readonly Message[]) {
    this.#run = run;
    this.#start = start;
    this.model = start.model;
    this.#request = request;
    this.runId = run.runId;
    this.sequence = run.reserve(this);
    this.startedAt = run.now();
    if (run.observed) {
      const { sequence, startedAt } = this;
      run.emit({ type: 'completion-start', sequence, model: start.model, provider: start.provider ?? null, startedAt });
    }
  }

  /** Runs the request's code inside the context wrappers, so that a tracer links it to this completion. */
  within<T>(work: () => T): T {
    return wrapped(this, work);
  }

  /** Emits a piece of the streamed reply. */
  delta(type: 'text-delta' | 'reasoning-delta', text: string): void {
    if (text && this.#run.observed && this.#run.isUnderWay(this))
      this.#run.emit({ type, sequence: this.sequence, text });
  }

  succeed(end: CompletionEnd = {}): void {
    checkEnd(end);
    this.succeedWith(end, end.response ? sealMessage(end.response) : null);
  }

  /** Like `succeed`, for a reply that is sealed already. */
  succeedWith(end: CompletionEnd, response: Message | null): void {
    this.#end(end, response, tokenUsage(end.tokens), undefined, null);
  }

  fail(error: unknown, partial?: CompletionEnd): void {
    checkEnd(partial, 'never-throw');
    const response = partial?.response ? sealMessage(partial.response) : null;
    this.#end(partial ?? {}, response, partial ? tokenUsage(partial.tokens) : NO_TOKENS, error, messageOf(error));
  }

  /** Ends the completion as failed, because its run has ended. */
  cutOff(): void {
    this.fail(new Error('The run ended before the model had replied.'), {});
  }

  #end(
    end: CompletionEnd,
    response: Message | null,
    tokens: TokenUsage,
    error: unknown,
    errorMessage: string | null,
  ): void {
    const run = this.#run;
    if (!run.release(this)) return;
    const completedAt = run.now();
    const fields = {
      sequence: this.sequence,
      endSequence: run.log.tree.sequence,
      model: this.model,
      provider: this.#start.provider ?? null,
      responseModel: end.responseModel ?? null,
      responseId: end.responseId ?? null,
      tokens,
      response,
      finishReason: end.finishReason ?? null,
      succeeded: errorMessage === null,
      error,
      errorMessage,
      startedAt: this.startedAt,
      completedAt,
      durationMs: completedAt - this.startedAt,
    };
    const cost = this.recordedCost ?? costOf(run.log, fields);
    if (cost) Object.assign(fields, cost);
    if (end.rawFinishReason !== undefined) Object.assign(fields, { rawFinishReason: end.rawFinishReason });
    if (end.warnings?.length) Object.assign(fields, { warnings: frozenCopy(end.warnings) });
    if (this.facts) Object.assign(fields, mapFields(this.facts, COMPLETION_FACTS));
    const { activeAgent } = run.log.state;
    if (activeAgent !== undefined) Object.assign(fields, { agentName: activeAgent });
    run.addCompletion(completionEntry(fields, run.requests.add(this.sequence, this.#request)));
  }
}
