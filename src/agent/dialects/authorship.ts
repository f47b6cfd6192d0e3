// Decides whether a provider will accept an earlier reply as its own. The record says which model wrote each reply. For
// a reply that is not on record, we use the signatures and ids on its parts.
import { type Message, type MessagePart, type ProviderOptions, partsOf } from '../../diagnostics/record/messages.js';
import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { ChatCompletionDiagnostics } from '../../diagnostics/record/types.js';
import { familyOf, isChatApi, type ModelIdentity } from './model-family.js';

/** Who wrote a reply. `unknown` means that it is not on record, and that this model could have written it. */
export type Author = 'own' | 'other' | 'unknown';

/** The provider options that only their issuer can read, such as signatures. This file calls them seals. */
const SEALS = [
  'signature',
  'thoughtSignature',
  'itemId',
  'reasoningEncryptedContent',
  'encryptedContent',
  'redactedData',
  'redactedContent',
  'reasoning_details',
];

const REFUSALS = [
  /invalid `?signature`? in `?thinking`? block/i,
  /(?:corrupted|invalid) thought signature|thought signature is not valid/i,
  /item with id '\w+' not found|item was created under a different|encrypted content .*could not be verified/i,
  /reasoning input is not enabled|reasoning: reasoning is not supported|reasoning(?:_content)?' is unsupported/i,
];

/** Whether an error says that the provider rejected reasoning or items from earlier replies. */
export const refusesEarlierReplies = (message: string): boolean => REFUSALS.some((words) => words.test(message));

/** Returns a part's `providerOptions`. */
export const optionsOf = (part: MessagePart): ProviderOptions | undefined =>
  'providerOptions' in part ? part.providerOptions : undefined;

/** Whether a part is of a call that the provider ran itself. In a reply, every result is. */
export const isProviderRun = (part: MessagePart): boolean =>
  part.type === 'tool-result' || (part.type === 'tool-call' && part.providerExecuted === true);

const PLAIN_PARTS: ReadonlySet<string> = new Set(['text', 'tool-call', 'tool-approval-request']);

/** Whether a part is specific to a provider. Plain text and calls of our own tools are not. */
export const isSpecific = (part: MessagePart): boolean =>
  optionsOf(part) !== undefined || isProviderRun(part) || !PLAIN_PARTS.has(part.type);

/** The keys of `providerOptions` that tell who issued a part. */
function issuersOf(part: MessagePart): string[] {
  const issuers = Object.entries(optionsOf(part) ?? {}).flatMap(([key, fields]) =>
    fields?.type === 'compaction' || SEALS.some((seal) => fields?.[seal] != null) ? key : [],
  );
  if (issuers.length > 0) return issuers;
  if (part.type === 'custom') return part.kind.startsWith('openai.') ? ['openai', 'azure'] : part.kind.split('.', 1);
  if (!isProviderRun(part) || !('toolCallId' in part)) return [];
  if (/^(?:srv|mcp)toolu_/.test(part.toolCallId)) return ['anthropic'];
  return /^(?:ws|fs|ci|ig|mcp)_/.test(part.toolCallId) ? ['openai', 'azure', 'xai', 'deepseek'] : [];
}

const GATEWAY_KEYS = {
  anthropic: ['anthropic', 'bedrock', 'amazonBedrock'],
  openai: ['openai', 'azure'],
  gemini: ['google', 'vertex', 'googleVertex'],
  other: [],
};

/** The `providerOptions` keys where a model's package stores its seals. Undefined for an unknown package. */
function keysOf(model: ModelIdentity): readonly string[] | undefined {
  const { provider, modelId } = model;
  const [maker = ''] = provider.split('.');
  const family = familyOf(model);
  if (provider === 'gateway')
    return [...GATEWAY_KEYS[family], modelId.replace(/\/.*/, '').replace('amazon', 'bedrock')];
  if (provider === 'amazon-bedrock') return ['bedrock', 'amazonBedrock'];
  if (provider.endsWith('.messages')) return [maker, 'anthropic'];
  if (provider.startsWith('google.vertex')) return ['vertex', 'googleVertex'];
  if (provider.endsWith('.responses')) return /azure|xai|deepseek/.test(maker) ? [maker] : [maker, 'openai'];
  if (!isChatApi(model)) return maker === 'google' ? [maker] : undefined;
  const camel = maker.replace(/[_-]([a-z])/g, (_, letter: string) => letter.toUpperCase());
  // OpenAI's chat API has no items, and Google's own takes the signatures of Google's package.
  return /^(?:openai|azure)$/.test(maker) ? [] : [maker, camel, ...(family === 'gemini' ? ['google'] : [])];
}

/** OpenRouter files every model's reasoning under its own name, with a `format` that names the maker. */
function isOtherFormat(part: MessagePart, model: ModelIdentity): boolean {
  const details = optionsOf(part)?.openrouter?.reasoning_details;
  const [first] = Array.isArray(details) ? details : [];
  const [maker] = /anthropic|gemini|openai/.exec(String((first as { format?: string } | undefined)?.format)) ?? [];
  return maker !== undefined && familyOf(model) !== 'other' && maker !== familyOf(model);
}

function authorByParts(parts: readonly MessagePart[], model: ModelIdentity): Author {
  const keys = keysOf(model);
  if (!keys) return 'unknown';
  const issuers = parts.flatMap(issuersOf);
  if (parts.some((part) => isOtherFormat(part, model))) return 'other';
  if (issuers.length > 0) return issuers.some((key) => keys.includes(key)) ? 'own' : 'other';
  const sealsReasoning = /\.messages$|^(?:openai|azure|xai)\.responses$/.test(model.provider);
  const isAlien = (part: MessagePart): boolean =>
    part.type === 'reasoning'
      ? sealsReasoning
      : isChatApi(model) && (isProviderRun(part) || part.type.endsWith('file'));
  return parts.some(isAlien) ? 'other' : 'unknown';
}

/** Returns a fingerprint that identifies a reply after a trip through JSON, a browser or a pause. */
function markOf(reply: Message): string {
  let mark = '';
  for (const part of partsOf(reply)) {
    if (part.type === 'tool-call') mark += `|${part.toolCallId}`;
    else if ('text' in part) mark += `|${part.text.length}:${part.text.slice(0, 80)}`;
    for (const fields of Object.values(optionsOf(part) ?? {}))
      for (const seal of SEALS) if (typeof fields?.[seal] === 'string') mark += `|${fields[seal].slice(-40)}`;
  }
  return mark;
}

/** Decides whether a given model wrote each reply. It reads the record only when it has to. */
export class Authorship {
  readonly #model: ModelIdentity;
  readonly #fallback: number | undefined;
  readonly #log: RunLog;
  readonly #authors = new Map<string, Author>();
  /** How many of the run's completions have been read. Undefined until the history has been read. */
  #read: number | undefined;
  /** The provider has refused earlier replies, so only those that it has written since are its own. */
  #refused = false;

  /** @param fallback The model's place among the fallbacks. */
  constructor(model: ModelIdentity, fallback: number | undefined, log: RunLog) {
    this.#model = model;
    this.#fallback = fallback;
    this.#log = log;
  }

  of(reply: Message): Author {
    const last = this.#log.completions.at(-1)?.value;
    if (last?.succeeded && last.response === reply && this.#wrote(last)) return 'own';
    const onRecord = this.#readRecord().get(markOf(reply));
    return onRecord ?? (this.#refused ? 'other' : authorByParts(partsOf(reply), this.#model));
  }

  /** Whether the provider has refused earlier replies, as far as the record has been read. */
  get refused(): boolean {
    return this.#refused;
  }

  #wrote({ provider, model: modelId, fallback }: ChatCompletionDiagnostics): boolean {
    const model = this.#model;
    // OpenAI's items belong to one account, and a fallback with the same provider is often another account or region.
    if (fallback !== this.#fallback && familyOf(model) === 'openai') return false;
    if (provider === model.provider && modelId === model.modelId) return true;
    // Models from one maker accept each other's signatures. Test the model ids, since other hosts use its package too.
    const family = familyOf({ provider: '', modelId });
    if (family === 'other' || family !== familyOf({ provider: '', modelId: model.modelId })) return false;
    // Claude's signatures are valid on every cloud. Gemini's are not.
    return provider === model.provider || [provider, model.provider].every((id) => id?.endsWith('.messages'));
  }

  #readRecord(): Map<string, Author> {
    const authors = this.#authors;
    const { history, completions } = this.#log;
    const earlier = this.#read === undefined ? history.flatMap(({ chatCompletions }) => chatCompletions) : [];
    for (const completion of earlier.concat(completions.slice(this.#read).map(({ value }) => value))) {
      const { succeeded, response, errorMessage } = completion;
      if (succeeded && response) authors.set(markOf(response), this.#wrote(completion) ? 'own' : 'other');
      else if (this.#wrote(completion) && refusesEarlierReplies(errorMessage ?? '')) {
        authors.clear();
        this.#refused = true;
      }
    }
    this.#read = completions.length;
    return authors;
  }
}
