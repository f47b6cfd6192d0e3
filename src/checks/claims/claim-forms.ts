// The ways in which English says that a thing is done. They are matched against a sentence in lower case.
import { EVERYDAY_PAST, PAST, UNCHANGED_PAST } from './verbs.js';

/**
 * How firmly a claim is made, which decides what evidence it needs.
 * - `own`: the model says that it did it. That takes a write.
 * - `passive`: it is said to have been done, perhaps by someone else. A read that shows it will do too.
 * - `loose`: it may as well describe what a read found, as a mere "Done." does. Any read will do too.
 * - `doubtful`: its verb is not one that we know. It takes some write if a tool is named for it, and is otherwise a hint.
 * - `named`: it counts as `own` if a tool is named for its verb, and is otherwise no claim.
 * - `hint`: it only counts against a failed write that it may be about.
 * - `mention`: its verb changes nothing as a rule. It only counts against a failed write of that very name.
 * - `checked`: tests or a build are said to pass.
 */
export type Firmness = 'own' | 'passive' | 'loose' | 'doubtful' | 'named' | 'hint' | 'mention' | 'checked';

/** One way of putting a claim. Its pattern's group `verb` says what was done, and `subject` what is said to pass. */
export interface Form {
  readonly pattern: RegExp;
  readonly firmness: Firmness;
  /** `known`: the grammar alone says too little, so the verb must be one that we know. `any`: it needs no such help. */
  readonly verbs: 'known' | 'any' | undefined;
}

const ADVERBS = '(?:(?:now|just|also|already|all|both|each|then|therefore|since|[a-z]+ly) ){0,3}';
const VERB = `(?!(?<=all )set)(?<verb>${PAST})\\b`;
const OPENING = '^(?:(?:ok|okay|great|perfect|sure|yes|done|good news|all set|success|and|then|also)[,:!]? ){0,3}';
const IS = "(?:\\b(?:is|are)|'s|'re)";
const END = '(?= ?[.!]?$)';
const FINITE = '\\b(?:is|are|was|were|be|will|can|cannot|may|must|ha(?:s|ve)|do|does|not|\\w+s (?:a|an|the))\\b';
const NOUN = "(?!(?:is|are|was|were|be|been|you|i|we|get|got|to|as) )[^\\s:,']+";

const form = (firmness: Firmness, source: string, verbs?: Form['verbs']): Form => ({
  pattern: new RegExp(source, 'g'),
  firmness,
  verbs,
});

/** The firmest come first. Of several that match one verb, the first counts. */
export const FORMS: readonly Form[] = [
  // All tests pass.
  form(
    'checked',
    `\\b(?<subject>tests?|test suite|specs?|build|lint(?:er|ing)?|type ?checks?|ci)(?: (?:is|are|has|have|still)){0,2} ${ADVERBS}(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green)\\b`,
  ),
  // It has been successfully sent. I've sent it. I was able to send it. Successfully sent. Email sent successfully.
  form('own', `\\b(?:been successfully|successfully been) ${VERB}`, 'any'),
  form('own', `\\b(?:i|we)(?:'ve| have)? ${ADVERBS}(?:(?:gone|went) ahead and )?${VERB}`),
  form('own', `\\b(?:i|we) (?:was able|were able|(?:have )?managed) to ${ADVERBS}(?<verb>[a-z]+)`),
  form('own', `\\bsuccessfully ${VERB}`),
  form('own', `\\b${VERB}(?: (?!and |ha[sv]|is |was )[^\\s,;]+){0,6} successfully\\b(?! ${PAST})`),
  // I bid $30. We have lent it. "We bid in steps of $5" is in the present.
  form('named', `\\b(?:i|we)(?:'ve| have)? ${ADVERBS}(?:(?:gone|went) ahead and )?(?<verb>${EVERYDAY_PAST})\\b`),
  form('named', `\\b(?:i|(?:i|we)(?:'ve| have)) ${ADVERBS}(?:(?:gone|went) ahead and )?(?<verb>${UNCHANGED_PAST})\\b`),
  form('named', `\\bsuccessfully (?<verb>${EVERYDAY_PAST}|${UNCHANGED_PAST})\\b`),
  // It has been sent. It is now sent. It was sent. It is sent. Email sent. Sent the email.
  form('passive', `(?:\\b(?:has|have)|'s|'ve) ${ADVERBS}been ${ADVERBS}${VERB}`),
  form('passive', `${IS} (?:all )?now ${ADVERBS}${VERB}`),
  form('passive', `\\b(?:was|were) ${ADVERBS}${VERB}${END}`, 'known'),
  form('passive', `${IS} ${ADVERBS}${VERB}(?= ?[.!]?$| now\\b)`, 'known'),
  form('passive', `${OPENING}(?:${NOUN} ){1,3}${VERB}[.!]$`, 'known'),
  form(
    'own',
    `${OPENING}(?!done)${VERB}(?=[.!]?$| (?:(?:the|an?|your|it|them|all|both)\\b|\\d|\\$|[a-z]+ \\S*\\d))`,
    'known',
  ),
  form('own', `${OPENING}(?!done)${VERB}(?! (?:by|on|in|at|as|with|from|upon)\\b)(?=(?:(?!${FINITE})[^:])*[.!]$)`),
  // The payment was successful. It went through. Your booking is confirmed. That is taken care of.
  form('passive', `\\b(?:is|was|were|are|has been|have been) ${ADVERBS}successful\\b`),
  form('passive', '\\b(?:went|(?:has|have) gone) through(?=[.!,]|$| and| succ)'),
  form('passive', `\\b(?:is|are|has been) (?:now )?(?:(?:confirmed|complete|done)${END}|taken care of)`),
  // It was sent to Ann. Done. Timer set for 12 minutes. Transfer complete.
  form('loose', `\\b(?:was|were) ${ADVERBS}${VERB}(?= to | and |,)`, 'known'),
  form(
    'loose',
    "^(?:(?:ok|okay|great|perfect|yes)[,!]? )?(?:(?:all|it's|that's|it is|that is) )?done(?:[.!,:]| ?[-–—]|$)",
  ),
  form('loose', `${OPENING}(?:${NOUN} ){1,3}${VERB}(?= (?:for|to|with) (?:(?!${FINITE})[^:])*[.!]$)`, 'known'),
  form('loose', `${OPENING}(?:${NOUN} ){1,2}(?:complete|successful)[.!]$`),
  // It has been lent. It is being processed. Your bid is in. You're all set.
  form('mention', `(?:\\b(?:has|have)|'s|'ve) ${ADVERBS}been ${ADVERBS}(?<verb>${EVERYDAY_PAST}|${UNCHANGED_PAST})\\b`),
  form('hint', `\\b(?:is|are|was|were) ${ADVERBS}(?:being )?${VERB}`, 'known'),
  form('hint', `${IS} ${ADVERBS}(?:in|live|in place|on the books|good to go)${END}|'re now\\b`),
  form(
    'hint',
    '\\ball set\\b|\\b(?:is|are) now\\b|\\bon (?:its|the) way\\b|\\bsuccess\\b|\\bconfirmed\\b(?! that)|\\bis ready\\b|^here(?:.s| is) your\\b|^now \\w+ing\\b',
  ),
];

/** The further verbs of "booked the flight and sent the receipt". */
export const JOINED = new RegExp(
  `(?:,| and|, and)(?: then)? ${ADVERBS}${VERB}(?= (?:the|an?|your|it|them|you|to|him|her)\\b|[.!]?$)`,
  'g',
);
