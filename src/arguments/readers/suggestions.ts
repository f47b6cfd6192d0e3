import { nearest } from '../../values/nearest.js';
import { preview } from './reading.js';

const LISTED_LENGTH = 160;

/** A sentence that names the known word nearest to `word`. Empty if none is near, or if two are as near. */
export function suggest(word: string, known: readonly string[]): string {
  const match = nearest(word, known);
  return match === undefined || match !== nearest(word, known.toReversed()) ? '' : `Did you mean ${preview(match)}?`;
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
