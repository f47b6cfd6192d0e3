import type { Attributes } from '@opentelemetry/api';
import { ArgumentError } from '../arguments/argument-error.js';
import type { TokenUsage } from '../diagnostics/record/tokens.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { Redactor } from '../redaction/redaction.js';
import { isFailure } from '../tools/failure.js';
import { classOf } from '../values/errors.js';
import { nameOf } from '../values/read-safely.js';
import { isError } from '../values/value-kind.js';
import { ATTRIBUTE, finishReasonName, OTHER } from './conventions.js';

// The attributes that are exported without `content`: names, ids, counts, kinds and metadata, but no conversation text.

const distinct = (values: readonly string[]): string[] | undefined =>
  values.length > 0 ? [...new Set(values)] : undefined;

/** The class of what was thrown. */
export function errorClassOf(error: unknown): string {
  if (!isError(error)) return OTHER;
  return nameOf(error) === 'Error' ? classOf(error) : nameOf(error);
}

/** Why a completion failed, if it did: the HTTP status, or else the error's class. */
export function completionErrorType({ succeeded, error }: ChatCompletionDiagnostics): string | undefined {
  if (succeeded) return undefined;
  const status = (error as { statusCode?: unknown } | null | undefined)?.statusCode;
  return typeof status === 'number' && status >= 400 ? String(status) : errorClassOf(error);
}

/** Why a call did not succeed, if it did not. */
export function callErrorType({ outcome, refusal, result, error }: ToolCallDiagnostics): string | undefined {
  switch (outcome) {
    case 'succeeded':
      return undefined;
    case 'refused':
      return refusal ? `refused.${refusal}` : 'refused';
    case 'failed':
      // If there is a result and nothing was thrown, `failsWhen` marked the result as a failure.
      return isFailure(result) || (result !== undefined && error === undefined) ? 'tool_error' : errorClassOf(error);
    case 'unknown':
      return errorClassOf(error) === 'TimeoutError' ? 'timeout' : 'cut_off';
  }
}

/** Token counts. One that the provider did not report is left out, since a zero would be taken for a fact. */
function usageAttributes(tokens: TokenUsage): Attributes {
  const reported = (count: number): number | undefined =>
    count || (tokens.incomplete || tokens.totalTokens === 0 ? undefined : 0);
  return {
    [ATTRIBUTE.inputTokens]: reported(tokens.inputTokens),
    [ATTRIBUTE.outputTokens]: reported(tokens.outputTokens),
    [ATTRIBUTE.cachedInputTokens]: tokens.cachedInputTokens || undefined,
    [ATTRIBUTE.cacheWriteTokens]: tokens.cacheWriteTokens,
    [ATTRIBUTE.reasoningTokens]: tokens.reasoningTokens || undefined,
    [ATTRIBUTE.usageIncomplete]: tokens.incomplete,
  };
}

/** A backend can add up a number, and not a decimal string. */
const asNumber = (cost: string | undefined): number | undefined => (cost === undefined ? undefined : Number(cost));

/** What is known of a run once it has ended. */
export function runAttributes(run: RunDiagnostics): Attributes {
  return {
    ...usageAttributes(run.aggregateTokenUsage),
    [ATTRIBUTE.usageIncomplete]: run.totalTokenUsage.incomplete,
    [ATTRIBUTE.totalTokens]: run.totalTokenUsage.totalTokens,
    [ATTRIBUTE.totalCost]: asNumber(run.totalCost),
    [ATTRIBUTE.unknownCost]: run.unknownCost?.reason,
    [ATTRIBUTE.runStatus]: run.status,
    [ATTRIBUTE.resumedRunId]: run.resumedRunId,
  };
}

/** A run's metadata, redacted. */
export function metadataAttributes({ metadata = {} }: RunDiagnostics, redactor: Redactor): Attributes {
  const entries = Object.entries(redactor.json(metadata) as Attributes);
  return Object.fromEntries(entries.map(([key, value]) => [`${ATTRIBUTE.metadata}.${key}`, value]));
}

/** A run's conversation, redacted. The same chat id under another owner is another conversation, so the id has both. */
export function conversationAttributes({ conversation }: RunDiagnostics, redactor: Redactor): Attributes {
  if (!conversation) return {};
  const ids = [conversation.ownerId, conversation.chatId];
  return {
    [ATTRIBUTE.conversation]: ids.map((id) => redactor.text(id).replace(/[%/]/g, encodeURIComponent)).join('/'),
  };
}

/** What is known of a completion once it has ended. */
export function completionAttributes(completion: ChatCompletionDiagnostics): Attributes {
  const { tokens, cost, unknownCost, responseId, finishReason } = completion;
  return {
    ...usageAttributes(tokens),
    [ATTRIBUTE.cost]: asNumber(cost),
    [ATTRIBUTE.unknownCost]: unknownCost,
    [ATTRIBUTE.responseId]: responseId ?? undefined,
    [ATTRIBUTE.finishReasons]: finishReason === null ? undefined : [finishReasonName(finishReason)],
  };
}

/** What is known of a call once it has ended. The paths of coercions and issues stay out: a key can be data. */
export function callAttributes({ coercions, error, check, approval }: ToolCallDiagnostics): Attributes {
  return {
    [ATTRIBUTE.coercions]: distinct(coercions.map(({ kind }) => kind)),
    [ATTRIBUTE.issues]: error instanceof ArgumentError ? distinct(error.issues.map(({ code }) => code)) : undefined,
    [ATTRIBUTE.check]: check?.verdict,
    [ATTRIBUTE.approved]: approval?.approved,
  };
}
