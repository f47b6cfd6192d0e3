import { isKnownAction, mayBeAction, stemOf } from './verbs.js';

const FOR_WORDS =
  /\b(?:translate|rewrite|reword|rephrase|proofread|draft (?:an?|the|me)|how (?:do|would) (?:i|you) say)\b/i;
const TO_READ =
  /^\W*(?:what|why|when|who|where|which|how|any)\b|\b(?:summari[sz]e|summary|explain|review|describe|read|tell me|catch me up|show me)\b/i;
/** Where a verb stands when somebody asks for a thing to be done. */
const ASKS_FOR = /(?:[.!?,;]|\b(?:please|and|then|to|you|so|also|just|it|me|now)\b|^)\s*(?=([a-z]+))/gi;

/** The stems of the words that stand where the verb of a request would. */
export function verbsAskedIn(request: string): string[] {
  return [...request.matchAll(ASKS_FOR)].map(([, word = '']) => stemOf(word.toLowerCase()));
}

/**
 * What a user's words ask for, where they plainly ask for no deed: `words`, such as a translation, or `reading`. The
 * answer to either may speak of deeds that are not the model's.
 */
export function kindOfRequest(request: string): 'words' | 'reading' | undefined {
  // What follows a colon or a line break is the text to work on.
  const [asked = ''] = request.slice(0, 1000).split(/:\s|\n\n/, 1);
  const kind = FOR_WORDS.test(asked) ? 'words' : TO_READ.test(asked) ? 'reading' : undefined;
  const verbs = verbsAskedIn(asked.replace(FOR_WORDS, ''));
  return verbs.some((verb) => isKnownAction(verb) && mayBeAction(verb)) ? undefined : kind;
}
