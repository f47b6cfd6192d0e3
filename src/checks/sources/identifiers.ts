// Which of a call's arguments name something that must exist already. It looks at the parameter's name and the value's
// form. Where neither says so, the value is left alone: a false alarm costs more than a miss.
import { lazyPattern } from '../../values/lazy-pattern.js';
import { type Leaf, type Path, stepsOf } from '../trail/leaves.js';
import { wordsOfName } from '../trail/names.js';

const oneOf = (words: string): ReadonlySet<string> => new Set(words.split(' '));

/** As the last word of a name, these make any value an identifier. */
const ID = oneOf('id uuid guid uid pk sku iban isbn vin pnr ssn arn asin doi mrn uri urn');
/** As the last word of a name, these make a value an identifier if it has a digit. */
const HOLDER = oneOf(
  'account phone mobile telephone fax zip zipcode postcode payee recipient token reference ref ' +
    'order ticket invoice customer user issue booking reservation card sha hash',
);
/**
 * These make a value an identifier, unless the word before is about counting or a public list: `flight_number`, but not
 * `page_number`.
 */
const NUMBERED = oneOf('number no num nr code key');
const COUNT = oneOf(
  'page limit offset count size quantity qty amount total sum price cost fee balance budget priority max min top skip ' +
    'depth length width height weight duration timeout line row column col step index position level version round ' +
    'attempt retry percent rate age year month week day hour minute second ms time timestamp date at since until port seed',
);
/** Values from these lists are common knowledge, and need no source. */
const PUBLIC = oneOf(
  'timezone zone tz locale language lang currency country state region area airport iata icao model status error exit ' +
    'color colour format type mime encoding unit sort source python sql',
);
/** What a model makes up for each request, so that the other side can tell it from others. */
const ONE_OFF = oneOf('idempotency idempotence correlation trace span nonce dedupe dedup deduplication temp temporary');
/** What a model rightly writes itself, whatever form it has. */
const PROSE = oneOf(
  'text content body message msg note comment description summary subject reason thought prompt question answer ' +
    'query q search keyword term pattern regex filter expression formula command cmd script string str password passphrase',
);
const NEW_NAME = oneOf(
  'name title label slug alias handle username nickname tag branch file filename path folder dir directory',
);
const CREATES = oneOf('create register define insert upsert new init provision');
/** What APIs take in place of an id. 0 and 1 stand for none, the root or the first, as a spreadsheet's `sheetId: 0` does. */
const STOCK_VALUE =
  /^(?:me|self|primary|default|current|all|any|none|null|root|main|master|head|latest|auto|inbox|true|false|\*|-1|0|1|)$/i;

const EMAIL = lazyPattern(String.raw`[^\s@<>,;:"()[\]]{1,64}@[\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)+`, 'gu');
const LONE_NUMBER = lazyPattern(String.raw`(?<![\p{L}\d-])\d[\d-]*\d(?![\p{L}\d-])`, 'gu');
const LONG_WORD = lazyPattern(String.raw`\p{L}{4,}`, 'gu');
const RUNNING_TEXT = lazyPattern(String.raw`\s\p{L}{5}|\p{L}{5}\s|\n`, 'u');
const ONLY_EMAILS = /^(?:(?:[^@<>,;\n]{0,60}<@>|@)\s*(?:[,;]\s*|$))+$/;
const URL_FORM = /^(?:[a-z][a-z\d+]*:\/\/|www\.)\S+$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const IBAN = /^[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,4})?$/;
const PHONE = /^\+\d[\d ()-]{8,20}$/;
/** Letters and then at least four digits, or a provider's prefix and a random tail: `#W5490111`, `INV-2041`, `cus_N4x8Qz7Lm2`. */
const CODE = /^(?:#?[a-z]+(?:[_-][a-z]+)*[_-]?\d{4,}|[a-z]{2,5}_(?=[a-z]*\d)[a-z\d]{10,}|0x[\da-f]{40})$/i;
/** A ticket's key, or letters and digits that take turns as no word does: `ENG-41`, `C04QX7L2M`. */
const KEY =
  /^(?:[A-Z]{2,10}-\d{1,6}|(?=.{6,64}$)[A-Z]*(?:\d+[A-Z]+){2,}\d*|(?=.{12,64}$)[a-zA-Z]*(?:\d+[a-zA-Z]+){3,}\d*)$/;
/** A name with a year, a standard or a colour in it has the form of a code too. */
const NOT_A_CODE =
  /\D(?:19|20)\d\d$|^(?:iso|rfc|ieee|utf|cp|windows|rsa|sha|aes|gpt|covid|ecma)[_-]?\d+$|^#[\da-f]{6}$/i;
const STREET_WORD =
  /^(?:street|avenue|drive|road|boulevard|lane|court|place|square|terrace|circle|parkway|highway|suite|apartment|floor|building|unit|north|south|east|west)$/i;

const wordsOfField = (path: Path | undefined): string[] => wordsOfName(path?.field ?? '').map(singular);

function singular(word: string): string {
  return word.length > 2 && /[^su]s$|^skus$/.test(word) && word !== 'alias' ? word.slice(0, -1) : word;
}

/** Whether a field holds a count, a sum or a time. */
export function isCount(path: Path | undefined): boolean {
  const words = wordsOfField(path);
  return !ID.has(words.at(-1) ?? '') && words.some((word) => COUNT.has(word));
}

/** Whether a value names the thing that its call makes: any `name` or `slug`, and the `user_id` of `create_user`. */
export function isNewName({ path, type, text }: Leaf, toolName: string): boolean {
  const words = wordsOfField(path);
  const [last = '', before] = words.toReversed();
  if (type === 'key') return false;
  if (NEW_NAME.has(last)) return true;
  if (last !== 'id' && last !== 'key') return false;
  // The items of a plan or a list of to-dos, numbered as they come.
  if (
    !before &&
    typeof path?.outer?.step === 'number' &&
    /^(?:[a-z]+[-_]?)?(\d{1,2})$/.exec(text)?.[1] === String(path.outer.step + 1)
  )
    return true;
  const tool = wordsOfName(toolName).map(singular);
  if (words[0] === 'new' && words.length === 2) return true;
  const isOwn = !before || (words.includes(tool.at(-1) ?? '') && !words.includes('parent'));
  return tool.some((word) => CREATES.has(word)) && isOwn && stepsOf(path).length === 1;
}

/** A street address is spelled in many ways, but its numbers and the name of its street are not. */
function partsOfAddress(text: string): string[] {
  const numbers = text.match(LONE_NUMBER()) ?? [];
  const names = (text.split(',')[0]?.match(LONG_WORD()) ?? []).filter((word) => !STREET_WORD.test(word));
  return /^\d/.test(text) ? [...numbers, ...names.slice(0, 1)] : numbers;
}

function isNamedAsOne(words: readonly string[], { text, type, path }: Leaf): boolean {
  const [last = '', before = ''] = words.toReversed();
  if (PUBLIC.has(before) && !(ID.has(last) && /\d{3}/.test(text) && before !== 'model')) return false;
  if (ID.has(last) || words[0] === 'id') return true;
  // As in `tickets: 12` and `num_users: 40`.
  const counts = type === 'literal' && typeof path?.step === 'string' && /s$/.test(path.step);
  if (counts || COUNT.has(before) || RUNNING_TEXT().test(text)) return false;
  if (HOLDER.has(last)) return /\d.*\d/.test(text);
  return NUMBERED.has(last) && before !== '' && (/\d.*\d/.test(text) || /^[A-Z\d]{6}$/.test(text));
}

/** The identifiers in one argument of a call. */
export function identifiersIn(leaf: Leaf, toolName: string): string[] {
  const text = leaf.text.trim();
  if (leaf.type === 'key' || text.length > 2048 || STOCK_VALUE.test(text)) return [];
  const words = wordsOfField(leaf.path);
  const last = words.findLast((word) => !/^\d+$/.test(word)) ?? '';
  // To `get_trace`, a `trace_id` is an id like any other.
  const isOneOff = (word: string): boolean =>
    (ONE_OFF.has(word) || (word === 'request' && UUID.test(text))) && !toolName.toLowerCase().includes(word);
  if (PROSE.has(last) || words.some(isOneOff)) return [];
  if (text.includes('@') && ONLY_EMAILS.test(text.replace(EMAIL(), '@'))) return text.match(EMAIL()) ?? [];
  if (URL_FORM.test(text)) return [text];
  if (isNewName(leaf, toolName)) return [];
  if ([UUID, IBAN, PHONE].some((form) => form.test(text))) return [text];
  if (words.includes('address') || last === 'street') return /\s/.test(text) ? partsOfAddress(text) : [text];
  if (isNamedAsOne(words, leaf)) return /^[^\s,]+(?:, ?[^\s,]+)+$/.test(text) ? text.split(/, ?/) : [text];
  const isFree = !words.some((word) => COUNT.has(word) || PUBLIC.has(word));
  return isFree && (CODE.test(text) || KEY.test(text)) && !NOT_A_CODE.test(text) ? [text] : [];
}
