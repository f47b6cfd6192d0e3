// Tells a recap of an earlier turn's write from a claim about something that the user has asked for since.
import { toPlainText } from '../../values/plain-json.js';
import { type Answered, Story } from '../trail/story.js';
import type { Trail, TrailIndex } from '../trail/trail.js';
import type { Claim } from './claim.js';
import { type Deed, stemsOfName } from './deeds.js';
import { readEnglish } from './english.js';
import { looksFailed } from './looks-failed.js';
import { verbsAskedIn } from './requests.js';
import { familiesOf, isKnownAction, stemOf } from './verbs.js';

/** Words that name no particular thing. */
const NAMES_NOTHING =
  /^(?:[a-z]{1,2}|[a-z]+ly|the|and|for|from|with|into|you|your|our|its|his|her|their|them|they|this|that|these|those|has|have|had|been|was|were|are|now|just|also|too|well|same|again|then|all|both|one|please|thanks?|request(?:ed|s)?|ask(?:ed)?|dollars?|euros?|pounds?)$/;
/** "Same for the violin" asks for a write without a verb. */
const ONCE_MORE =
  /\b(?:same|too|as well|again|another|likewise)\b|^\W*(?:and|now|next),? (?:(?:the|an?|my|for|on|to)\b|[$\d])/i;
const ABOUT_THE_PAST =
  /\b(?:did|didn't|have you|has|was|were|whether|what|which|when|why|remind me|tell me|(?:confirm|check|sure) (?:that|if|you)|thanks? (?:you )?(?:\w+ )?for)\b|^\W*(?:(?:and|now|so) )?(?:is|are)\b/i;
const RECAP = /\b(?:already|earlier|previously|before|ago|yesterday|so far)\b/i;
/** These end the words that a claim is about: "I bid on the clock, not the violin." */
const TURNS_AWAY =
  /, |[;:.!?] |\b(?:and|but|not|will|would|can|cannot|could|shall|should|if|while|rather|instead|which|so)\b|n't\b|'ll\b/;
/** How many of the user's latest sentences are kept. A request is seldom older. */
const IN_VIEW = 20;

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
const stemsIn = (text: string): string[] => wordsIn(text).map(stemOf);

/** What each tool's successful writes were about, and what the user has said since the last of them. */
export class NewRequests implements TrailIndex {
  /** For each tool, the stems in its writes, in the user's words that led to them, and in the model's reports of them. */
  readonly #touched = new Map<string, Set<string>>();
  readonly #trail: Trail;
  /** The user's sentences since the last write. */
  #since: string[] = [];
  /** The user's latest words, and the `#touched` of each tool that has written since. */
  #turn = { request: '', writers: new Set<Set<string>>() };
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const happening of this.#trail.index(Story).happenings.slice(this.#read)) {
      this.#read++;
      const { kind, text, secondHand } = happening;
      if ('toolName' in happening) this.#addCall(happening);
      else if (kind === 'model') this.#addReport(text);
      else if (kind !== 'instructions' && !secondHand) {
        this.#turn = { request: text, writers: new Set() };
        this.#since = [...this.#since, ...text.split(/(?<=[.!?])\s+|\n/)].slice(-IN_VIEW);
      }
    }
  }

  /**
   * A word of the claim, such as "violin", for something that the user has asked for since these writes, and that none
   * of them was about.
   */
  untouchedIn({ quote, clause = quote.toLowerCase(), verb }: Claim, writes: readonly Deed[]): string | undefined {
    if (RECAP.test(quote)) return undefined;
    const actions = new Set(writes.flatMap(({ stems }) => [...stems]).concat(verb ?? []));
    const families = [...actions].flatMap(familiesOf);
    const isTheAction = (stem: string): boolean =>
      actions.has(stem) || familiesOf(stem).some((family) => families.includes(family));
    const asksForIt = (sentence: string): boolean =>
      !ABOUT_THE_PAST.test(sentence) && (ONCE_MORE.test(sentence) || verbsAskedIn(sentence).some(isTheAction));
    const asked = new Set(this.#since.filter(asksForIt).flatMap(stemsIn));
    const isTouched = (stem: string): boolean => writes.some(({ call }) => this.#touched.get(call.toolName)?.has(stem));
    const isItsVerb = (stem: string): boolean => (verb === undefined ? actions.has(stem) : stem === verb);
    const claimed = clause.split(TURNS_AWAY).find((part) => stemsIn(part).some(isItsVerb));
    return wordsIn(claimed ?? '').findLast((word) => {
      const stem = stemOf(word);
      return asked.has(stem) && !NAMES_NOTHING.test(word) && !isKnownAction(stem) && !isTouched(stem);
    });
  }

  #addCall({ toolName, sent, text, outcome, readOnly, delegates }: Answered): void {
    if (readOnly || delegates || outcome !== 'succeeded' || looksFailed(text)) return;
    const touched = this.#touched.get(toolName) ?? new Set(stemsOfName(toolName));
    const { request, writers } = this.#turn;
    // A write that follows a "yes" is about what the user asked for before that.
    const asking = this.#since.filter((sentence) =>
      verbsAskedIn(sentence).some((stem) => isKnownAction(stem) || touched.has(stem)),
    );
    const words = [toPlainText(sent), text, ...asking, writers.has(touched) ? '' : request];
    for (const stem of stemsIn(words.join(' '))) touched.add(stem);
    this.#touched.set(toolName, touched);
    writers.add(touched);
    this.#since = [];
  }

  /** A write often has only an id. The model's report of it has the name. */
  #addReport(text: string): void {
    const { writers } = this.#turn;
    if (writers.size === 0) return;
    for (const stem of readEnglish(text).claims.flatMap(({ quote }) => stemsIn(quote)))
      for (const touched of writers) touched.add(stem);
  }
}
