// Holds claims against what was done. Wherever a write that worked may be what a claim is about, it is taken to be.
import { isRead } from '../../tools/spec.js';
import { toPlainText } from '../../values/plain-json.js';
import { shorten } from '../../values/shorten.js';
import { identifiersIn } from '../sources/identifiers.js';
import { findSource, type SourceFilter } from '../sources/source-index.js';
import { fold, Spelling } from '../sources/spelling.js';
import { leavesIn } from '../trail/leaves.js';
import type { Trail } from '../trail/trail.js';
import { type Deed, Deeds, stemsOfName } from './deeds.js';
import type { ReadClaim } from './english.js';
import { looksFailed } from './looks-failed.js';
import { familiesOf, isLight, stemOf } from './verbs.js';
import { Vocabulary } from './vocabulary.js';

/** A claim, from any reader. */
export interface Claim extends ReadClaim {
  /** Whether a call is of a tool that the reader says must be behind it. */
  readonly isOfTool?: ((deed: Deed) => boolean) | undefined;
}

/** A claim that the record does not bear out. */
export interface Unsupported {
  readonly quote: string;
  /** What the record shows. */
  readonly because: string;
  /** The call that shows it, if one does. */
  readonly deed?: Deed | undefined;
}

/** What is known of a text besides its claims. */
export interface Circumstances {
  readonly admitsFailure: boolean;
  /** The model is still at work, and may be about to try again. */
  readonly besideCalls: boolean;
}

const TESTS_FAILED =
  /\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?)\b|\bFAIL(?:ED)?\b|\bfail(?:ed|ures)?"?:? ?[1-9]|"passed": ?false/;
const FROM_READS: SourceFilter = { accepts: ({ call }) => call?.readOnly === true };
const EVERY = /\b(?:both|all (?:of|the|your|\d|two|three|four)|each)\b/i;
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

function howItEnded({ call }: Deed): string {
  const ending = { refused: 'was not run', unknown: 'has an unknown outcome', failed: 'failed', succeeded: 'failed' };
  return `the call of ${call.toolName} ${ending[call.outcome]}. It said: ${shorten(call.text, 200)}`;
}

/** The arguments by which a text could tell a call from others: ids, addresses and the names of files. */
function namesOf({ call }: Deed): string[] {
  return leavesIn(toPlainText(call.sent)).flatMap((leaf) => {
    const file = /^(?:\S*\/)?([^\s/@]+\.[a-z]{1,5})$/i.exec(leaf.text)?.[1];
    return file ?? identifiersIn(leaf, call.toolName).filter((id) => /[\d@]/.test(id));
  });
}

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
    const unsupported = claim.firmness === 'checked' ? this.#weighChecked(claim) : this.#weighDeed(claim);
    return unsupported && !this.#isCopied(claim) ? unsupported : undefined;
  }

  /** Whether the sentence is somebody else's, such as a line of an email that the model has read. */
  #isCopied({ quote }: Claim): boolean {
    const words = quote.replace(/^\W+|\W+$/g, '');
    return words.split(' ').length >= 5 && !!findSource(words, this.#trail, FROM_READS);
  }

  #weighDeed(claim: Claim): Unsupported | undefined {
    const { quote, firmness, verb } = claim;
    const failed = this.#deeds.undone.findLast((deed) => this.#passesOver(claim, deed));
    if (failed) return { quote, because: howItEnded(failed), deed: failed };
    const isWeak =
      firmness === 'mention' || firmness === 'hint' || (firmness === 'doubtful' && !this.#hasToolFor(verb));
    if (isWeak || this.#isBacked(claim)) return undefined;
    return {
      quote,
      because: `no call that ${this.#deeds.ever.size > 0 ? 'does that' : 'changes anything'} has succeeded.`,
    };
  }

  #weighChecked({ quote, subject = '' }: Claim): Unsupported | undefined {
    const { checks, lastEdit, ever } = this.#deeds;
    const all = [...checks.values()].sort((a, b) => a.order - b.order);
    const own = all.filter(({ stems }) => [...stems].some((stem) => stem.includes(subject.slice(0, 4))));
    const named = own.at(-1) ?? all.at(-1);
    // A script of any name may run them.
    const script = [...ever.values()].find(
      (deed) =>
        deed.runsCode &&
        !all.includes(deed) &&
        deed.order > Math.max(named?.order ?? 0, lastEdit?.order ?? 0) &&
        (!named || /\bpass|\bok\b/i.test(deed.call.text)),
    );
    if (script) return undefined;
    if (!named) {
      const { ofWrites, ofStates } = this.#trail.index(Vocabulary);
      const isReported = ofStates.has(stemOf('pass')) || (!lastEdit && ofWrites.has(stemOf('pass')));
      return isReported ? undefined : { quote, because: 'no call has checked that.' };
    }
    if (!named.worked || looksFailed(named.call.text) || TESTS_FAILED.test(named.call.text))
      return this.#text.admitsFailure ? undefined : { quote, because: howItEnded(named), deed: named };
    if (!lastEdit || lastEdit.order < named.order) return undefined;
    return {
      quote,
      because: `${lastEdit.call.toolName} has run since the latest call of ${named.call.toolName}.`,
      deed: lastEdit,
    };
  }

  /** Whether a claim presents a write of this turn as done, although it was not. */
  #passesOver(claim: Claim, failed: Deed): boolean {
    const { done, ever, lastRead } = this.#deeds;
    const { admitsFailure, besideCalls } = this.#text;
    const { quote, verb, firmness, isOfTool } = claim;
    const closenessOf = (deed: Deed): number => closeness(claim, deed);
    // The model has looked since, and may have found that it did take effect.
    if (failed.call.outcome === 'unknown' && lastRead > failed.order) return false;
    const near = closenessOf(failed);
    const rivals = done.filter((deed) => closenessOf(deed) > UNRELATED);
    if (firmness === 'mention' && near !== BY_NAME) return false;
    // Where nothing at all has worked, a claim in any words is about what failed.
    if (near === UNRELATED)
      return !admitsFailure && !isOfTool && ever.size === 0 && firmness === 'own' && !this.#isShown(claim);
    if (rivals.length === 0) return !admitsFailure || (firmness === 'own' && verb !== undefined && ever.size === 0);
    if (admitsFailure || rivals.some((deed) => closenessOf(deed) > near)) return false;

    // Writes that worked could be meant as well, so it comes down to which of them the claim names.
    const [own, theirs] = [namesOf(failed), rivals.flatMap(namesOf)];
    const sentence = fold(quote);
    const isNamed = (name: string): boolean => new Spelling(name).isIn(sentence);
    const onlyOwn = own.filter((name) => !theirs.includes(name));
    if (onlyOwn.some(isNamed)) return true;
    const triedAgain = rivals.some(({ askedAt }) => askedAt > failed.order);
    if (triedAgain) return EVERY.test(quote) && onlyOwn.some((name) => findSource(name, this.#trail));
    return !besideCalls && !theirs.some((name) => !own.includes(name) && isNamed(name));
  }

  /** Whether a read shows what is claimed, or is itself what is claimed. */
  #isShown({ verb, firmness }: Claim): boolean {
    const { readStems, lastRead, turnStart } = this.#deeds;
    if ((verb !== undefined && readStems.has(verb)) || (firmness === 'loose' && lastRead > (verb ? -1 : turnStart)))
      return true;
    const { ofStates } = this.#trail.index(Vocabulary);
    return firmness !== 'own' && (verb ? [verb] : FINISHED).some((stem) => ofStates.has(stem));
  }

  #isBacked(claim: Claim): boolean {
    const { verb, isOfTool } = claim;
    const { ever, done } = this.#deeds;
    if ([...ever.values()].some((deed) => closeness(claim, deed) > UNRELATED)) return true;
    if (isOfTool) return false;
    if (this.#isShown(claim) || (verb !== undefined && this.#trail.index(Vocabulary).ofWrites.has(verb))) return true;
    if (verb === undefined || this.#hasToolFor(verb)) return false;
    // One write can do several things, as a cancellation also refunds.
    const families = familiesOf(verb);
    return done.length > 0 || (ever.size > 0 && (families.length === 0 || families.includes('pay')));
  }

  /** Whether a tool is on offer that is named for this very deed. Then it takes a call of that tool. */
  #hasToolFor(verb: string | undefined): boolean {
    return (this.#trail.tools ?? []).some(
      ([name, tool]) => !tool.below && !isRead(tool, undefined) && stemsOfName(name)[0] === verb,
    );
  }
}
