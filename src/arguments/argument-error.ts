import { shorten } from '../values/shorten.js';

/** What kind of problem an issue is. */
export type ArgumentIssueCode = 'missing' | 'type' | 'range' | 'unknown_key' | 'syntax' | 'precision' | 'limit';

/** One problem with the arguments. Every text is short, however large the input. */
export interface ArgumentIssue {
  /** Where it is, such as `lines[0].qty`; empty for the arguments as a whole. */
  readonly path: string;
  readonly code: ArgumentIssueCode;
  /** What was due, in words. */
  readonly expected: string;
  /** What came: the start of its JSON, or `nothing`. */
  readonly received: string;
  /** The path, what was expected, what came and, where there is one, the fix. */
  readonly message: string;
}

const BRAND = Symbol.for('onrecord.ArgumentError');
const MESSAGE_BUDGET = 1000;

/** Arguments that were refused. `message` is a short text for the model; `issues` has every problem as data. */
export class ArgumentError extends Error {
  override readonly name = 'ArgumentError';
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

/** Completes an issue with its message. `advice` is a whole sentence. */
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
