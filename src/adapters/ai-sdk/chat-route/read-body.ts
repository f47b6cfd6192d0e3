// What is taken from a browser: a chat's id, one new message from the user, and decisions. The rest of the body is not read.
import type { InputMessage } from '../../../diagnostics/record/messages.js';
import { Refusal } from './refusal.js';

const MAX_ID_LENGTH = 256;

/** What a browser may send. */
export interface BodyLimits {
  readonly maxBodyBytes: number;
  readonly acceptFiles: readonly string[];
}

/** A decision, as the browser sent it. */
export interface SentDecision {
  readonly approvalId: string;
  readonly approved: boolean;
  readonly reason: string | undefined;
}

/** The parts of a request's body that the route uses. */
export interface Sent {
  readonly chatId: string;
  readonly said: { readonly id: string; readonly message: InputMessage } | undefined;
  readonly decisions: readonly SentDecision[];
}

type Fields = Readonly<Record<string, unknown>>;

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {});
const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);

/** @throws Refusal unless it can be an id. */
export function idFrom(what: string, id: unknown): string {
  if (typeof id === 'string' && id.trim() !== '' && id.length <= MAX_ID_LENGTH) return id;
  throw new Refusal(400, `The ${what} needs an "id" of 1 to ${MAX_ID_LENGTH} characters.`);
}

async function jsonOf(request: Request, maxBodyBytes: number): Promise<unknown> {
  // A form on another site can't send this type, so it can't approve a call with the user's cookies.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? ''))
    throw new Refusal(415, 'The body must be sent as application/json.');
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.byteLength;
      if (bytes > maxBodyBytes) controller.error();
      else controller.enqueue(chunk);
    },
  });
  try {
    return await new Response(request.body?.pipeThrough(counter)).json();
  } catch {
    if (bytes > maxBodyBytes) throw new Refusal(413, `The request is larger than ${maxBodyBytes} bytes.`);
    throw new Refusal(400, 'The body is not JSON.');
  }
}

function fileFrom({ url, mediaType, filename }: Fields, accepted: readonly string[]): object {
  const type = String(mediaType).toLowerCase();
  if (!accepted.some((each) => each === type || each === type.replace(/\/.+/, '/*')))
    throw new Refusal(
      415,
      `This chat takes ${accepted.length > 0 ? `only files of the types ${accepted.join(', ')}` : 'no files'}.`,
    );
  // A URL would have the provider fetch whatever the browser names.
  const data = typeof url === 'string' ? /^data:[^,]*;base64,([\w+/=-]+)$/.exec(url)?.[1] : undefined;
  if (data === undefined) throw new Refusal(400, 'A file must be sent as a base64 data URL.');
  return { type: 'file', data, mediaType: type, ...(typeof filename === 'string' && { filename }) };
}

function userMessageFrom({ parts }: Fields, acceptFiles: readonly string[]): InputMessage {
  const content = listOf(parts).flatMap((part): object[] => {
    if (part.type === 'file') return [fileFrom(part, acceptFiles)];
    // Providers refuse a blank text, and it would be in every later request.
    return part.type === 'text' && typeof part.text === 'string' && part.text.trim()
      ? [{ type: 'text', text: part.text }]
      : [];
  });
  if (content.length === 0) throw new Refusal(400, 'The message is empty.');
  return { role: 'user', content } as InputMessage;
}

function decisionsFrom(reply: Fields | undefined): SentDecision[] {
  return listOf(reply?.parts).flatMap(({ state, approval }) => {
    if (state !== 'approval-responded') return [];
    const { id, approved, reason } = fieldsOf(approval);
    if (typeof id !== 'string' || typeof approved !== 'boolean')
      throw new Refusal(400, 'A decision needs an "id", and "approved" as true or false.');
    return { approvalId: id, approved, reason: typeof reason === 'string' ? reason : undefined };
  });
}

/**
 * Reads what `useChat` posts: `{ id, messages }`, or `{ id, message }` with the last message alone.
 * @throws Refusal
 */
export async function readBody(request: Request, { maxBodyBytes, acceptFiles }: BodyLimits): Promise<Sent> {
  const body = fieldsOf(await jsonOf(request, maxBodyBytes));
  const chatId = idFrom('chat', body.id);
  const messages = listOf(body.message === undefined ? body.messages : [body.message]);
  const last = messages.at(-1);
  if (last?.role === 'assistant') return { chatId, said: undefined, decisions: decisionsFrom(last) };
  if (last?.role !== 'user') throw new Refusal(400, "The last message must be the user's or the assistant's.");
  const before = messages.at(-2);
  return {
    chatId,
    said: { id: idFrom('message', last.id), message: userMessageFrom(last, acceptFiles) },
    decisions: decisionsFrom(before?.role === 'assistant' ? before : undefined),
  };
}
