import { nearest } from '../../values/nearest.js';
import { preview } from './reading.js';

const LISTED_LENGTH = 160;

/** Returns "Did you mean …?" for the nearest known word. Empty if no word is near, or if two are equally near. */
export function suggest(word: string, known: readonly string[]): string {
  const match = nearest(word, known);
  return match === undefined || match !== nearest(word, known.toReversed()) ? '' : `Did you mean ${preview(match)}?`;
}

/** Lists the allowed values, or as many of them as fit in a short message. */
export function describeMembers(members: readonly unknown[]): string {
  if (members.length < 2) return members.length === 0 ? 'nothing' : preview(members[0]);
  let listed = '';
  for (const [index, member] of members.entries()) {
    if (listed.length > LISTED_LENGTH) return `one of ${listed} and ${members.length - index} more`;
    listed += `${index === 0 ? '' : ', '}${preview(member)}`;
  }
  return `one of ${listed}`;
}
