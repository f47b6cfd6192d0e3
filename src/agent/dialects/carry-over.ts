// Converts other models' replies to a form that this model accepts. A model's own replies are sent back unchanged.
import {
  type AssistantPart,
  isToolCall,
  type Message,
  type MessagePart,
  type ProviderOptions,
  partsOf,
} from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { isSummary } from '../model/answer-text.js';
import { type Author, type Authorship, isProviderRun, isSpecific, optionsOf } from './authorship.js';
import { inWords } from './history.js';
import { familyOf, isChatApi, type ModelIdentity } from './model-family.js';
import { isBlank } from './sendable.js';

const warning = (feature: string, message: string): CompletionWarning => ({ type: 'compatibility', feature, message });

const WARNINGS = {
  reasoning: warning('earlier reasoning', "Reasoning that this model can't read was left out of earlier replies."),
  seals: warning('earlier signatures', "Signatures and item ids that this model can't use were left out."),
  calls: warning('earlier provider calls', 'Calls that another provider ran itself were sent as text.'),
  parts: warning('earlier content', "Files or provider's own content that this model can't take were left out."),
};

type Warn = (kind: keyof typeof WARNINGS) => void;

/** Most providers refuse two replies in a row, or a request that ends in one, as after Anthropic's `pause_turn`. */
const GO_ON: Message = Object.freeze({ role: 'user', content: 'Go on.' });

/** Google's documented stand-in for the signature of a call that Gemini did not make. */
const UNSIGNED = 'skip_thought_signature_validator';

/** Options that any provider can be sent: the developer's cache marks, and `phase`, which marks text as commentary. */
const PORTABLE = /cache|^phase$/i;

function withPortableOptions<Holder extends object>(holder: Holder, warn?: Warn): Holder {
  const { providerOptions, ...bare } = holder as { providerOptions?: ProviderOptions };
  if (!providerOptions) return holder;
  const kept = Object.entries(providerOptions).flatMap(([key, fields]) => {
    const all = Object.entries(fields ?? {});
    const portable = all.filter(([name]) => PORTABLE.test(name));
    if (portable.length < all.length) warn?.('seals');
    return portable.length > 0 ? [[key, Object.fromEntries(portable)]] : [];
  });
  return (kept.length > 0 ? { ...bare, providerOptions: Object.fromEntries(kept) } : bare) as Holder;
}

/** Anthropic's search results hold each page encrypted, which would be pages of noise to any other model. */
const readable = (part: MessagePart): MessagePart =>
  JSON.parse(JSON.stringify(part, (key, value: unknown) => (/^encrypted/.test(key) ? undefined : value)));

const isReasoning = ({ type }: MessagePart): boolean => type.startsWith('reasoning');

function forOthers(part: MessagePart, model: ModelIdentity, warn: Warn): MessagePart[] {
  if (isReasoning(part)) {
    warn('reasoning');
    return [];
  }
  if (isProviderRun(part)) {
    warn('calls');
    const texts = (inWords(readable(part)) as MessagePart[]).flatMap((each) => ('text' in each ? each.text : []));
    return [{ type: 'text', text: `${texts.join('\n')}\n` }];
  }
  if (part.type === 'custom' || (part.type === 'file' && familyOf(model) !== 'gemini')) {
    warn('parts');
    return part.type === 'file' ? [{ type: 'text', text: `[${part.mediaType}: a file, not shown here]` }] : [];
  }
  if (part.type === 'text' && isSummary(part.providerOptions))
    return [{ type: 'text', text: `[Summary of the conversation so far]\n${part.text}\n` }];
  return [withPortableOptions(part, warn)];
}

/** Adds what a provider requires in a reply with calls, and which only that provider's own model would have written. */
type Completer = (parts: readonly MessagePart[], author: Author) => readonly MessagePart[];

const withSignature: Completer = (parts) => {
  const isSigned = (part: MessagePart): boolean =>
    isToolCall(part) && Object.values(optionsOf(part) ?? {}).some((fields) => fields?.thoughtSignature);
  if (parts.some(isSigned)) return parts;
  const first = parts.find(isToolCall);
  const providerOptions = { ...first?.providerOptions, google: { thoughtSignature: UNSIGNED } };
  return parts.map((part) => (part === first ? { ...part, providerOptions } : part));
};

function completerFor(model: ModelIdentity, authorship: Authorship): Completer | undefined {
  const { provider, modelId } = model;
  // OpenRouter fills in what its models demand, and Groq refuses reasoning for most of its own.
  if (/^(?:openrouter|groq)|\.interactions$/.test(provider)) return undefined;
  if (/gemini-(?![12]\b)/i.test(modelId)) return withSignature;
  if (!isChatApi(model) || !/deepseek|kimi|moonshot/i.test(provider + modelId)) return undefined;
  // These want `reasoning_content` beside each call, and `@ai-sdk/openai-compatible` leaves out an empty one.
  return (parts, author) => {
    const wanted = !authorship.refused && (author === 'other' || provider.includes('deepseek'));
    return wanted && !parts.some(isReasoning) ? [{ type: 'reasoning', text: ' ' }, ...parts] : parts;
  };
}

/** A reply as it is sent. */
interface Carried {
  /** Undefined if nothing is left of it. */
  readonly message: Message | undefined;
  readonly author: Author;
  readonly warnings: readonly CompletionWarning[];
}

/** Converts a run's requests for one model. It processes each message once. */
export class Carryover {
  /** What the latest request had to leave out. */
  warnings: readonly CompletionWarning[] = [];
  /** The latest request has reasoning or signatures that a retry could omit, if the provider refuses them. */
  sendsBack = false;
  readonly #model: ModelIdentity;
  readonly #authorship: Authorship;
  readonly #complete: Completer | undefined;
  #carried: WeakMap<Message, Carried> | undefined;
  #request: readonly Message[] = [];
  #length = 0;
  /** Undefined while every message goes as it is. */
  #sent: Message[] | undefined;
  /** The last message sent is another model's, and asks for no call. */
  #open = false;

  constructor(model: ModelIdentity, authorship: Authorship) {
    this.#model = model;
    this.#authorship = authorship;
    this.#complete = completerFor(model, authorship);
  }

  /** @param request Sealed messages. If you pass the same array again, it may only have grown. So has the result. */
  of(request: readonly Message[]): readonly Message[] {
    if (request !== this.#request) {
      this.#request = request;
      this.#length = 0;
      this.#sent = undefined;
      this.#open = this.sendsBack = false;
      this.warnings = [];
    }
    for (; this.#length < request.length; this.#length++) this.#add(request[this.#length] as Message);
    const sent = this.#sent ?? request;
    return this.#open ? [...sent, GO_ON] : sent;
  }

  #add(message: Message): void {
    const carried = message.role === 'assistant' ? this.#carry(message) : undefined;
    const sent = carried ? carried.message : message;
    const bridged = this.#open && sent?.role === 'assistant';
    if (sent !== message || bridged) this.#sent ??= this.#request.slice(0, this.#length);
    for (const each of carried?.warnings ?? [])
      if (!this.warnings.includes(each)) this.warnings = [...this.warnings, each];
    if (!sent) return;
    if (carried) this.sendsBack ||= partsOf(sent).some(carried.author === 'other' ? isReasoning : isSpecific);
    if (bridged) this.#sent?.push(GO_ON);
    this.#sent?.push(sent);
    this.#open = carried?.author === 'other' && !partsOf(sent).some(isToolCall);
  }

  /** Undefined for a reply that any model takes as it is. */
  #carry(reply: Message): Carried | undefined {
    const given = partsOf(reply);
    const complete = this.#complete && given.some(isToolCall) ? this.#complete : undefined;
    if (!complete && !given.some(isSpecific)) return undefined;
    const known = this.#carried?.get(reply);
    if (known) return known;
    const author = this.#authorship.of(reply);
    const warnings: CompletionWarning[] = [];
    const warn: Warn = (kind) => warnings.push(WARNINGS[kind]);
    let parts = author === 'other' ? given.flatMap((part) => forOthers(part, this.#model, warn)) : given;
    if (complete && author !== 'own') parts = complete(parts, author);
    let message: Message | undefined = reply;
    if (parts !== given) {
      const isEmpty = parts.every((part) => part.type === 'text' && isBlank(part.text));
      const rest = author === 'other' ? withPortableOptions(reply) : reply;
      message = isEmpty ? undefined : { ...rest, role: 'assistant', content: parts as AssistantPart[] };
    }
    const carried = { message, author, warnings };
    this.#carried = (this.#carried ?? new WeakMap()).set(reply, carried);
    return carried;
  }
}
