// Bytes are on record as base64 too: in what the model was told, in a message's file, in a data URL.

import { REDACTED } from './json-in-text.js';

const DIGIT = String.raw`[\w+/-]`;

/** Base64 or base64url, on one line or wrapped as in a mail or a PEM file. */
// V8 runs out of stack on megabytes with `{6,}`, but not with `*`.
const RUN = new RegExp(String.raw`(?:(?:${DIGIT}{60,76}\r?\n){1,10000}${DIGIT}*|${DIGIT}{6}${DIGIT}*)={0,2}`, 'g');
/** The list in what `JSON.stringify` makes of a Buffer. */
const LIST = /("Buffer",\s*"data":\s*)\[([\d,\s]*)\]/g;
const WORD = /^[A-Z]?[a-z_-]{0,23}$/;
const MIN_RUN = 8;
/** From this length on, a text that is all valid base64 is taken for a file, and is decoded only once. */
const MIN_FILE = 4096;

const READABLE = String.raw`\t\n\r -~\xa0-\ufffc`;
// A megabyte of noise has hundreds of readable stretches of 8 characters, and a pattern would soon match one.
const STRETCH = new RegExp(`[${READABLE}]{12}[${READABLE}]*`, 'g');
const UNREADABLE = new RegExp(`[^${READABLE}]`);
/** Without its zero bytes, Latin text in UTF-16 or UTF-32 reads as it does in UTF-8. */
const WIDE_TEXT = /\0(?:\0{0,2}[ -~]\0){3,1000}\0{0,2}/g;

/** What is done to find out whether bytes hold a secret. */
export interface ByteTests {
  /** Tests raw bytes, which may be binary data. */
  inBytes(bytes: Buffer): boolean;
  /** Tests only the readable text in the bytes, since a pattern or function would match any long enough binary data. */
  inText(text: string): boolean;
}

/** Returns the bytes as text if they are all readable. Otherwise returns the readable stretches, one to a line. */
function textIn(bytes: Buffer): string {
  const text = bytes.toString().replace(WIDE_TEXT, (wide) => wide.replaceAll('\0', ''));
  if (!UNREADABLE.test(text)) return text;
  const stretches = text.match(STRETCH);
  // The extra first line stops binary data that starts with a bracket from looking like cut-off JSON.
  return stretches ? ['|', ...stretches].join('\n') : '';
}

/** Whether bytes hold a secret. */
export function holdSecret(bytes: Buffer, tests: ByteTests): boolean {
  if (tests.inBytes(bytes)) return true;
  const text = textIn(bytes);
  return text !== '' && tests.inText(text);
}

/** Replaces each run of base64 whose bytes hold a secret. All of the run goes, since a part of it would not decode. */
function withoutBase64(text: string, tests: ByteTests): string {
  return text.replace(RUN, (run) => {
    if (run.length < MIN_RUN || WORD.test(run)) return run;
    if (holdSecret(Buffer.from(run, 'base64'), tests)) return REDACTED;
    if (run.length === text.length && run.length >= MIN_FILE && run.length % 4 === 0) return run;
    // Text just before the base64, such as a URL's path, can use the same characters. So try the other alignments too.
    const shifted = (skip: number): boolean => tests.inBytes(Buffer.from(run.slice(skip), 'base64'));
    return [1, 2, 3].some(shifted) ? REDACTED : run;
  });
}

/** The text without any bytes that hold a secret, whether they are written as base64 or as a Buffer's JSON. */
export function withoutSecretBytes(text: string, tests: ByteTests): string {
  return withoutBase64(text, tests).replace(LIST, (whole, key: string, list: string) =>
    holdSecret(Buffer.from(list.split(',').map(Number)), tests) ? `${key}"${REDACTED}"` : whole,
  );
}
