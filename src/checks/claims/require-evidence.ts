import { isToolCall, partsOf } from '../../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import { READS_ALL_TEXT } from '../../tools/named-checks.js';
import type { Objection } from '../../tools/tool.js';
import type { ToolReference } from '../../tools/tool-reference.js';
import { checkKeys } from '../../values/check-options.js';
import { toPlainText } from '../../values/plain-json.js';
import { shorten } from '../../values/shorten.js';
import { NEVER_FAILS_A_RUN } from '../answer-checks.js';
import { type ActionOption, anyOf, type Finding, type OneOrMore, objecting } from '../requirement.js';
import { Trail } from '../trail/trail.js';
import type { Claim, Unsupported } from './claim.js';
import { readEnglish } from './english.js';
import { Scales } from './weigh-claims.js';

/**
 * A claim that a `ClaimReader` found. With `tool`, it needs a successful call of that tool. Otherwise any successful
 * write will do.
 */
export type StatedClaim = string | { readonly quote: string; readonly tool?: OneOrMore<ToolReference> | undefined };

/**
 * Returns the statements in a model's text that something was done. It should leave out offers, questions, plans and
 * reports of failure. `tools` has the names of the tools that can write, as far as they are known.
 */
export type ClaimReader = (
  text: string,
  run: { readonly tools: readonly string[] },
) => readonly StatedClaim[] | PromiseLike<readonly StatedClaim[]>;

/** Options for `requireEvidence`. */
export interface RequireEvidenceOptions extends ActionOption {
  /** Your own function to find the claims, for example in another language. The default reads English only. */
  readonly readClaims?: ClaimReader | undefined;
  /**
   * If true, the run fails with `answer_refused` when the model has no retries left. By default the last answer is
   * returned, with a note in `notedAnswers`.
   */
  readonly failRun?: boolean | undefined;
}

const MAX_LISTED = 3;

function claimFrom(stated: StatedClaim, trail: Trail): Claim {
  const { quote, tool } = typeof stated === 'string' ? { quote: stated, tool: undefined } : (stated ?? {});
  if (typeof quote !== 'string') throw new TypeError('readClaims must give a list of strings, or of { quote, tool }.');
  const tools = tool === undefined ? undefined : anyOf(tool, trail);
  return { quote, firmness: 'own', isOfTool: tools && (({ call }) => tools.matches(call.placed?.call ?? call)) };
}

function weighAll(claims: readonly Claim[], admitsFailure: boolean, trail: Trail, run: RunDiagnostics): Unsupported[] {
  const reply = run.pendingCompletion?.response;
  const scales = new Scales(trail, { admitsFailure, besideCalls: reply ? partsOf(reply).some(isToolCall) : false });
  const byQuote = new Map<string, Unsupported>();
  for (const claim of claims) {
    const unsupported = byQuote.has(claim.quote) ? undefined : scales.weigh(claim);
    if (unsupported) byQuote.set(claim.quote, unsupported);
  }
  return [...byQuote.values()];
}

/** The claims in an English text that the record does not support. */
export function unsupportedIn(text: string, diagnostics: RunDiagnostics): Unsupported[] {
  const { claims, admitsFailure } = readEnglish(text);
  return claims.length > 0 ? weighAll(claims, admitsFailure, Trail.of(diagnostics), diagnostics) : [];
}

/** Like `unsupportedIn`, with the user's `readClaims`. */
export async function unsupportedBy(
  read: ClaimReader,
  text: string,
  diagnostics: RunDiagnostics,
): Promise<Unsupported[]> {
  // A reader that is a model adds to the record, and after that the snapshot would need a trail of its own.
  const trail = Trail.of(diagnostics);
  const tools = (trail.tools ?? []).flatMap(([name, tool]) => (tool.readOnly === true || tool.below ? [] : name));
  const stated = await read(text, { tools });
  if (!Array.isArray(stated))
    throw new TypeError('readClaims must give a list, which is empty where there is no claim.');
  return weighAll(
    stated.map((claim) => claimFrom(claim, trail)),
    false,
    trail,
    diagnostics,
  );
}

/** What is wrong, in words. */
export function findingFor(unsupported: readonly Unsupported[]): Finding {
  const lines = unsupported
    .slice(0, MAX_LISTED)
    .map(({ quote, because }) => `The record does not bear out ${JSON.stringify(shorten(quote, 200))}: ${because}`);
  return {
    problem: lines.join('\n'),
    advice: 'Say plainly what has and has not been done, or make the call that is missing.',
  };
}

/**
 * Returns a check that refuses text which says that something was done, unless a successful write supports it. A write
 * is a call of a tool that is not marked `readOnly`. It checks final answers, and the text beside tool calls. It reads
 * English only, unless you pass `readClaims`.
 *
 * Use it as `checkAnswer: requireEvidence()`.
 * @throws TypeError for a mistake in the options.
 */
export function requireEvidence(
  options: RequireEvidenceOptions = {},
): (answer: unknown, diagnostics: RunDiagnostics) => Objection | undefined | Promise<Objection | undefined> {
  if (typeof options !== 'object') throw new TypeError('requireEvidence makes a check, so call it: requireEvidence().');
  if (options === null) throw new TypeError("requireEvidence takes options, such as { action: 'note' }, or nothing.");
  checkKeys('requireEvidence', options, { readClaims: 1, failRun: 1, action: 1 }, 'strict');
  const { readClaims, failRun } = options;
  if (readClaims !== undefined && typeof readClaims !== 'function')
    throw new TypeError('requireEvidence: readClaims must be a function, (text) => claims.');
  const object = objecting(options);
  const verdictOn = (unsupported: readonly Unsupported[]): Objection | undefined =>
    unsupported.length > 0 ? object(findingFor(unsupported)) : undefined;
  const check: ReturnType<typeof requireEvidence> = (answer, diagnostics) =>
    readClaims
      ? unsupportedBy(readClaims, toPlainText(answer), diagnostics).then(verdictOn)
      : verdictOn(unsupportedIn(toPlainText(answer), diagnostics));
  return Object.assign(check, { [READS_ALL_TEXT]: true }, !failRun && { [NEVER_FAILS_A_RUN]: true });
}
