/** How a reply ended. */
export interface Ending {
  /** The normalised finish reason that goes on the record. */
  readonly reason: string | undefined;
  /** The provider's raw finish reason. Omitted if the reply ended normally. */
  readonly word?: string | undefined;
  /**
   * What the ending means for the reply's last call. `cut`: the call may be cut off, so it runs only if the model's own
   * text is complete. `doubtful`: the call never runs.
   */
  readonly last: 'whole' | 'cut' | 'doubtful';
  /** The provider paused its turn, and continues when it is sent the reply back. */
  readonly paused?: boolean;
}

/** Everything that is known about why a reply ended. */
export interface EndingFacts {
  /** The provider package's normalised form of `word`. A host framework gives none. */
  readonly unified?: string | undefined;
  /** The raw finish reason. */
  readonly word?: string | undefined;
  /** The raw finish reason of the provider behind a router. */
  readonly upstreamWord?: string | undefined;
  /** `word` is known to come from a provider, and not from a custom model. */
  readonly fromProvider?: boolean;
  /** This API always sends a finish reason, so a missing one suggests that the reply was cut off. */
  readonly wordExpected?: boolean;
  readonly hasCalls: boolean;
}

const FINISH_REASONS: readonly (readonly [RegExp, string])[] = [
  [/^(?:stop(?:_sequence)?|end(?:_turn)?|eos(?:_token)?|completed?)$/i, 'stop'],
  [/^(?:tool[_-](?:calls?|use)|function_call|requires_action)$/i, 'tool-calls'],
  [/^(?:length|incomplete|continuation|max_(?:output_)?tokens|model_(?:length|context_window_exceeded))$/i, 'length'],
  [/^(?:content[_-]filter(?:ed)?|guardrail_intervened|refusal|(?:image_)?safety|recitation)$/i, 'content-filter'],
  [/^(?:blocklist|prohibited_content|spii)$/i, 'content-filter'],
  [/^(?:error|failed|insufficient_system_resource|malformed_function_call)$/i, 'error'],
  [/^interrupted$/i, 'interrupted'],
];

const meaningOf = (word: string | undefined): string | undefined =>
  word === undefined ? undefined : FINISH_REASONS.find(([words]) => words.test(word))?.[1];

const isOrdinary = (reason: string | undefined): boolean => reason === 'stop' || reason === 'tool-calls';

/**
 * Works out how a reply ended. The package's normalised reason is not enough. Several packages report `tool-calls` for
 * any reply with a call, whatever the provider said, and most report `other` for a reason that they don't know.
 */
export function endingOf(facts: EndingFacts): Ending {
  const { unified, upstreamWord, hasCalls } = facts;
  const word = isCutOff(meaningOf(upstreamWord)) && !isCutOff(unified) ? upstreamWord : facts.word;
  if (unified === 'error') return { reason: unified, word, last: 'doubtful' };
  if (isCutOff(unified)) return { reason: unified, word, last: 'cut' };
  if (word === undefined) return { reason: unified, last: facts.wordExpected ? 'cut' : 'whole' };
  if (word === 'pause_turn') return { reason: unified ?? 'stop', word, last: 'whole', paused: true };
  if (word === 'compaction') return { reason: 'other', word, last: 'doubtful', paused: true };

  const meaning = meaningOf(word);
  if (isOrdinary(meaning))
    return { reason: isOrdinary(unified) ? unified : hasCalls ? 'tool-calls' : meaning, last: 'whole' };
  if (meaning) return { reason: meaning, word, last: unified === undefined && isCutOff(meaning) ? 'cut' : 'doubtful' };
  // No package defaults to `stop`, so a package that reports it has recognised the raw reason.
  if (unified === 'stop' || (unified === 'tool-calls' && !facts.fromProvider))
    return { reason: unified, last: 'whole' };
  return { reason: 'other', word, last: 'doubtful' };
}

/** Whether a recorded finish reason means that the reply was cut off. */
export function isCutOff(finishReason: string | null | undefined): boolean {
  return finishReason === 'length' || finishReason === 'content-filter' || finishReason === 'interrupted';
}

/**
 * Returns why a reply is unusable, so that the request should be retried. Returns undefined for a usable reply.
 * @param holds Whether the reply has a call, only an answer, or neither.
 */
export function whyNoReply(
  { reason, word, last, paused }: Ending,
  holds: 'call' | 'answer' | 'nothing',
): string | undefined {
  if (reason === 'error') return `The reply ended in an error (${word}).`;
  if (holds === 'call' || paused) return undefined;
  // Such as Gemini's UNEXPECTED_TOOL_CALL. Any text is what the model wrote before it tried to call.
  if (reason === 'other' && /tool|function/i.test(word ?? ''))
    return `The reply ended with "${word}", and holds no call.`;
  if (holds === 'answer') return undefined;
  if (reason === 'tool-calls') return 'The reply ended as if to call a tool, and is empty.';
  return last === 'doubtful' ? `The reply ended with "${word}", and is empty.` : undefined;
}
