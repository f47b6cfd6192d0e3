// The ids under which conversations use a journal. Owners and chats are in them as hashes, so that no id can be made to
// look like another owner's, and so that a deleted chat leaves no name behind.
import { createHash } from 'node:crypto';

const hashOf = (id: string): string => createHash('sha256').update(JSON.stringify(id)).digest('hex').slice(0, 32);

/** @throws TypeError unless it is a string with something in it. An absent user must not become a shared owner. */
function requireId(name: string, id: unknown): asserts id is string {
  if (typeof id === 'string' && id.trim() !== '') return;
  const given = typeof id === 'string' ? 'empty' : `${typeof id === 'object' && id ? 'an object' : String(id)}`;
  throw new TypeError(`${name} must be a string that is not empty, and is ${given}.`);
}

/** Names one conversation. */
export function keyOf(ownerId: string, chatId: string): string {
  requireId('ownerId', ownerId);
  requireId('chatId', chatId);
  return `${hashOf(ownerId)}/${hashOf(chatId)}`;
}

/** The key in any of the ids below. */
export function keyIn(id: string): string {
  return id.split('/').slice(1, 3).join('/');
}

/** What the ids of an owner's logs start with. */
export function logsOf(ownerId: string): string {
  requireId('ownerId', ownerId);
  return `chat/${hashOf(ownerId)}/`;
}

/** A conversation's entries. Each deletion starts a new generation, so that a process which missed it writes elsewhere. */
export function logId(key: string, generation: number): string {
  return `chat/${key}/${generation}`;
}

/** It has one entry for each time that a conversation was deleted. */
export function deletionsId(key: string): string {
  return `deleted/${key}`;
}

/** What the ids of all markers start with. */
export const MARKERS = 'waiting/';

/** Says that a run has paused. It is written before the pause and removed after it, so no pause is without one. */
export function markerId(key: string, runId: string): string {
  return `${MARKERS}${key}/${runId}`;
}
