// The ids under which conversations use a journal. Owners and chats are in them as hashes, so that no id can be made to
// look like another owner's, and so that a deleted chat leaves no name behind.
import { createHash } from 'node:crypto';

const hashOf = (id: string): string => createHash('sha256').update(JSON.stringify(id)).digest('hex').slice(0, 32);

/** @throws TypeError unless `id` is a non-empty string. Otherwise all signed-out users would share one owner. */
function requireId(name: string, id: unknown): asserts id is string {
  if (typeof id === 'string' && id.trim() !== '') return;
  const given = typeof id === 'string' ? 'empty' : `${typeof id === 'object' && id ? 'an object' : String(id)}`;
  const isNumber = typeof id === 'number' || typeof id === 'bigint';
  const fix = isNumber ? ` Pass String(${name}).` : name === 'ownerId' ? " Pass the signed-in user's id." : '';
  throw new TypeError(`${name} must be a string that is not empty, but it is ${given}.${fix}`);
}

/** The key that identifies one conversation. */
export function keyOf(ownerId: string, chatId: string): string {
  requireId('ownerId', ownerId);
  requireId('chatId', chatId);
  return `${hashOf(ownerId)}/${hashOf(chatId)}`;
}

/** Extracts the conversation's key from any of the journal ids below. */
export function keyIn(id: string): string {
  return id.split('/').slice(1, 3).join('/');
}

/** What the ids of an owner's logs start with. */
export function logsOf(ownerId: string): string {
  requireId('ownerId', ownerId);
  return `chat/${hashOf(ownerId)}/`;
}

/**
 * The journal id of a conversation's entries. Each deletion starts a new generation with a new id, so a process that
 * missed the deletion can't write into the new chat.
 */
export function logId(key: string, generation: number): string {
  return `chat/${key}/${generation}`;
}

/** The journal id that has one entry for each time the conversation was deleted. */
export function deletionsId(key: string): string {
  return `deleted/${key}`;
}

/** What the ids of all markers start with. */
export const MARKERS = 'waiting/';

/**
 * The journal id of a marker, which lets lists find a paused run. The marker is written before the pause is saved, and
 * removed after the pause ends, so every pause has one.
 */
export function markerId(key: string, runId: string): string {
  return `${MARKERS}${key}/${runId}`;
}
