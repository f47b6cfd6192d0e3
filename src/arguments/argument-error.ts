import { shorten } from '../values/shorten.js';

/**
 * What is wrong with an argument.
 * - `missing`: a required value is absent or null.
 * - `type`: the value has the wrong type, is not in its enum, or could mean two things.
 * - `range`: the value is outside its type's range, or breaks a declared limit or refinement.
 * - `unknown_key`: the key is not declared.
 * - `syntax`: the text is malformed or cut off.
 * - `precision`: digits would be lost, or may have been.
 * - `limit`: the input exceeds the tool's `limits`.
 */
export type ArgumentIssueCode = 'missing' | 'type' | 'range' | 'unknown_key' | 'syntax' | 'precision' | 'limit';

/** One problem with the arguments. Its texts are shortened, however large the input. */
export interface ArgumentIssue {
  /** Where the problem is, such as `lines[0].qty`. Empty for the arguments as a whole. */
  readonly path: string;
  /** The kind of problem. Switch on this, and don't parse `message`. */
  readonly code: ArgumentIssueCode;
  /** What was expected, in words, such as `an integer`. */
  readonly expected: string;
  /** The start of the JSON that was sent, or `nothing`. */
  readonly received: string;
  /** The problem as a sentence for the model, with the fix if there is one. */
  readonly message: string;
}

const BRAND = Symbol.for('onrecord.ArgumentError');
const MESSAGE_BUDGET = 1000;

/** Thrown when arguments can't be decoded. `message` is written for the model, and stays under 1,100 characters. */
export class ArgumentError extends Error {
  override readonly name = 'ArgumentError';
  /** The problems as data, up to 1,000 of them. */
  readonly issues: readonly ArgumentIssue[];

  constructor(issues: readonly ArgumentIssue[], options?: ErrorOptions) {
    super(summarize(issues), options);
    this.issues = issues;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Also recognises an error made by another copy of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a subclass inherits this method, and must keep the usual test.
    if (this !== ArgumentError) return Function.prototype[Symbol.hasInstance].call(this, value);
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}

/** Builds an issue and its message. `advice` must be a whole sentence. */
export function createIssue(facts: Omit<ArgumentIssue, 'message'>, advice?: string): ArgumentIssue {
  const { path, code } = facts;
  const expected = shorten(facts.expected, 240);
  const received = shorten(facts.received, 120);
  const place = path.length > 120 ? `${shorten(path, 60)}${path.slice(-60).replace(/^[\udc00-\udfff]/, '')}` : path;
  const lead = path === '' ? 'Expected' : `${place}: expected`;
  const message = `${lead} ${expected}, received ${received}.${advice ? ` ${shorten(advice, 240)}` : ''}`;
  return { path, code, expected, received, message };
}

function summarize(issues: readonly ArgumentIssue[]): string {
  const lines: string[] = [];
  let length = 0;
  for (const { message } of issues) {
    length += message.length + 1;
    if (lines.length > 0 && length > MESSAGE_BUDGET) break;
    lines.push(message);
  }
  if (lines.length < issues.length) lines.push(`…and ${issues.length - lines.length} more.`);
  return lines.join('\n');
}
