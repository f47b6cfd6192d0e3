// Compares claims with the calls that were made. If a claim could be about a successful write, it is assumed to be.
import { isRead } from '../../tools/spec.js';
import { toPlainText } from '../../values/plain-json.js';
import { identifiersIn } from '../sources/identifiers.js';
import { findSource, type SourceFilter } from '../sources/source-index.js';
import { fold, Spelling } from '../sources/spelling.js';
import { leavesIn } from '../trail/leaves.js';
import type { Trail } from '../trail/trail.js';
import { type Claim, refutedBy, type Unsupported } from './claim.js';
import { type Deed, Deeds, stemsOfName } from './deeds.js';
import { NewRequests } from './new-requests.js';
import { kindOfRequest } from './requests.js';
import { familiesOf, isKnownAction, isLight, stemOf } from './verbs.js';
import { idsIn, Vocabulary } from './vocabulary.js';
import { weighChecked } from './weigh-checked.js';

/** What is known of a text besides its claims. */
export interface Circumstances {
  readonly admitsFailure: boolean;
  /** The model is still at work, and may be about to try again. */
  readonly besideCalls: boolean;
}

const FROM_READS: SourceFilter = { accepts: ({ call }) => call?.readOnly === true };
const EVERY = /\b(?:both|all (?:of|the|your|\d|two|three|four)|each)\b/i;
const TIMED_OUT = /\btime(?:d ?)?out\b/i;
const FINISHED = ['confirmed', 'complete', 'success', 'successful', 'done'].map(stemOf);

/** How surely a claim is about a call. */
const [UNRELATED, LIKE_IT, BY_NAME] = [0, 1, 2];

function closeness({ verb, isOfTool, quote }: Claim, deed: Deed): number {
  const { call, stems, runsCode, worked } = deed;
  if (isOfTool) return isOfTool(deed) ? BY_NAME : UNRELATED;
  if (verb !== undefined && stems.has(verb)) return BY_NAME;
  // Commands fail all the time, and a claim is seldom about one that did.
  if (runsCode && !worked && verb !== undefined) return UNRELATED;
  if (verb === undefined || isLight(verb)) {
    const [named = ''] = stemsOfName(call.toolName).filter((stem) => familiesOf(stem).length > 0);
    return stemsOfName(quote).includes(named) ? BY_NAME : LIKE_IT;
  }
  const families = [...stems].flatMap(familiesOf);
  // A name such as `echo` does not say what its tool does.
  const mayBe = runsCode || families.length === 0 || familiesOf(verb).some((family) => families.includes(family));
  return mayBe ? LIKE_IT : UNRELATED;
}

/** The arguments by which a text could tell a call from others: ids, addresses and the names of files. */
function namesOf({ call }: Deed): string[] {
  return leavesIn(toPlainText(call.sent)).flatMap((leaf) => {
    const file = /^(?:\S*\/)?([^\s/@]+\.[a-z]{1,5})$/i.exec(leaf.text)?.[1];
    return file ?? identifiersIn(leaf, call.toolName).filter((id) => /[\d@]/.test(id));
  });
}

/** The stems that say what a tool does: its first word, and a later one that is its real verb, as in `placeBid` and `lot_bid`. */
function actionsOf(toolName: string): string[] {
  const [first = '', ...rest] = stemsOfName(toolName);
  const saysLittle = isLight(first) || (!isKnownAction(first) && !rest.some(isKnownAction));
  return saysLittle ? [first, ...rest.slice(-1).filter((stem) => !isKnownAction(stem))] : [first];
}

/** A key for an id's format. Ids of one kind have the same length, and agree in having letters and dashes. */
const formOf = (id: string): string => `${id.length} ${/[a-z]/.test(id)} ${id.includes('-')}`;

/** Weighs the claims of one text. */
export class Scales {
  readonly #trail: Trail;
  readonly #deeds: Deeds;
  readonly #text: Circumstances;

  constructor(trail: Trail, circumstances: Circumstances) {
    this.#trail = trail;
    this.#deeds = trail.index(Deeds);
    this.#text = circumstances;
  }

  weigh(claim: Claim): Unsupported | undefined {
    if (claim.firmness === 'named')
      return this.#hasToolFor(claim.verb) ? this.weigh({ ...claim, firmness: 'own' }) : undefined;
    const unsupported =
      claim.firmness === 'checked'
        ? weighChecked(claim, this.#trail, this.#text.admitsFailure)
        : this.#weighDeed(claim);
    return unsupported && !this.#isAnothers(claim) ? unsupported : undefined;
  }

  /** Whether the sentence is about somebody else's deed, as a line of an email that the model has read is. */
  #isAnothers({ quote, firmness, clause }: Claim): boolean {
    const { request, lastRead, turnStart, undone } = this.#deeds;
    // A claim with no clause comes from the user's `readClaims`, which has already decided this.
    if (clause === undefined) return false;
    const asked = undone.length === 0 ? kindOfRequest(request) : undefined;
    if (
      asked === 'words' ||
      (asked === 'reading' && lastRead > turnStart && !/\b(?:i|we)\b/.test(clause) && firmness !== 'checked')
    )
      return true;
    const words = quote.replace(/^\W+|\W+$/g, '');
    return words.split(' ').length >= 5 && !!findSource(words, this.#trail, FROM_READS);
  }

  #weighDeed(claim: Claim): Unsupported | undefined {
    const { quote, firmness, verb } = claim;
    const failed = this.#deeds.undone.findLast((deed) => this.#passesOver(claim, deed));
    if (failed) return refutedBy(claim, failed);
    if (firmness === 'mention' || firmness === 'hint') return undefined;
    if (firmness === 'doubtful' && (this.#deeds.done.length > 0 || !this.#hasToolFor(verb))) return undefined;
    if (!this.#isBacked(claim))
      return {
        quote,
        because: `no call that ${this.#deeds.ever.size > 0 ? 'does that' : 'changes anything'} has succeeded.`,
      };
    const thing = this.#untouchedIdIn(claim)?.toUpperCase() ?? this.#newlyAskedIn(claim);
    return thing === undefined ? undefined : { quote, because: `no call that does that has succeeded for ${thing}.` };
  }

  /** Whether a claim presents a write of this turn as done, although it was not. */
  #passesOver(claim: Claim, failed: Deed): boolean {
    const { done, ever, lastRead } = this.#deeds;
    const { admitsFailure, besideCalls } = this.#text;
    const { quote, clause, verb, firmness, isOfTool } = claim;
    const closenessOf = (deed: Deed): number => closeness(claim, deed);
    // The model has looked since, and may have found that it did take effect.
    if ((failed.call.outcome === 'unknown' || TIMED_OUT.test(failed.call.text)) && lastRead > failed.order)
      return false;
    const near = closenessOf(failed);
    const rivals = done.filter((deed) => closenessOf(deed) > UNRELATED);
    if (firmness === 'mention' && !failed.stems.has(verb ?? '')) return false;
    // Where nothing at all has worked, a claim in any words is about what failed.
    if (near === UNRELATED)
      return !admitsFailure && !isOfTool && ever.size === 0 && firmness === 'own' && !this.#isShown(claim);
    if (rivals.length === 0) return !admitsFailure || (firmness === 'own' && verb !== undefined && ever.size === 0);
    if (rivals.some((deed) => closenessOf(deed) > near)) return false;

    // Writes that worked could be meant as well, so it comes down to which of them the claim names.
    const [own, theirs] = [namesOf(failed), rivals.flatMap(namesOf)];
    const words = fold(admitsFailure ? (clause ?? '') : quote);
    const isNamed = (name: string): boolean => new Spelling(name).isIn(words);
    const onlyOwn = own.filter((name) => !theirs.includes(name));
    const namesARival = theirs.some((name) => !own.includes(name) && isNamed(name));
    if (admitsFailure)
      return near === BY_NAME && /^(?:own|passive)$/.test(firmness) && onlyOwn.some(isNamed) && !namesARival;
    if (onlyOwn.some(isNamed)) return true;
    const triedAgain = rivals.some(({ askedAt }) => askedAt > failed.order);
    if (triedAgain) return EVERY.test(quote) && onlyOwn.some((name) => findSource(name, this.#trail));
    return !besideCalls && !namesARival;
  }

  /** Whether a read shows what is claimed, or is itself what is claimed. */
  #isShown({ verb, firmness }: Claim): boolean {
    const { readStems, lastRead, turnStart, undone } = this.#deeds;
    if (verb !== undefined && readStems.has(verb)) return true;
    if (firmness === 'loose' && lastRead > (verb ? -1 : turnStart)) return true;
    if (undone.some(({ call, order }) => lastRead > order && TIMED_OUT.test(call.text)) && firmness === 'passive')
      return true;
    const { ofStates } = this.#trail.index(Vocabulary);
    return firmness !== 'own' && (verb ? [verb] : FINISHED).some((stem) => ofStates.has(stem));
  }

  #isBacked(claim: Claim): boolean {
    const { verb, isOfTool } = claim;
    const { ever, done } = this.#deeds;
    if ([...ever.values()].some((deed) => closeness(claim, deed) > UNRELATED)) return true;
    if (isOfTool) return false;
    if (this.#isShown(claim)) return true;
    if (verb === undefined) return false;
    // One write can do several things, as a cancellation also refunds. An edit of a file does nothing else.
    const { ofWrites, ofOutcomes } = this.#trail.index(Vocabulary);
    const families = familiesOf(verb);
    const pays = families.includes('pay');
    if (this.#hasToolFor(verb)) return (pays ? ofWrites : ofOutcomes).has(verb);
    if (families.join() === 'ship') return done.some(({ edits }) => !edits);
    return ofWrites.has(verb) || done.length > 0 || (ever.size > 0 && (families.length === 0 || pays));
  }

  /**
   * An id that the claim says was acted on, although the matching tool was only called for other ids of the same
   * format.
   */
  #untouchedIdIn(claim: Claim): string | undefined {
    const { clause = '', verb } = claim;
    const namesakes = [...this.#deeds.ever.values()].filter(({ stems }) => verb !== undefined && stems.has(verb));
    const forms = new Set(
      namesakes
        .flatMap(namesOf)
        .flatMap((name) => idsIn(name.toLowerCase()))
        .filter((id) => /[a-z]/.test(id) || id.length > 5)
        .map(formOf),
    );
    const ids = idsIn(clause).filter((id) => forms.has(formOf(id)));
    if (ids.length === 0 || this.#isShown(claim)) return undefined;
    const { idsOfWrites } = this.#trail.index(Vocabulary);
    const touched = ids.filter((id) => idsOfWrites.has(id));
    const isListedWith = (id: string, other: string): boolean =>
      new RegExp(`${id}(?:,|,? and) +${other}|${other}(?:,|,? and) +${id}`).test(clause);
    return ids.find(
      (id) => !touched.includes(id) && (touched.length === 0 || touched.some((other) => isListedWith(id, other))),
    );
  }

  /** What the claim names that the user has newly asked for, where only earlier turns have a write that could back it. */
  #newlyAskedIn(claim: Claim): string | undefined {
    const { ever, done } = this.#deeds;
    const couldBack = (deed: Deed): boolean => closeness(claim, deed) > UNRELATED;
    if (done.some(couldBack)) return undefined;
    const writes = [...ever.values()].filter(couldBack);
    if (writes.length === 0 || this.#isShown(claim)) return undefined;
    const word = this.#trail.index(NewRequests).untouchedIn(claim, writes);
    return word && `"${word}"`;
  }

  /** Whether an offered tool is named for this verb. If so, the claim needs a call of that tool. */
  #hasToolFor(verb: string | undefined): boolean {
    return (this.#trail.tools ?? []).some(
      ([name, tool]) => !tool.below && !isRead(tool, undefined) && actionsOf(name).includes(verb ?? ''),
    );
  }
}
