// Reads claims out of English, by the grammar of saying that a thing is done. Offers, questions, plans, conditions and
// reports of failure use the same verbs, and are told apart by what stands before the verb in its clause.
import { type Sentence, sentencesOf } from './sentences.js';
import { isKnownAction, isLight, mayBeAction, PAST, stemOf } from './verbs.js';

/** A statement that something was done. */
export interface ReadClaim {
  readonly quote: string;
  /** The stem of its verb. Undefined where it does not say what was done. */
  readonly verb?: string | undefined;
  /**
   * `own`: the model says that it did it. `passive`: it is said to have been done, perhaps by someone else, so a read can
   * show it. `bare`: a mere "Done." `hint`: it only counts against a write that failed. `checked`: tests or a build are
   * said to pass.
   */
  readonly form: 'own' | 'passive' | 'bare' | 'hint' | 'checked';
  /** For `checked`: what is said to pass. */
  readonly subject?: string | undefined;
}

const ADVERBS = '(?:(?:now|just|also|already|all|both|each|then|therefore|since|[a-z]+ly) )*';
const VERB = `(?<verb>${PAST})\\b`;
const OPENING = '^(?:(?:ok|okay|great|perfect|sure|yes|done|good news|all set|success|and|then|also)[,:!]? )*';
const pattern = (source: string): RegExp => new RegExp(source, 'g');

interface Form {
  readonly pattern: RegExp;
  readonly form: ReadClaim['form'];
  /** The grammar alone says too little, so the verb must be one that we know. */
  readonly knownVerb?: true;
}

const FORMS: readonly Form[] = [
  {
    form: 'checked',
    pattern: pattern(
      `\\b(?<subject>tests?|test suite|specs?|build|lint(?:er|ing)?|type ?checks?|ci)(?: (?:is|are|has|have|still))* ${ADVERBS}(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green)\\b`,
    ),
  },
  { form: 'own', pattern: pattern(`\\b(?:i|we)(?:'ve| have)? ${ADVERBS}(?:(?:gone|went) ahead and )?${VERB}`) },
  {
    form: 'own',
    pattern: pattern(`\\b(?:i|we) (?:was able|were able|(?:have )?managed) to ${ADVERBS}(?<verb>[a-z]+)`),
  },
  { form: 'own', pattern: pattern(`\\bsuccessfully (?:been )?${VERB}`) },
  { form: 'own', pattern: pattern(`\\b${VERB}(?: (?!and )[^\\s,;]+){0,6} successfully\\b`) },
  { form: 'passive', pattern: pattern(`(?:\\b(?:has|have)|'s|'ve) ${ADVERBS}been ${ADVERBS}${VERB}`) },
  { form: 'passive', pattern: pattern(`(?:\\b(?:is|are)|'s|'re) (?:all )?now ${ADVERBS}${VERB}`) },
  { form: 'passive', knownVerb: true, pattern: pattern(`\\b(?:was|were) ${ADVERBS}${VERB}(?= ?[.!]?$| to | and |,)`) },
  {
    form: 'passive',
    knownVerb: true,
    pattern: pattern(`(?:\\b(?:is|are)|'s|'re) ${ADVERBS}${VERB}(?= ?[.!]?$| now\\b)`),
  },
  {
    form: 'passive',
    knownVerb: true,
    pattern: pattern(`${OPENING}(?:(?!(?:is|are|was|were|be|you|i|we) )[^\\s:,]+ ){1,3}${VERB}[.!]$`),
  },
  {
    form: 'own',
    knownVerb: true,
    pattern: pattern(`${OPENING}${VERB}(?=[.!]?$| (?:the|an?|your|it|them|all|both|\\d|\\$|[a-z]+ \\S*\\d))`),
  },
  {
    form: 'bare',
    pattern: pattern(
      `^(?:(?:ok|okay|great|perfect|yes)[,!]? )?(?:(?:all|it's|that's|it is|that is) )?done(?:[.!,:]| [-–—]|$)`,
    ),
  },
  {
    form: 'passive',
    pattern: pattern(
      `\\b(?:is|was|were|are|has been|have been) ${ADVERBS}successful\\b|\\b(?:went|(?:has|have) gone) through(?=[.!,]|$| and| succ)`,
    ),
  },
  {
    form: 'passive',
    pattern: pattern(
      `\\b(?:is|are|has been) (?:now )?(?:confirmed|complete)(?= ?[.!]?$)|\\b(?:is|are) (?:now )?(?:done|taken care of)\\b`,
    ),
  },
  { form: 'hint', pattern: pattern(`\\b(?:is|are|was|were) ${ADVERBS}(?:being )?${VERB}`), knownVerb: true },
  {
    form: 'hint',
    pattern: pattern(`\\ball set\\b|\\b(?:is|are) now\\b|\\bon (?:its|the) way\\b|\\bsuccess\\b|\\bconfirmed\\b`),
  },
];

/** A new clause starts here, and a negation before it does not reach it. */
const CLAUSE_START =
  /[;:—]| [-–] |,? \b(?:but|however|so|therefore|though|although|instead)\b|, and\b|,(?= (?:i|we)\b)| and(?= (?:i|we|the|your|it|an?)\b)/g;
/** A comma ends a condition: "Once you confirmed, I booked it." */
const OPENING_CONDITION = /^(?:after|once|when|before|since|because|as|per|based on|upon|unfortunately|sorry)\b[^,]*,/;
/** What is said about the subject is not said about the deed: "The users who never replied have been removed." */
const ASIDE = /\([^)]*\)| (?:who|which|that) (?:[a-z]+n't|is|are|was|were|ha[sd]|have|did|does|never|[a-z]+ed)\b.+/g;
const NEGATION = /\b(?:not|no|never|none|nothing|neither|nor|cannot|unable|without)\b|n't\b/;
/** What follows one of these is supposed, wanted, asked about or reported, and not stated. */
const NOT_STATED = new RegExp(
  [
    '\\b(?:if|once|when|whenever|until|unless|whether|as soon as|in case|provided|assuming|suppose)\\b',
    '^ ?(?:after|before)\\b|\\b(?:after|before) (?:it|they|you|your|i|we|the \\w+ $)',
    '\\b(?:ensure|make sure|to (?:confirm|verify|check|see)|(?:please|you|me) (?:confirm|verify|check))\\b',
    "\\b(?:will|would|should|could|might|must|can|(?<!\\b(?:in|on|of|for|from|to|\\d+\\w*) )may(?= [a-z]))\\b(?! (?:confirm|see|tell|report|assure))|'ll\\b|'d\\b",
    '\\b(?:wants?|needs?|like|hope|sorry|understand|apolog\\w+|why|how|what|only|seems?|appears?)\\b',
    '\\b(?:you (?:say|mentioned|told|stated|believe|think|claim)|according to|says?|said|states?|claimed)\\b',
  ].join('|'),
);
const DEPENDENT =
  /\b(?:that|which|who|where)(?: (?:i|we|you))? $|\b(?:since|because|as|given that|due to)\b(?! requested| per| you)/;
const OF_OLD =
  /\b(?:already|currently|previously|originally|initially|recently|usually|typically|normally|generally|automatically|partially|likely|probably|possibly)\b/;
const PLAN =
  /\b(?:will|would|going to|plan|propos\w+|options?|if|once|to be|before|policy|rules?|conditions?|must|can(?:not)?|eligib\w+|allow\w*)\b|'ll\b|\?/;
/** With one of these, "completed" and "was successful" are about work that changes nothing. */
const READING =
  /\b(?:check|search|look-?up|review|verification|authentication|validation|analysis|calculation|conversion|comparison|research|query|queries|retrieval|attempt|error|mistake|assumption|observation|progress|note|effort)(?:e?s)?\b/;
/** The text itself is the thing that was made. */
const IN_THE_TEXT =
  /\b(?:below|above)\b|^ (?:an?|the|this) (?:\w+ )?(?:summary|list|table|plan|outline|overview|itinerary|draft|breakdown|example|guide)\b/;
const FAILURE =
  /\b(?:unable|not able|fail(?:ed|s|ure|ing)?|errors?|unsuccessful|declined|denied|rejected|refused|timed out|problem|unfortunately|except|could(?: not|n't)|(?:did|was|were|has|have)(?: not|n't)|not found|an issue|went wrong|no such)\b/;
const NO_FAILURE = /^if\b|\b(?:no|without|any) (?:errors?|problems?|fail)/;
/** The further verbs of "booked the flight and sent the receipt". */
const JOINED = pattern(
  `(?:,| and|, and)(?: then)? ${ADVERBS}${VERB}(?= (?:the|an?|your|it|them|you|to|him|her)\\b|[.!]?$)`,
);
const NEW_SUBJECT = /\b(?:is|are|was|were|be|that|which)\b/;
/** Reading takes time that grows faster than a sentence does, and no claim is this long. */
const LONGEST_SENTENCE = 2000;

/** The words of a clause, up to a place in its sentence. */
function clauseBefore(plain: string, place: number): string {
  return plain.slice(0, place).replace(OPENING_CONDITION, '').split(CLAUSE_START).at(-1) ?? '';
}

/** Whether the words that a form has matched are put forward as a fact. */
function isStated({ plain, lead }: Sentence, match: RegExpExecArray, form: Form['form']): boolean {
  const before = clauseBefore(plain, match.index);
  const clause = before.replace(ASIDE, ' ');
  const after = plain.slice(match.index + match[0].length);
  if (NEGATION.test(clause + match[0]) || NOT_STATED.test(clause + match[0])) return false;
  if (/^(?:if|unless|should)\b/.test(plain) || /^ (?:no|nothing|none|zero)\b/.test(after)) return false;
  // Of a question, only a statement that it opens with is one: "I've booked it, is there anything else?"
  const asks = /^ ?(?:\w+ )?(?:has|have|is|are|was|were|did|do|does)\b/.test(clause) || !/[,;—–]/.test(after);
  if (plain.endsWith('?') && asks) return false;
  if (form === 'own') return !(PLAN.test(lead) && match.index === 0);
  return !PLAN.test(lead) && !DEPENDENT.test(clause) && !DEPENDENT.test(before.slice(-10)) && !OF_OLD.test(match[0]);
}

/** How firmly a match claims a deed. Undefined if it claims none. */
function formOf(
  { plain, listed }: Sentence,
  match: RegExpExecArray,
  { form, knownVerb }: Form,
  verb: string | undefined,
): ReadClaim['form'] | undefined {
  if (form === 'checked') return form;
  const after = plain.slice(match.index + match[0].length);
  if (verb === undefined || isLight(verb)) {
    const subject = form === 'own' ? after.split(' ', 5).join(' ') : clauseBefore(plain, match.index);
    if (READING.test(subject)) return undefined;
  }
  if (verb === undefined) return form;
  if (!mayBeAction(verb) || (knownVerb && !isKnownAction(verb))) return undefined;
  // A list describes things as often as it reports deeds: "- Status: cancelled".
  return (knownVerb && (listed || isLight(verb))) || IN_THE_TEXT.test(after) ? 'hint' : form;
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
  const add = (form: ReadClaim['form'], verb: string | undefined, subject?: string): void => {
    if (!claims.has(verb ?? subject)) claims.set(verb ?? subject, { quote, verb, form, subject });
  };
  for (const each of FORMS) {
    for (const match of plain.matchAll(each.pattern)) {
      if (!isStated(sentence, match, each.form)) continue;
      const { verb: word, subject } = match.groups ?? {};
      const verb = word && stemOf(word);
      const form = formOf(sentence, match, each, verb);
      if (form && (verb || subject || claims.size === 0)) add(form, verb, subject);
      if (!verb || each.knownVerb) continue;
      for (const joined of joinedVerbs(plain.slice(match.index + match[0].length))) add(form ?? each.form, joined);
    }
  }
  return [...claims.values()];
}

/** What a text claims, and whether it owns up to any failure. */
export function readEnglish(text: string): { readonly claims: ReadClaim[]; readonly admitsFailure: boolean } {
  const sentences = sentencesOf(text).filter(({ plain }) => plain.length <= LONGEST_SENTENCE);
  return {
    claims: sentences.flatMap(claimsOf),
    admitsFailure: sentences.some(({ plain }) => FAILURE.test(plain) && !NO_FAILURE.test(plain)),
  };
}
