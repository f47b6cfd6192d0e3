const FINISH_REASONS: readonly (readonly [RegExp, string])[] = [
  [/^(?:length|incomplete|max_(?:output_)?tokens|model_(?:length|context_window_exceeded))$/i, 'length'],
  [/^(?:content_filter(?:ed)?|refusal|safety|recitation)$/i, 'content-filter'],
  [/^interrupted$/i, 'interrupted'],
  [/^(?:stop(?:_sequence)?|end_turn|completed|tool_calls|tool_use|function_call)$/i, 'stop'],
];

/** A provider's word for why a reply ended, as the record has it for every loop. */
export function finishReasonOf(raw: unknown, hasCalls: boolean): string | undefined {
  if (typeof raw !== 'string') return undefined;
  const reason = FINISH_REASONS.find(([words]) => words.test(raw))?.[1] ?? 'other';
  return reason === 'stop' && hasCalls ? 'tool-calls' : reason;
}

/** Whether a reply with this finish reason, as the record has it, ended before the model meant it to. */
export function isCutOff(finishReason: string | null | undefined): boolean {
  return finishReason === 'length' || finishReason === 'content-filter' || finishReason === 'interrupted';
}
