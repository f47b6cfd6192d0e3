import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';

const FINISH_REASONS: readonly (readonly [RegExp, string])[] = [
  [/^(?:length|incomplete|max_(?:output_)?tokens|model_(?:length|context_window_exceeded))$/i, 'length'],
  [/^(?:content_filter(?:ed)?|refusal|safety|recitation)$/i, 'content-filter'],
  [/^(?:stop(?:_sequence)?|end_turn|completed|tool_calls|tool_use|function_call)$/i, 'stop'],
];

/** A provider's word for why a reply ended, as the record has it for every loop. */
export function finishReasonOf(raw: unknown, hasCalls: boolean): string | undefined {
  if (typeof raw !== 'string') return undefined;
  const reason = FINISH_REASONS.find(([words]) => words.test(raw))?.[1] ?? 'other';
  return reason === 'stop' && hasCalls ? 'tool-calls' : reason;
}

/** Whether a reply ended before the model meant it to. */
export function isCutOff(finishReason: string | undefined): boolean {
  return finishReason === 'length' || finishReason === 'content-filter';
}

/** Records a failed request. One that was turned down with an HTTP error cost nothing; any other may have. */
export function failCompletion(completion: OpenCompletion, error: unknown, tokens?: ReportedTokens): void {
  const status: unknown = Reflect.get(Object(error), 'status');
  completion.fail(error, typeof status === 'number' && status >= 400 ? undefined : { tokens });
}
