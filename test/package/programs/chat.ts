import { type ConversationsOptions, openConversations } from 'onrecord/conversations';
import { callsIn, clerk, PROMPT } from './clerk.js';

/** Runs a chat, and reads its record back through a second connection. */
export async function chatIn(place: ConversationsOptions, id: string) {
  const writer = openConversations(place);
  await writer.get('ann', id).run(clerk(), PROMPT);
  await writer.close();
  const reader = openConversations(place);
  const records = await reader.get('ann', id).history();
  await reader.close();
  return records.flatMap(callsIn);
}
