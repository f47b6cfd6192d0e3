// Reads one message, in whichever format it is. The formats don't clash, so each message and part is detected separately.
import { resultOf, textOfContent, textOfPart } from './content-text.js';
import { type Fields, isFields } from './logged-json.js';
import { readItem } from './read-item.js';
import { ANSWERING_PART, readPart } from './read-part.js';
import { CONVERT, shown, type Transcript, Unreadable } from './transcript.js';

const ROLES: Readonly<Record<string, 'system' | 'user' | 'assistant' | 'tool'>> = {
  system: 'system',
  developer: 'system',
  user: 'user',
  assistant: 'assistant',
  tool: 'tool',
  function: 'tool',
  // Llama's name for the role.
  ipython: 'tool',
};

const HOLDS_CALLS = /^(?:tool|function)_?(?:call|use|invocation|result|response)s?$/i;
const OF_A_CALL = /^(?:id|type|index|name)$/;
const IN_PLACE_OF_CONTENT = ['parts', 'tool_calls', 'function_call', 'refusal', 'audio', 'tools'];

const isEmpty = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);

/** The names of an object's fields, for an error's message. */
export const fieldsOf = (object: Fields): string => shown(Object.keys(object).join(', '));

function readChatCall(call: unknown, transcript: Transcript): void {
  if (!isFields(call)) throw new Unreadable(`has a call that is not an object: ${shown(call)}`);
  const { id, custom } = call;
  const inner = isFields(call.function) ? call.function : call;
  const key = ['arguments', 'args', 'parameters', 'input'].find((each) => each in inner);
  if (isFields(custom)) transcript.call({ id, name: custom.name, args: { input: custom.input } });
  else if (key || Object.keys(inner).every((each) => OF_A_CALL.test(each)))
    transcript.call({ id, name: inner.name, args: key && inner[key] });
  else throw new Unreadable(`has a call with no "arguments". Its fields are ${fieldsOf(inner)}`);
}

function readReply(message: Fields, parts: readonly unknown[], transcript: Transcript): void {
  const { tool_calls: calls, function_call, reasoning_content, refusal, audio } = message;
  if (typeof reasoning_content === 'string') transcript.think(reasoning_content);
  for (const part of [...parts, refusal ?? '', (isFields(audio) && audio.transcript) || '']) {
    const text = textOfPart(part);
    if (text === undefined) readPart(part, transcript);
    else transcript.write(text);
  }
  if (calls && !Array.isArray(calls)) throw new Unreadable('has "tool_calls" that are not a list');
  const listed: unknown[] = isEmpty(calls) ? [function_call || []].flat() : (calls as unknown[]);
  for (const call of listed) readChatCall(call, transcript);
  // A UI message holds its calls' results.
  if (message.parts) transcript.endReply();
}

/** A result can stand among a user's parts, and is never the user's words. */
function readWords(role: 'system' | 'user', parts: readonly unknown[], transcript: Transcript): void {
  const texts: string[] = [];
  for (const part of parts) {
    const text = textOfPart(part);
    if (text === undefined) readPart(part, transcript);
    else texts.push(text);
  }
  if (texts.length > 0) transcript.say(role, texts.join('\n'));
}

function requireKnownFields(message: Fields): void {
  const isRead = (key: string): boolean =>
    key === 'toolInvocations'
      ? 'parts' in message
      : message.role === 'assistant' && /^(?:tool_calls|function_call)$/.test(key);
  const keys = Object.keys(message);
  const stray = keys.find((key) => HOLDS_CALLS.test(key) && !isEmpty(message[key]) && !isRead(key));
  if (stray) throw new Unreadable(`has "${stray}", which is in no known format. ${CONVERT}`);
  if (!('content' in message) && keys.length > 1 && !IN_PLACE_OF_CONTENT.some((key) => key in message))
    throw new Unreadable(`has no "content". Its fields are ${fieldsOf(message)}. ${CONVERT}`);
}

/**
 * Adds a message to the transcript.
 * @throws Unreadable for anything that it does not understand, since a skipped call would go unchecked.
 */
export function readMessage(message: unknown, index: number, transcript: Transcript): void {
  if (!isFields(message)) throw new Unreadable(`is not an object: ${shown(message)}`);
  transcript.begin(index, message.model);
  if (message.role === undefined || message.role === null) {
    if (!message.type) throw new Unreadable(`has no "role". Its fields are ${fieldsOf(message)}. ${CONVERT}`);
    readItem(message, transcript);
    return;
  }
  const role = Object.hasOwn(ROLES, String(message.role)) ? ROLES[String(message.role)] : undefined;
  if (!role) throw new Unreadable(`has the unknown role ${shown(message.role)}. ${CONVERT}`);
  requireKnownFields(message);
  const content = isEmpty(message.parts) ? message.content : message.parts;
  const parts: unknown[] = [content ?? []].flat();
  if (message.summary === true) transcript.summary(textOfContent(content));
  else if (role === 'assistant') readReply(message, parts, transcript);
  else if (role !== 'tool') readWords(role, parts, transcript);
  else {
    const { tool_call_id = message.toolCallId, name = message.tool_name } = message;
    const isOfParts = parts.some((part) => isFields(part) && ANSWERING_PART.test(String(part.type)));
    if (isOfParts) for (const part of parts) readPart(part, transcript);
    // The AI SDK leaves an empty message where all of a step's calls wait.
    else if (tool_call_id || name || !Array.isArray(content) || content.length > 0)
      transcript.answer(tool_call_id, name, resultOf(content, message));
  }
}
