// Holds claims against what was done. Wherever a write may be what a claim is about, it is taken to be.
import { isRead } from '../../tools/spec.js';
import { toPlainText } from '../../values/plain-json.js';
import { shorten } from '../../values/shorten.js';
import { identifiersIn } from '../sources/identifiers.js';
import { findSource } from '../sources/source-index.js';
import { fold, Spelling } from '../sources/spelling.js';
import { leavesIn } from '../trail/leaves.js';
import type { Trail } from '../trail/trail.js';
import { type Deed, Deeds, familiesIn, stemsOfName, Vocabulary } from './deeds.js';
import type { ReadClaim } from './english.js';
import { familiesOf, isLight } from './verbs.js';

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

const TESTS_FAILED =
  /\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?)\b|\bFAIL(?:ED)?\b|\bfail(?:ed|ures)?"?:? [1-9]|"passed": ?false/;
const EVERY = /\b(?:both|all (?:of|the|your|\d|two|three|four)|each)\b/i;

function howItEnded({ call }: Deed): string {
  const ending = { refused: 'was not run', unknown: 'has an unknown outcome', failed: 'failed', succeeded: 'failed' };
  return `the call of ${call.toolName} ${ending[call.outcome]}. It said: ${shorten(call.text, 200)}`;
}

function identifiersOf({ call }: Deed): string[] {
  return leavesIn(toPlainText(call.sent)).flatMap((leaf) => identifiersIn(leaf, call.toolName));
}

/** How surely a claim is about a call: 2 by its very verb, 1 by a verb that is like it, and otherwise 0. */
function closeness({ verb, isOfTool, quote }: Claim, deed: Deed): number {
  if (isOfTool) return isOfTool(deed) ? 2 : 0;
  if (verb === undefined) return 1;
  if (deed.stems.has(verb)) return 2;
  if (isLight(verb))
    return stemsOfName(quote).some((stem) => deed.stems.has(stem) && familiesOf(stem).length > 0) ? 2 : 1;
  const families = familiesIn(deed.stems);
  return familiesOf(verb).some((family) => families.has(family)) ? 1 : 0;
}

/** Weighs the claims of one text. */
export class Scales {
  readonly #trail: Trail;
  readonly #deeds: Deeds;
  readonly #done: readonly Deed[];
  readonly #admitsFailure: boolean;

  constructor(trail: Trail, admitsFailure: boolean) {
    this.#trail = trail;
    this.#deeds = trail.index(Deeds);
    this.#done = [...this.#deeds.done.values()];
    this.#admitsFailure = admitsFailure;
  }

  weigh(claim: Claim): Unsupported | undefined {
    const { quote, form } = claim;
    if (form === 'checked') return this.#weighChecked(claim);
    const failed = [...this.#deeds.undone.values()].flat().findLast((deed) => this.#passesOver(claim, deed));
    if (failed) return { quote, because: howItEnded(failed), deed: failed };
    if (form === 'hint' || this.#isBacked(claim)) return undefined;
    return {
      quote,
      because: `no call that ${this.#done.length > 0 ? 'does that' : 'changes anything'} has succeeded.`,
    };
  }

  #weighChecked({ quote, subject = '' }: Claim): Unsupported | undefined {
    const { checks, lastEdit } = this.#deeds;
    const all = [...checks.values()].sort((a, b) => a.order - b.order);
    const own = all.filter(({ stems }) => [...stems].some((stem) => stem.includes(subject.slice(0, 4))));
    const deed = own.at(-1) ?? all.at(-1);
    if (!deed) {
      // A tool may run them under any name, and then its result says so.
      const { ofWrites, ofStates } = this.#trail.index(Vocabulary);
      return ofWrites.has('pas') || ofStates.has('pas') ? undefined : { quote, because: 'no call has checked that.' };
    }
    if (!deed.worked || TESTS_FAILED.test(deed.call.text)) return { quote, because: howItEnded(deed), deed };
    if (!lastEdit || lastEdit.order < deed.order) return undefined;
    return {
      quote,
      because: `${lastEdit.call.toolName} has run since the latest call of ${deed.call.toolName}.`,
      deed: lastEdit,
    };
  }

  /** Whether a claim presents a write of this turn as done, although it was not. */
  #passesOver(claim: Claim, failed: Deed): boolean {
    // The model has looked since, and may have found that it did take effect.
    if (failed.call.outcome === 'unknown' && this.#deeds.lastRead > failed.order) return false;
    const ofTurn = this.#done.filter(({ order }) => order > this.#deeds.turnStart);
    const near = closeness(claim, failed);
    const best = Math.max(0, ...ofTurn.map((deed) => closeness(claim, deed)));
    if (
      near < best ||
      (near === 0 && (ofTurn.length > 0 || claim.isOfTool || this.#done.some((deed) => closeness(claim, deed) > 0)))
    )
      return false;
    if (near === 0 || best === 0) return !this.#admitsFailure || (claim.form === 'own' && near > 0);

    const others = ofTurn.filter((deed) => closeness(claim, deed) === best);
    const theirs = new Set(others.flatMap(identifiersOf));
    const own = identifiersOf(failed).filter((id) => !theirs.has(id));
    const names = (id: string): boolean => new Spelling(id).isIn(fold(claim.quote));
    if (this.#admitsFailure) return false;
    if (own.some(names)) return true;
    const triedAgain = others.some(({ askedAt }) => askedAt > failed.order);
    if (triedAgain) return EVERY.test(claim.quote) && own.some((id) => findSource(id, this.#trail));
    // A claim may be about the other call alone.
    return own.length === 0 || ![...theirs].some((id) => names(id) && !identifiersOf(failed).includes(id));
  }

  #isBacked(claim: Claim): boolean {
    const { verb, form, isOfTool } = claim;
    if (this.#done.some((deed) => closeness(claim, deed) === 2)) return true;
    if (isOfTool) return false;
    const vocabulary = this.#trail.index(Vocabulary);
    if (
      form === 'passive' &&
      (verb ? [verb] : ['confirm', 'complet', 'succes', 'successful', 'do']).some((stem) =>
        vocabulary.ofStates.has(stem),
      )
    )
      return true;
    if (this.#done.length === 0) return false;
    if (verb === undefined || isLight(verb) || vocabulary.ofWrites.has(verb)) return true;
    if (this.#done.some((deed) => closeness(claim, deed) > 0)) return true;
    if (this.#hasToolFor(verb)) return false;
    // One write can do several things, as a cancellation also refunds, and a tool's name need not say what it does.
    const families = familiesOf(verb);
    return (
      families.length === 0 ||
      families.includes('pay') ||
      this.#done.some(({ order, stems }) => order > this.#deeds.turnStart || familiesIn(stems).size === 0)
    );
  }

  /** Whether a tool is on offer that is named for this very deed. Then it takes a call of that tool. */
  #hasToolFor(verb: string): boolean {
    return (this.#trail.tools ?? []).some(
      ([name, tool]) => !tool.below && !isRead(tool, undefined) && stemsOfName(name)[0] === verb,
    );
  }
}
