import { nearest } from './nearest.js';
import { preview } from './reading.js';

const LISTED_LENGTH = 160;

/** A sentence that names the known word nearest to `word`, or nothing. */
export function suggest(word: string, known: Iterable<string>): string {
  const match = nearest(word, known);
  return match === undefined ? '' : `Did you mean ${preview(match)}?`;
}

/** The members in words, as many as a short message holds. */
export function describeMembers(members: readonly unknown[]): string {
  if (members.length < 2) return members.length === 0 ? 'nothing' : preview(members[0]);
  let listed = '';
  for (const [index, member] of members.entries()) {
    if (listed.length > LISTED_LENGTH) return `one of ${listed} and ${members.length - index} more`;
    listed += `${index === 0 ? '' : ', '}${preview(member)}`;
  }
  return `one of ${listed}`;
}
