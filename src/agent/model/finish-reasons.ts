/** How a reply ended. */
export interface Ending {
  /** The finish reason, as the record has it for every loop. */
  readonly reason: string | undefined;
  /** The provider's own word, unless the reply ended in the ordinary way. */
  readonly word?: string | undefined;
  /**
   * What that says of the reply's last call. `cut`: it may end early, so it runs only if the model's own text is whole.
   * `doubtful`: it never runs.
   */
  readonly last: 'whole' | 'cut' | 'doubtful';
  /** The provider took a break, and goes on when it is sent the reply back. */
  readonly paused?: boolean;
}

/** All that is known of why a reply ended. */
export interface EndingFacts {
  /** A provider package's reading of `word`. A host gives none. */
  readonly unified?: string | undefined;
  readonly word?: string | undefined;
  /** The word of the provider behind a router. */
  readonly upstreamWord?: string | undefined;
  /** The word is known to be a provider's, and not the invention of a custom model. */
  readonly fromProvider?: boolean;
  /** This API always gives a word, so it means something if there is none. */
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
 * Works out how a reply ended. A package's reading is not enough: several say `tool-calls` of any reply that holds a
 * call, whatever the provider said, and most say `other` of a word that is newer than they are.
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
  // No package falls back on `stop`, so one that says so knows the word.
  if (unified === 'stop' || (unified === 'tool-calls' && !facts.fromProvider))
    return { reason: unified, last: 'whole' };
  return { reason: 'other', word, last: 'doubtful' };
}

/** Whether a reply with this finish reason, as the record has it, ended before the model meant it to. */
export function isCutOff(finishReason: string | null | undefined): boolean {
  return finishReason === 'length' || finishReason === 'content-filter' || finishReason === 'interrupted';
}

/**
 * Why a reply is no reply at all, so that the request is worth making again; undefined if it is one.
 * @param holds The most that the reply holds: a call, an answer, or neither.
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
