import type { JsonValue } from '../../values/json-value.js';

/** Provider-specific settings and metadata, by provider name. They are passed on unchanged. */
export type ProviderOptions = Record<string, Record<string, JsonValue | undefined>>;

interface WithProviderOptions {
  /** Provider-specific settings and metadata, such as a cache mark or a signature. */
  providerOptions?: ProviderOptions;
}

/** Text from a user, a model or a tool. */
export interface TextPart extends WithProviderOptions {
  type: 'text';
  text: string;
}

/** A model's reasoning. Keep it unchanged, because providers verify its signature when it is sent back. */
export interface ReasoningPart extends WithProviderOptions {
  type: 'reasoning';
  text: string;
}

/** An image, as base64 or a URL. */
export interface ImagePart<Data = string> extends WithProviderOptions {
  type: 'image';
  /** The image's content, or its URL. */
  image: Data;
  /** Such as `image/png`. By default it is detected from the content. */
  mediaType?: string;
}

/** A file, as base64 or a URL. */
export interface FilePart<Data = string> extends WithProviderOptions {
  type: 'file';
  /** The file's content, or its URL. */
  data: Data;
  /** Such as `application/pdf`. */
  mediaType: string;
  /** The file's name, for providers that show it to the model. */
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
  /** The provider's name and the type of content, joined by a dot. */
  kind: `${string}.${string}`;
}

/** A model's request to call a tool. */
export interface ToolCallPart extends WithProviderOptions {
  type: 'tool-call';
  /** The call's id. The call's result has the same id. */
  toolCallId: string;
  toolName: string;
  /** The arguments, as JSON. A number that `JSON.parse` would round is kept as a string. */
  input: unknown;
  /** True if the provider ran the call itself, as it does for web search. */
  providerExecuted?: boolean;
}

/** One piece of a tool result that holds images or files. */
export type ToolOutputPart =
  | { type: 'text'; text: string }
  | { type: 'file'; data: { type: 'data'; data: string }; mediaType: string; filename?: string }
  | { type: 'file-url'; url: string; mediaType?: string };

/** A tool call's result, in the form that is sent to the model. */
export type ToolOutput =
  | { type: 'text' | 'error-text'; value: string }
  | { type: 'json' | 'error-json'; value: JsonValue }
  | { type: 'execution-denied'; reason?: string }
  | { type: 'content'; value: ToolOutputPart[] };

/** The result of the tool call with the same `toolCallId`. */
export interface ToolResultPart extends WithProviderOptions {
  type: 'tool-result';
  toolCallId: string;
  toolName: string;
  output: ToolOutput;
}

/** Marks the tool call with the same `toolCallId` as waiting for approval. */
export interface ApprovalRequestPart {
  type: 'tool-approval-request';
  /** The key for this call's decision in a run's `approvals`. */
  approvalId: string;
  toolCallId: string;
}

/** The decision on the approval request with the same `approvalId`. */
export interface ApprovalResponsePart {
  type: 'tool-approval-response';
  approvalId: string;
  approved: boolean;
  /** Who made the decision. */
  by?: string;
  /** Why the call was approved or denied. */
  reason?: string;
}

/** Any part of a model's reply. */
export type AssistantPart =
  | TextPart
  | ReasoningPart
  | FilePart
  | ReasoningFilePart
  | CustomPart
  | ToolCallPart
  | ToolResultPart
  | ApprovalRequestPart;

/** One message of a conversation. It is plain JSON, in the shape of the AI SDK's `ModelMessage`. */
export type Message = WithProviderOptions &
  (
    | { role: 'system'; content: string }
    | { role: 'user'; content: string | (TextPart | ImagePart | FilePart)[] }
    | { role: 'assistant'; content: string | AssistantPart[] }
    | { role: 'tool'; content: (ToolResultPart | ApprovalResponsePart)[] }
  );

/** A file's content: bytes, base64, or a URL (also a data URL). */
export type FileContent = string | Uint8Array | ArrayBuffer | URL;

/** A message that you can pass to a run: a `Message`, or the AI SDK's `ModelMessage`. Files can be bytes or a `URL`. */
export interface InputMessage {
  /** Who the message is from: `system`, `user`, `assistant` or `tool`. */
  readonly role: Message['role'];
  /** The message's text, or its parts. */
  readonly content:
    | string
    | readonly (
        | AssistantPart
        | ApprovalResponsePart
        | ImagePart<FileContent>
        | FilePart<FileContent>
        | { readonly type: string }
      )[];
  /** Provider-specific settings, such as a cache mark. They are passed on unchanged. */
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

/** Whether a part is a call that we run, and not one that the provider runs. */
export function isToolCall(part: MessagePart): part is ToolCallPart {
  return part.type === 'tool-call' && !part.providerExecuted;
}
