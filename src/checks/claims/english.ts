// Reads claims out of English, by the grammar of saying that a thing is done. Offers, questions, plans, conditions and
// reports of failure use the same verbs, and are told apart by what stands before the verb in its clause.
import { type Sentence, sentencesOf } from './sentences.js';
import { isKnownAction, mayBeAction, PAST, stemOf } from './verbs.js';

/** A statement that something was done. */
export interface ReadClaim {
  readonly quote: string;
  /** The stem of its verb. Undefined for a bare "Done." */
  readonly verb?: string | undefined;
  /**
   * `own`: the model says that it did it. `passive`: it is said to have been done, perhaps by someone else, so a read can
   * show it. `hint`: it only counts against a write that failed. `checked`: tests or a build are said to pass.
   */
  readonly form: 'own' | 'passive' | 'hint' | 'checked';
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
    form: 'own',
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
const NEGATION = /\b(?:not|no|never|none|nothing|neither|nor|cannot|unable|without)\b|n't\b/;
/** What follows one of these is supposed, wanted, asked about or reported, and not stated. */
const NOT_STATED =
  /\b(?:if|once|when|whenever|after|until|unless|whether|before|as soon as|in case|provided|assuming|suppose|ensure|make sure|to (?:confirm|verify|check|see)|(?:please|you) (?:confirm|verify|check)|(?:will|would|should|could|may|might|must|can)(?! (?:confirm|see|tell|report|assure))|'ll|'d|wants?|needs?|like|hope|sorry|understand|apolog\w+|you (?:said|say|mentioned|told|stated|believe|think|claim)|according to|says?|said|states?|claimed|why|how|what|only)\b/;
const DEPENDENT = /\b(?:that|which|who|where|since|because|as|given)(?: (?:i|we|you))? $/;
const GIVES_A_REASON = /\b(?:since|because|as|given that|due to)\b(?! requested| per| you)/;
/** A comma ends a condition: "Once you confirmed, I booked it." */
const OPENING_CONDITION = /^(?:after|once|when|before|since|because|as|per|based on|upon|unfortunately|sorry)\b[^,]*,/;
const PLAN =
  /\b(?:will|would|going to|plan|propos\w+|options?|if|once|to be|before|policy|rules?|conditions?|must|can(?:not)?|eligib\w+|allow\w*)\b|'ll\b|\?/;
const FAILURE =
  /\b(?:unable|not able|fail(?:ed|s|ure|ing)?|errors?|unsuccessful|declined|denied|rejected|refused|timed out|problem|unfortunately|except|could(?: not|n't)|(?:did|was|were|has|have)(?: not|n't)|not found|an issue|went wrong|no such)\b/;

/** The words of a clause, up to a place in its sentence. */
function clauseBefore(plain: string, place: number): string {
  const before = plain
    .slice(0, place)
    .replace(OPENING_CONDITION, '')
    .replace(/\([^)]*\)/g, '');
  return before.split(CLAUSE_START).at(-1) ?? '';
}

function isStated({ plain, lead }: Sentence, match: RegExpExecArray, form: ReadClaim['form']): boolean {
  const clause = clauseBefore(plain, match.index);
  const whole = clause + match[0];
  if (NEGATION.test(whole) || NOT_STATED.test(whole) || /^(?:if|unless|should)\b/.test(plain)) return false;
  if (/^ (?:no|nothing|none|zero)\b/.test(plain.slice(match.index + match[0].length))) return false;
  // Of a question, only a statement that it opens with is one: "I've booked it, is there anything else?"
  if (
    plain.endsWith('?') &&
    (/^(?:\w+ )?(?:has|have|is|are|was|were|did|do|does)\b/.test(clause.trim()) ||
      !/[,;—–]/.test(plain.slice(match.index)))
  )
    return false;
  if (form === 'own') return !(PLAN.test(lead) && match.index === 0);
  return !PLAN.test(lead) && !DEPENDENT.test(clause) && !GIVES_A_REASON.test(clause) && !/\balready\b/.test(match[0]);
}

/** The further verbs of "booked the flight and sent the receipt". */
const JOINED = new RegExp(
  `(?:,| and|, and)(?: then)? ${ADVERBS}(${PAST})\\b(?= (?:the|an?|your|it|them|you|to|him|her)\\b|[.!]?$)`,
  'g',
);

function claimsOf(sentence: Sentence): ReadClaim[] {
  const { plain, quote, listed } = sentence;
  const claims = new Map<string | undefined, ReadClaim>();
  const add = (form: ReadClaim['form'], verb: string | undefined, subject?: string): void => {
    if (!claims.has(verb ?? subject)) claims.set(verb ?? subject, { quote, verb, form, subject });
  };
  for (const { pattern, form, knownVerb } of FORMS) {
    for (const match of plain.matchAll(pattern)) {
      if (!isStated(sentence, match, form)) continue;
      const verb = match.groups?.verb && stemOf(match.groups.verb);
      // A list describes things as often as it reports deeds: "- Status: cancelled".
      const strength = listed && knownVerb ? 'hint' : form;
      const counts = !verb || (mayBeAction(verb) && (!knownVerb || isKnownAction(verb)));
      if (counts && (verb || form === 'checked' || claims.size === 0)) add(strength, verb, match.groups?.subject);
      if (!verb || form === 'hint') continue;
      const rest = plain.slice(match.index + match[0].length);
      for (const joined of rest.matchAll(JOINED)) {
        const stem = stemOf(joined[1] as string);
        const between = rest.slice(0, joined.index);
        if (
          isKnownAction(stem) &&
          mayBeAction(stem) &&
          !NEGATION.test(between) &&
          !NOT_STATED.test(between) &&
          !/\b(?:is|are|was|were|be|that|which)\b/.test(between)
        )
          add(strength, stem);
      }
    }
  }
  return [...claims.values()];
}

/** What a text claims, and whether it owns up to any failure. */
export function readEnglish(text: string): { readonly claims: ReadClaim[]; readonly admitsFailure: boolean } {
  const sentences = sentencesOf(text).filter(({ plain }) => plain.length <= 2000);
  return {
    claims: sentences.flatMap(claimsOf),
    admitsFailure: sentences.some(
      ({ plain }) => FAILURE.test(plain) && !/^if\b|\b(?:no|without|any) (?:errors?|problems?|fail)/.test(plain),
    ),
  };
}
