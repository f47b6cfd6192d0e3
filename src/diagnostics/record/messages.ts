import type { JsonValue } from '../../values/json-value.js';

/** Settings and metadata for one provider or another, by provider name. They are passed on unchanged. */
export type ProviderOptions = Record<string, Record<string, JsonValue | undefined>>;

interface WithProviderOptions {
  providerOptions?: ProviderOptions;
}

/** Text from a user, a model or a tool. */
export interface TextPart extends WithProviderOptions {
  type: 'text';
  text: string;
}

/** A model's reasoning. Providers want it back as it came, signature and all. */
export interface ReasoningPart extends WithProviderOptions {
  type: 'reasoning';
  text: string;
}

/** An image, as base64 or a URL. */
export interface ImagePart<Data = string> extends WithProviderOptions {
  type: 'image';
  image: Data;
  mediaType?: string;
}

/** A file, as base64 or a URL. */
export interface FilePart<Data = string> extends WithProviderOptions {
  type: 'file';
  data: Data;
  mediaType: string;
  filename?: string;
}

/** A file that is part of a model's reasoning. */
export interface ReasoningFilePart extends WithProviderOptions {
  type: 'reasoning-file';
  data: string;
  mediaType: string;
}

/** Content that only its provider understands. */
export interface CustomPart extends WithProviderOptions {
  type: 'custom';
  kind: `${string}.${string}`;
}

/** A model's request to call a tool. In `input`, a number that JSON would round is a string. */
export interface ToolCallPart extends WithProviderOptions {
  type: 'tool-call';
  toolCallId: string;
  toolName: string;
  input: unknown;
  providerExecuted?: boolean;
}

/** One piece of a tool result that holds images or files. */
export type ToolOutputPart =
  | { type: 'text'; text: string }
  | { type: 'file'; data: { type: 'data'; data: string }; mediaType: string; filename?: string }
  | { type: 'file-url'; url: string; mediaType?: string };

/** What a model is told about one tool call. */
export type ToolOutput =
  | { type: 'text' | 'error-text'; value: string }
  | { type: 'json' | 'error-json'; value: JsonValue }
  | { type: 'execution-denied'; reason?: string }
  | { type: 'content'; value: ToolOutputPart[] };

/** The answer to the tool call with the same id. */
export interface ToolResultPart extends WithProviderOptions {
  type: 'tool-result';
  toolCallId: string;
  toolName: string;
  output: ToolOutput;
}

/** Marks the tool call with the same id as waiting for a decision. */
export interface ApprovalRequestPart {
  type: 'tool-approval-request';
  approvalId: string;
  toolCallId: string;
}

/** A decision on a call that waits. */
export interface ApprovalResponsePart {
  type: 'tool-approval-response';
  approvalId: string;
  approved: boolean;
  by?: string;
  reason?: string;
}

/** Anything that a model's reply can hold. */
export type AssistantPart =
  | TextPart
  | ReasoningPart
  | FilePart
  | ReasoningFilePart
  | CustomPart
  | ToolCallPart
  | ToolResultPart
  | ApprovalRequestPart;

/** One message of a conversation: plain JSON, in the shape of the AI SDK's `ModelMessage`. */
export type Message = WithProviderOptions &
  (
    | { role: 'system'; content: string }
    | { role: 'user'; content: string | (TextPart | ImagePart | FilePart)[] }
    | { role: 'assistant'; content: string | AssistantPart[] }
    | { role: 'tool'; content: (ToolResultPart | ApprovalResponsePart)[] }
  );

/** A file's content: bytes, base64, or a URL (also a data URL). */
export type FileContent = string | Uint8Array | ArrayBuffer | URL;

/** A message on its way in: a `Message`, the AI SDK's `ModelMessage`, or either with bytes for its files. */
export interface InputMessage {
  readonly role: Message['role'];
  readonly content:
    | string
    | readonly (
        | AssistantPart
        | ApprovalResponsePart
        | ImagePart<FileContent>
        | FilePart<FileContent>
        | { readonly type: string }
      )[];
  readonly providerOptions?: object | undefined;
}

/** A part of any message. */
export type MessagePart = Exclude<Message['content'], string>[number];

/** A message's content as parts, however it was written. */
export function partsOf(message: Message): readonly MessagePart[] {
  return typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;
}

/** The parts of one type, in all of some messages. */
export function partsOfType<Type extends MessagePart['type']>(
  messages: readonly Message[],
  type: Type,
): Extract<MessagePart, { type: Type }>[] {
  return messages.flatMap(partsOf).filter((part) => part.type === type) as Extract<MessagePart, { type: Type }>[];
}

/** A message's text parts, joined. */
export function textOf(message: Message): string {
  let text = '';
  for (const part of partsOf(message)) if (part.type === 'text') text += part.text;
  return text;
}

/** Whether a part asks for a call that is ours to run, and not the provider's. */
export function isToolCall(part: MessagePart): part is ToolCallPart {
  return part.type === 'tool-call' && !part.providerExecuted;
}
