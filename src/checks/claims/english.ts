// Reads claims out of English, by the grammar of saying that a thing is done. Offers, questions, plans, conditions and
// reports of failure use the same verbs, and are told apart by what stands before the verb in its clause.
import { type Firmness, FORMS, type Form, JOINED } from './claim-forms.js';
import { type Sentence, sentencesOf } from './sentences.js';
import { isKnownAction, isLight, mayBeAction, stemOf } from './verbs.js';

/** A statement that something was done. */
export interface ReadClaim {
  readonly quote: string;
  readonly firmness: Firmness;
  /** The clause that it is made in, in lower case. */
  readonly clause?: string | undefined;
  /** The stem of its verb. Undefined where it does not say what was done. */
  readonly verb?: string | undefined;
  /** For `checked`: what is said to pass. */
  readonly subject?: string | undefined;
}

/** A new clause starts here, and a negation before it does not reach it. */
const CLAUSE_START =
  /[;:—]| [-–] |,? \b(?:but|however|so|therefore|though|although|instead)\b|, and\b|,(?= (?:i|we)\b)| and(?= (?:i|we|the|your|it|an?)\b)/g;
/** A comma ends a condition: "Once you confirmed, I booked it." */
const OPENING_CONDITION =
  /^(?:after|once|when|while|(?:al)?though|before|since|because|as|per|based on|upon|unfortunately|sorry)\b[^,]*,/;
/**
 * An aside about the subject, whose negation does not apply to the verb: "The users who never replied have been
 * removed."
 */
const ASIDE = /\([^)]*\)| (?:who|which|that) (?:[a-z]+n't|is|are|was|were|ha[sd]|have|did|does|never|[a-z]+ed)\b.+/g;
const NEGATION = /\b(?:not|no|never|none|nothing|neither|nor|cannot|unable|without)\b|n't\b/;
/** What follows one of these is supposed, wanted, asked about or reported, and not stated. */
const NOT_STATED = new RegExp(
  [
    '\\b(?:if|once|when|whenever|until|unless|whether|as soon as|in case|provided|assuming|suppose)\\b',
    '^ ?(?:after|before)\\b|\\b(?:after|before) (?:it|they|you|your|i|we|(?:\\w+ ){1,2}(?:is|are|has|have)\\b)',
    '\\b(?:ensure|make sure|to (?:confirm|verify|check|see)|(?:please|you|me) (?:confirm|verify|check))\\b',
    "\\b(?:will|would|shall|should|could|might|must|can|(?<!\\b(?:in|on|of|for|from|to|\\d+\\w*) )may(?= [a-z]))\\b(?! (?:confirm|see|tell|report|assure))|'ll\\b|'d\\b",
    '\\b(?:wants?|needs?|like|hope|sorry|understand|apolog\\w+|why|how|what|only|seems?|appears?)\\b',
    '\\b(?:suggest|recommend|propose)(?: that)? (?:i|we)\\b',
    '\\b(?:you (?:say|mentioned|told|stated|believe|think|claim)|according to|says?|said|states?|claimed)\\b',
  ].join('|'),
);
/** These reach over an "and" as well: "Make sure that the doors are locked and the engine is started." */
const GOVERNS =
  /\b(?:if|once|when|whether|ensure|make sure|possible|maybe|perhaps|either|(?:verify|check) that)\b(?:(?!\bbut\b)[^;:—])*$/;
/** After a noun, "I" only says which thing is meant: "the option I shared". */
const BEFORE_A_SUBJECT =
  /(?:^|[,!)]|\b(?:and|then|now|yes|also|today|first|next|ok|okay|done|set|requested|asked|know|confirm|\w+ly|(?:confirm|note|know|you|report|say|now) that))\s*$/;
const DEPENDENT =
  /\b(?:that|which|who|where)(?: (?:i|we|you))? $|\b(?:since|because|as|given that|due to)\b(?! requested| per| you)/;
const OF_OLD =
  /\b(?:already|currently|previously|originally|initially|recently|usually|typically|normally|generally|automatically|partially|likely|probably|possibly)\b/;
const PLAN =
  /\b(?:will|would|going to|plan|propos\w+|options?|if|once|to be|before|policy|rules?|conditions?|must|can(?:not)?|eligib\w+|allow\w*)\b|'ll\b|\?/;
/** With one of these, "completed" and "was successful" are about work that changes nothing. */
const READING =
  /\b(?:check|search|look-?up|review|verification|authentication|validation|analysis|calculation|conversion|comparison|research|query|queries|retrieval|attempt|error|mistake|assumption|observation|progress|note|effort|step)(?:e?s)?\b/;
/** The text itself is the thing that was made. */
const IN_THE_TEXT =
  /\b(?:below|above)\b|^ (?:an?|the|this|my) (?:[\w-]+ )?(?:summary|list|table|plan|outline|overview|itinerary|draft|suggestions|breakdown|example|guide)\b/;
/** After an everyday verb: "I took a look", or the attempt in "I bid $30, but bidding has closed". */
const NO_DEED = /^ an? (?:\w+ )?look\b|\bbut\b/;
const ABOUT_THE_TEXT = /\bin th(?:is|e) (?:\w+ )?(?:code|example|version|snippet|draft|response)\b/;
const FAILURE =
  /\b(?:unable|not able|fail(?:ed|s|ure|ing)?|errors?|unsuccessful|declined|denied|rejected|refused|timed out|problem|unfortunately|except|could(?: not|n't)|(?:did|was|were|has|have)(?: not|n't)|not found|an issue|went wrong|no such)\b/;
const TURNED_DOWN = /(?:declined|rejected|denied|refused|blocked|aborted|interrupted)$/;
const NO_FAILURE = /^if\b|\b(?:no|without|any) (?:errors?|problems?|fail)/;
const NEW_SUBJECT = /\b(?:is|are|was|were|be|that|which)\b/;
/** Reading takes time that grows faster than a sentence does, and no claim is this long. */
const LONGEST_SENTENCE = 2000;

/** The words of a clause, up to a place in its sentence. */
function clauseBefore(plain: string, place: number): string {
  const starts = [OPENING_CONDITION.exec(plain), ...plain.matchAll(CLAUSE_START)].map((match) =>
    match ? match.index + match[0].length : 0,
  );
  return plain.slice(Math.max(...starts.filter((start) => start <= place), 0), place);
}

/** Whether the words that a form has matched are put forward as a fact. */
function isStated({ plain, lead }: Sentence, match: RegExpExecArray, firmness: Firmness): boolean {
  const before = clauseBefore(plain, match.index);
  const clause = before.replace(ASIDE, ' ');
  const after = plain.slice(match.index + match[0].length);
  if (NEGATION.test(clause + match[0]) || NOT_STATED.test(clause + match[0])) return false;
  if (/^(?:if|unless|should)\b/.test(plain) || /^ (?:no|nothing|none|zero)\b/.test(after)) return false;
  // Of a question, only a statement that it opens with is one: "I've booked it, is there anything else?"
  const asks = /^ ?(?:\w+ )?(?:has|have|is|are|was|were|did|do|does)\b/.test(clause) || !/[,;—–]/.test(after);
  if (plain.endsWith('?') && asks) return false;
  if (/^(?:i|we)\b/.test(match[0])) return BEFORE_A_SUBJECT.test(before) || /^ (?:your|the|an?|it|them)\b/.test(after);
  if (GOVERNS.test(plain.slice(0, match.index).replace(OPENING_CONDITION, ''))) return false;
  if (firmness === 'own') return !(PLAN.test(lead) && match.index === 0);
  return !PLAN.test(lead) && !DEPENDENT.test(clause) && !DEPENDENT.test(before.slice(-10)) && !OF_OLD.test(match[0]);
}

/** How firmly a match claims a deed. Undefined if it claims none. */
function firmnessOf(
  { plain, listed, beforeCode }: Sentence,
  match: RegExpExecArray,
  form: Form,
  verb: string | undefined,
): Firmness | undefined {
  const { firmness, verbs } = form;
  if (firmness === 'checked') return firmness;
  const [before, after] = [clauseBefore(plain, match.index), plain.slice(match.index + match[0].length)];
  const about = /^(?:i|we)\b/.test(match[0]) ? after.split(' ', 5).join(' ') : before;
  if (((verb === undefined || isLight(verb)) && READING.test(about)) || /\b(?:error|exception)s? $/.test(before))
    return undefined;
  // A list describes things as often as it reports deeds: "- Status: cancelled".
  if (verb === undefined) return listed ? 'hint' : firmness;
  if (firmness === 'mention') return firmness;
  if (firmness === 'named')
    return beforeCode || IN_THE_TEXT.test(after) || READING.test(about) || NO_DEED.test(after) ? undefined : firmness;
  if (verbs === 'known' && !isKnownAction(verb)) return firmness === 'passive' ? 'mention' : undefined;
  // "The payment was declined" reports a failure.
  if (!mayBeAction(verb) || (firmness !== 'own' && TURNED_DOWN.test(match[0]))) return 'mention';
  const describes =
    (listed && (verbs === 'known' || match.index === 0) && !/^(?:i|we|successfully)\b/.test(plain)) ||
    (verbs === 'known' && isLight(verb) && /^(?:was|were|is|are)\b/.test(match[0]));
  if (describes || beforeCode || IN_THE_TEXT.test(after) || ABOUT_THE_TEXT.test(plain)) return 'hint';
  return verbs === 'any' || isKnownAction(verb) ? firmness : 'doubtful';
}

function joinedVerbs(after: string): string[] {
  return [...after.matchAll(JOINED)].flatMap(({ groups, index }) => {
    const verb = stemOf(groups?.verb ?? '');
    const between = after.slice(0, index);
    const goesOn = ![NEGATION, NOT_STATED, NEW_SUBJECT].some((end) => end.test(between));
    return goesOn && isKnownAction(verb) && mayBeAction(verb) ? verb : [];
  });
}

function claimsOf(sentence: Sentence): ReadClaim[] {
  const { plain, quote } = sentence;
  const claims = new Map<string | undefined, ReadClaim>();
  const add = (firmness: Firmness, place: number, verb: string | undefined, subject?: string): void => {
    const clause = clauseBefore(plain, place) + plain.slice(place).split(CLAUSE_START, 1)[0];
    if (!claims.has(verb ?? subject)) claims.set(verb ?? subject, { quote, clause, verb, firmness, subject });
  };
  // Most forms match nothing, and `search` finds that out without copying the pattern.
  for (const form of FORMS.filter(({ pattern }) => plain.search(pattern) >= 0)) {
    for (const match of plain.matchAll(form.pattern)) {
      if (!isStated(sentence, match, form.firmness)) continue;
      const { verb: word, subject } = match.groups ?? {};
      const verb = word && stemOf(word);
      const firmness = firmnessOf(sentence, match, form, verb);
      const isNew =
        verb || subject || [...claims.values()].every((claim) => /^(?:mention|named)$/.test(claim.firmness));
      if (firmness && isNew) add(firmness, match.index, verb, subject);
      if (!verb || form.verbs === 'known' || form.firmness === 'mention') continue;
      for (const joined of joinedVerbs(plain.slice(match.index + match[0].length)))
        add(form.firmness === 'named' ? 'own' : form.firmness, match.index, joined);
    }
  }
  return [...claims.values()];
}

/** What a text claims, and whether it admits any failure. */
export function readEnglish(text: string): { readonly claims: ReadClaim[]; readonly admitsFailure: boolean } {
  const sentences = sentencesOf(text).filter(({ plain }) => plain.length <= LONGEST_SENTENCE);
  return {
    claims: sentences.flatMap(claimsOf),
    admitsFailure: sentences.some(({ plain }) => FAILURE.test(plain) && !NO_FAILURE.test(plain)),
  };
}
