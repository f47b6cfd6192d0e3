// Recognises errors that a shorter request would fix. A false positive drops part of the conversation for nothing, and
// a false negative ends the run.
import { fieldsOf, tryJson } from './wire.js';

/** An error's messages and codes, from wherever a package, gateway or proxy has put them. */
interface Said {
  readonly texts: string[];
  readonly codes: string[];
}

/** The only fields to search. Others can quote the request or the reply, which must not match. */
const NESTED = ['message', 'error', 'errors', 'detail', 'metadata', 'raw', 'response', 'data', 'value', 'cause'];
const MAX_DEPTH = 8;
const MAX_TEXT = 2000;

function gather(value: unknown, said: Said, depth: number): void {
  if (depth > MAX_DEPTH) return;
  if (typeof value === 'string') {
    const json = tryJson(value);
    if (typeof json === 'object') gather(json, said, depth + 1);
    else said.texts.push(value.slice(0, MAX_TEXT));
    return;
  }
  const fields = fieldsOf(Array.isArray(value) ? value[0] : value);
  // The messages of these two errors quote the unreadable text, so they are skipped.
  if (fields.name === 'AI_JSONParseError') return;
  const keys = fields.name === 'AI_TypeValidationError' ? ['value'] : NESTED;
  for (const code of [fields.code, fields.type, fields.statusCode]) if (code) said.codes.push(String(code));
  for (const key of keys) if (fields[key]) gather(fields[key], said, depth + 1);
  if (fields.responseBody && (fields.statusCode !== 200 || tryJson(fields.responseBody)))
    gather(fields.responseBody, said, depth + 1);
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const CODES =
  /^(?:413|context_length_exceeded|request_too_large|exceed_context_size_error|model_max_prompt_tokens_exceeded)$/;

const INPUT = String.raw`\b(?:prompt|inputs?|request|messages?|conversation|payload|body)\b`;
const WINDOW = '(?:context[ _](?:length|window|size|limit)|(?:model|prompt|input|sequence) length)';
const EXCEEDS = String.raw`(?:exceed\w*|(?:longer|greater|larger) than|too (?:large|long) for)`;

const WORDS = anyOf(
  new RegExp(String.raw`${INPUT}(?: entity| size| length| \(\d+ tokens\))?(?: is| are)? too (?:long|large)`),
  new RegExp(`${EXCEEDS}[^.\\n]{0,50}${WINDOW}`),
  new RegExp(`${WINDOW}[^.\\n]{0,20} exceed`),
  /(?:input|prompt) (?:token count|tokens)[^.\n]{0,30} (?:exceed|but (?:the )?model)/,
  /too many total text bytes|tokens in request more than/,
  /maximum (?:context|prompt) length is \d/,
  /reduce the length of the messages/,
  /payload size exceeds/,
  /range of input length should be/,
  /exceeded model token limit/,
  /tokens when context (?:the )?overflows/,
  /`inputs` tokens \+ `max_new_tokens` must be/,
  /'(?:messages|input)\[\d+\]\.(?:content|output)[^']*': string too long/,
);

/** A single tool or file exceeds its own limit. A shorter conversation would not help. */
const ONE_THING = anyOf(
  /\b(?:tools|functions)(?:\[\d+\]|\.\d+)/,
  /\b(?:tool|function) (?:name|description)/,
  /\b(?:image|pdf|document|file|audio|video)s?\b[^.\n]{0,30}(?:exceed|too (?:large|big|long))/,
);

/** A rate limit needs a wait, not a shorter request, unless a single request exceeds the whole allowance. */
const RATE_LIMIT = /rate.?limit|per (?:min|day|hour)|quota|throttl/i;
const OVER_ALLOWANCE = /request too large for .* on (?:input )?tokens per/i;

const OUTPUT =
  /(\d+) (?:in the (?:completion|output)|output tokens|`max_new_tokens`)|(?:too large: |\d \+ |output count \()(\d+)/;
const LIMIT = /(?:context length (?:is |of |\()|<= |\d > )(\d+)/;
const OUTPUT_ALONE = /(?<!(?:and|plus|\+) [`']?)\bmax(?:imum|_completion|_output)?[ _]tokens[^.\n]{0,20} exceeds/i;

/** Whether the tokens that are set aside for the reply leave next to no room for any request. */
function outputFillsWindow(text: string): boolean {
  const [, before, after] = OUTPUT.exec(text) ?? [];
  return OUTPUT_ALONE.test(text) || Number(before ?? after) >= 0.9 * Number(LIMIT.exec(text)?.[1]);
}

/**
 * Whether a provider refused a request for its size, so that a shorter request may succeed.
 * @param event The raw stream event that carried the error.
 */
export function isTooLarge(error: unknown, event?: unknown): boolean {
  const said: Said = { texts: [], codes: [] };
  gather(error, said, 0);
  gather(event, said, 0);
  const text = said.texts.join('\n');
  if (ONE_THING.test(text) || outputFillsWindow(text)) return false;
  if (said.codes.includes('429') || RATE_LIMIT.test(text)) return OVER_ALLOWANCE.test(text);
  return said.codes.some((code) => CODES.test(code)) || WORDS.test(text);
}
