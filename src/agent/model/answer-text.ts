import {
  type Message,
  type ProviderOptions,
  partsOf,
  type TextPart,
  textOf,
} from '../../diagnostics/record/messages.js';

/** The key under which a reply's `providerOptions` keep the text that its package picked out as the typed answer. */
export const OWN_OPTIONS = 'onrecord';

/**
 * Reads a key of a part's provider options, under any provider. Azure and Vertex use the same keys under their names.
 */
function noteOn(options: ProviderOptions | undefined, key: string): unknown {
  return options && Object.values(options).find((own) => own?.[key] !== undefined)?.[key];
}

/** Whether a text with these options is Anthropic's summary of the conversation so far, which only it is meant to read. */
export function isSummary(options: ProviderOptions | undefined): boolean {
  return noteOn(options, 'type') === 'compaction';
}

/**
 * The answer in a reply: its text, without a summary, and without the commentary before a final answer.
 * @param typed The answer is one value, so of several final answers the last counts.
 */
export function answerIn(reply: Message, typed = false): string {
  const picked = typed ? reply.providerOptions?.[OWN_OPTIONS]?.answer : undefined;
  if (typeof picked === 'string') return picked;
  const all = partsOf(reply);
  if (!all.some((part) => part.type === 'text' && part.providerOptions)) return textOf(reply);
  let parts = all.filter((part): part is TextPart => part.type === 'text' && !isSummary(part.providerOptions));
  const final = parts.filter((part) => noteOn(part.providerOptions, 'phase') === 'final_answer');
  if (final.length > 0) {
    const lastItem = noteOn(final.at(-1)?.providerOptions, 'itemId');
    parts = typed ? final.filter((part) => noteOn(part.providerOptions, 'itemId') === lastItem) : final;
  }
  return parts.map((part) => part.text).join('');
}
