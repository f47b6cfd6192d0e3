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
import type { AgentOffer } from '../dialects/agent-offer.js';
import { callIdsFor } from '../dialects/call-ids.js';
import type { Carryover } from '../dialects/carry-over.js';
import { historyFor } from '../dialects/history.js';
import { sendable } from '../dialects/sendable.js';
import type { LanguageModel } from './language-model.js';

type Version = LanguageModel['specificationVersion'];

/** How a provider wants the parts of a prompt. */
interface Target {
  readonly version: Version;
  /** The name and the id under which it knows one of our calls. */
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
      // A result inside a reply is the provider's own, like the call that it answers.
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
  return Object.assign({}, message, { content }) as LanguageModelV4Message;
}

/** Turns messages into a provider's prompt. Each is converted once, and not again on every step. */
export class Prompter {
  readonly model: LanguageModel;
  readonly offer: AgentOffer;
  readonly carryover: Carryover;
  /** What the latest prompt had to leave out. */
  warnings: readonly CompletionWarning[] = [];
  readonly #target: Target;
  #messages: readonly Message[] = [];
  #length = 0;
  readonly #converted: LanguageModelV4Message[] = [];
  /** At each place, the message that was found fit to send as it is. */
  readonly #fit: Message[] = [];

  constructor(model: LanguageModel, offer: AgentOffer, carryover: Carryover) {
    this.carryover = carryover;
    this.model = model;
    this.offer = offer;
    this.#target = {
      version: model.specificationVersion,
      toolName: (name) => offer.providerName(name),
      callId: callIdsFor(model),
      resultOf: offer.resultOf,
    };
  }

  /**
   * @param request Sealed messages. An array that comes again must only have grown.
   * @param canCall The request offers tools, and lets the model call them.
   */
  promptFor(request: readonly Message[], canCall: boolean): LanguageModelV4Message[] {
    const { messages, warnings } = historyFor(this.model, this.carryover.of(request), canCall);
    const leftOut = this.carryover.warnings;
    this.warnings = leftOut.length > 0 ? [...leftOut, ...warnings] : warnings;
    const converted = this.#converted;
    const known = this.#messages;
    const reusable = this.#length - 1;
    const last = messages.length - 1;
    for (let index = messages === known ? reusable : 1; index < last; index++) {
      if (index >= reusable || known[index] !== messages[index]) converted[index] = this.#convert(messages, index);
    }
    this.#messages = messages;
    this.#length = messages.length;
    if (last < 0) return [];
    // Middleware often changes the first or the last message in place, to add text or a cache mark, so those are never reused.
    converted[0] = this.#convert(messages, 0);
    if (last > 0) converted[last] = this.#convert(messages, last);
    return converted.slice(0, last + 1);
  }

  #convert(messages: readonly Message[], index: number): LanguageModelV4Message {
    const message = messages[index] as Message;
    const converted = convertMessage(message, this.#target);
    if (this.#fit[index] === message) return converted;
    const sent = sendable(converted, this.model);
    if (sent === converted) this.#fit[index] = message;
    return sent;
  }
}
