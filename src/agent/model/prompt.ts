import type { LanguageModelV4Message } from '@ai-sdk/provider';
import { fileOf } from '../../diagnostics/record/files.js';
import {
  type FilePart,
  type ImagePart,
  type Message,
  type MessagePart,
  partsOf,
  type ToolOutput,
} from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { mutableCopy } from '../../values/copy.js';
import type { AgentOffer } from '../dialects/agent-offer.js';
import { callIdsFor } from '../dialects/call-ids.js';
import type { Carryover } from '../dialects/carry-over.js';
import { type HistoryRules, historyRulesFor } from '../dialects/history.js';
import { sendable } from '../dialects/sendable.js';
import type { LanguageModel } from './language-model.js';

type Version = LanguageModel['specificationVersion'];

/** How a provider wants the parts of a prompt. */
interface Target {
  readonly version: Version;
  /** Convert a call's tool name and id to forms that the provider accepts. */
  toolName(name: string): string;
  callId(id: string): string;
  resultOf: AgentOffer['resultOf'];
}

/** The AI SDK's tagged form of a file's content, which its messages may hold. */
type TaggedData =
  | { type: 'data'; data: string }
  | { type: 'url'; url: string }
  | { type: 'text'; text: string }
  | { type?: 'reference' };

function fileFields(
  part: ImagePart | Omit<FilePart, 'filename'>,
  version: Version,
): { data: unknown; mediaType: string } {
  const given = (part.type === 'image' ? part.image : part.data) as string | TaggedData;
  const content =
    typeof given === 'string'
      ? given
      : given.type === 'data'
        ? given.data
        : given.type === 'url'
          ? given.url
          : undefined;
  if (content === undefined) {
    const data = (given as TaggedData).type ? given : { type: 'reference', reference: given };
    return { data, mediaType: part.mediaType ?? 'image/*' };
  }
  const file = fileOf({ type: 'image', image: content, mediaType: part.mediaType });
  const { mediaType } = file;
  if (file.url === undefined)
    return { data: version === 'v4' ? { type: 'data', data: file.base64 } : file.base64, mediaType };
  return { data: version === 'v4' ? { type: 'url', url: new URL(file.url) } : new URL(file.url), mediaType };
}

function convertOutput(output: ToolOutput, version: Version): unknown {
  if (output.type !== 'content') return output;
  const value = output.value.map((part) => {
    if (!/^(file|image)(-data|-url)?$/.test(part.type)) return part;
    const { data, url, mediaType = 'image/*', ...rest } = part as { data?: string; url?: string; mediaType?: string };
    const file = fileFields({ type: 'file', data: (data ?? url) as string, mediaType }, version);
    if (version === 'v4') return { ...rest, ...file, type: 'file' };
    const kind = mediaType.startsWith('image') ? 'image' : 'file';
    return file.data instanceof URL
      ? { ...rest, type: `${kind}-url`, url: file.data.href, mediaType }
      : { ...rest, ...file, type: `${kind}-data` };
  });
  return { ...output, value };
}

function convertPart(part: MessagePart, role: Message['role'], target: Target): unknown {
  const { version } = target;
  switch (part.type) {
    case 'tool-call':
    case 'tool-result': {
      // A spread is several times slower here, since the part is frozen.
      const converted = Object.assign({}, part);
      // A result inside a reply comes from the provider, like its call, so neither is renamed.
      if (part.type === 'tool-call' ? !part.providerExecuted : role === 'tool') {
        converted.toolName = target.toolName(part.toolName);
        converted.toolCallId = target.callId(part.toolCallId);
        if (converted.type === 'tool-result') converted.output = target.resultOf(part.toolName, converted.output);
      }
      if (converted.type === 'tool-result') converted.output = convertOutput(converted.output, version) as ToolOutput;
      return converted;
    }
    case 'image':
      return { type: 'file', ...fileFields(part, version), providerOptions: part.providerOptions };
    case 'file':
      return { ...part, ...fileFields(part, version) };
    case 'reasoning-file':
      return version === 'v4' ? { ...part, ...fileFields({ ...part, type: 'file' }, version) } : undefined;
    case 'custom':
      return version === 'v4' ? { ...part } : undefined;
    case 'tool-approval-request':
    case 'tool-approval-response':
      return undefined;
    default:
      return { ...part };
  }
}

function convertMessage(message: Message, target: Target): LanguageModelV4Message {
  if (message.role === 'system') return { ...message };
  const content: unknown[] = [];
  for (const part of partsOf(message)) {
    const converted = convertPart(part, message.role, target);
    if (converted) content.push(converted);
  }
  const converted: { content: unknown } = Object.assign({}, message);
  converted.content = content;
  return converted as LanguageModelV4Message;
}

function copyOfPart(part: object): object {
  const copy: Record<string, unknown> = { ...part };
  for (const key in copy) {
    const value = copy[key];
    // A frozen value is the record's, and is safe to share. Conversion made the others, such as a file's `data`.
    if (typeof value === 'object' && !Object.isFrozen(value)) copy[key] = mutableCopy(value);
  }
  return copy;
}

/** A copy of a converted message that middleware can change without affecting later requests. */
function copyOf(message: LanguageModelV4Message): LanguageModelV4Message {
  const copy = { ...message };
  if (typeof copy.content !== 'string') copy.content = copy.content.map(copyOfPart) as typeof copy.content;
  return copy;
}

/** Turns messages into a provider's prompt. Each is converted once, and not again on every step. */
export class Prompter {
  readonly model: LanguageModel;
  readonly offer: AgentOffer;
  readonly carryover: Carryover;
  /** What the latest request had to leave out, of its messages and of its tools. */
  warnings: readonly CompletionWarning[] = [];
  readonly #target: Target;
  readonly #historyOf: HistoryRules;
  #messages: readonly Message[] = [];
  readonly #converted: LanguageModelV4Message[] = [];

  constructor(model: LanguageModel, offer: AgentOffer, carryover: Carryover) {
    this.carryover = carryover;
    this.model = model;
    this.offer = offer;
    this.#historyOf = historyRulesFor(model);
    this.#target = {
      version: model.specificationVersion,
      toolName: offer.providerName,
      callId: callIdsFor(model),
      resultOf: offer.resultOf,
    };
  }

  /**
   * @param request Sealed messages. If you pass the same array again, it may only have grown.
   * @param canCall The request offers tools, and lets the model call them.
   */
  promptFor(request: readonly Message[], canCall: boolean): LanguageModelV4Message[] {
    const { messages, warnings } = this.#historyOf(this.carryover.of(request), canCall);
    this.warnings = this.carryover.warnings;
    if (warnings.length + this.offer.warnings.length > 0)
      this.warnings = [...this.warnings, ...warnings, ...this.offer.warnings];
    const converted = this.#converted;
    const known = this.#messages;
    const count = converted.length;
    for (let index = messages === known ? count : 0; index < messages.length; index++) {
      const message = messages[index] as Message;
      if (index >= count || known[index] !== message)
        converted[index] = sendable(convertMessage(message, this.#target), this.model);
    }
    if (count > messages.length) converted.length = messages.length;
    this.#messages = messages;
    const prompt = converted.slice();
    // Middleware often changes the first or the last message in place, to add text or a cache mark, so it gets copies.
    const last = prompt.length - 1;
    if (last >= 0) prompt[0] = copyOf(converted[0] as LanguageModelV4Message);
    if (last > 0) prompt[last] = copyOf(converted[last] as LanguageModelV4Message);
    return prompt;
  }
}
