import { toPlainText } from '../../values/plain-json.js';
import { leavesIn } from '../trail/leaves.js';
import { wordsOfName } from '../trail/names.js';
import { Story } from '../trail/story.js';
import type { Trail, TrailIndex } from '../trail/trail.js';
import { looksFailed } from './looks-failed.js';
import { stemOf } from './verbs.js';

const STATE =
  /(?<!\b(?:not|never)(?: yet| been)? )\b(?:[a-z]{2,20}ed|sent|paid|sold|done|complete|success(?:ful)?|pass(?:ing)?)\b/gi;
const SAID_TO_BE = /\b(?:was|were|been|got|already) [a-z]+/gi;

/** The words with a digit in them. */
export const idsIn = (text: string): string[] => (text.match(/\w+(?:-\w+)*/g) ?? []).filter((word) => /\d/.test(word));

/** The stems of the words in what tools have returned, and in what the user has said to be so. */
export class Vocabulary implements TrailIndex {
  /** In the arguments and results of writes that worked. */
  readonly ofWrites = new Set<string>();
  /** Those of them that are words for a state. */
  readonly ofOutcomes = new Set<string>();
  /** The ids that those writes were given, or gave. */
  readonly idsOfWrites = new Set<string>();
  /** As words for a state, such as `cancelled`, in the results of reads and in the user's words. */
  readonly ofStates = new Set<string>();
  readonly #trail: Trail;
  readonly #stems = new Map<string, string>();
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const happening of this.#trail.index(Story).happenings.slice(this.#read)) {
      const { kind, text } = happening;
      this.#read++;
      if (kind === 'user' && !happening.secondHand) this.#add(this.ofStates, text.match(SAID_TO_BE)?.join(' ') ?? '');
      if (!('toolName' in happening) || happening.outcome !== 'succeeded' || happening.delegates) continue;
      if (happening.readOnly) this.#addStates(text);
      else if (!looksFailed(text)) this.#addWrite(`${toPlainText(happening.sent)} ${text}`);
    }
  }

  #addWrite(text: string): void {
    this.#add(this.ofWrites, text);
    this.#add(this.ofOutcomes, text.match(STATE)?.join(' ') ?? '');
    for (const id of idsIn(text.toLowerCase())) this.idsOfWrites.add(id);
  }

  #addStates(result: string): void {
    for (const { text, type, path } of leavesIn(result)) {
      // `"cancelled": true` is a state. `"cancelled": false` is not, nor is a `created_at` that every row has.
      const state =
        type === 'literal'
          ? text === 'true'
            ? wordsOfName(path?.field ?? '').join(' ')
            : ''
          : type === 'key'
            ? ''
            : text;
      this.#add(this.ofStates, state.match(STATE)?.join(' ') ?? '');
    }
  }

  #add(stems: Set<string>, text: string): void {
    for (const word of new Set(text.toLowerCase().match(/[a-z]{3,20}/g))) {
      if (!this.#stems.has(word)) this.#stems.set(word, stemOf(word));
      stems.add(this.#stems.get(word) as string);
    }
  }
}
