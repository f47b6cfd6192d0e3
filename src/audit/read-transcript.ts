import { toPlainText } from '../values/plain-json.js';
import type { TranscriptCall, TranscriptMessage } from './transcript-record.js';

interface ChatMessage {
  readonly role: string;
  readonly content?: unknown;
  readonly tool_calls?: readonly { readonly id: string; readonly function: { name: string; arguments: unknown } }[];
  readonly tool_call_id?: string;
  readonly is_error?: boolean;
}

/** Reads messages in OpenAI's chat format. */
export function readTranscript(messages: readonly unknown[]): TranscriptMessage[] {
  const transcript: TranscriptMessage[] = [];
  const open = new Map<string | undefined, TranscriptCall>();
  for (const { role, content, tool_calls = [], tool_call_id, is_error } of messages as ChatMessage[]) {
    const text = toPlainText(content ?? '');
    const call = role === 'tool' && open.get(tool_call_id);
    if (call) call.result = { text, outcome: is_error ? 'failed' : 'succeeded' };
    if (role !== 'system' && role !== 'user' && role !== 'assistant') continue;
    const calls = tool_calls.map(({ id, function: { name, arguments: sent } }) => ({
      id,
      toolName: name,
      raw: toPlainText(sent),
    }));
    for (const each of calls) open.set(each.id, each);
    transcript.push({ role, text, calls });
  }
  return transcript;
}
