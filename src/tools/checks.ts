import { shorten } from '../arguments/argument-error.js';
import { toPlainText } from '../diagnostics/plain-json.js';
import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record.js';
import { CallContext } from './call-context.js';
import { type CallTo, callsByRun } from './calls-to.js';
import { mentions } from './mentions.js';
import { namesOf, type ToolReference } from './names.js';
import { requireCount, requireKnownOptions } from './options.js';
import { sameCalls } from './same-call.js';
import type { Refusal, ToolContext } from './tool.js';

// Ready-made checks. Each looks at the whole conversation: earlier runs, the runs above, and all their sub-agents.
const EVERYWHERE = { subRuns: true, parentRuns: true } as const;

type OneOrMore<T> = T | readonly T[];

/** A check that only ever refuses, and so serves for a tool and for `checkAnswer` alike. */
type Requirement<Claim> = (claim: Claim, diagnostics: RunDiagnostics, call?: object) => Refusal | undefined;

function allNamesOf(references: OneOrMore<ToolReference>, calls: readonly ToolCallDiagnostics[]): Set<string> {
  return new Set([references].flat().flatMap((reference) => [...namesOf(reference, calls)]));
}

/** A promise is truthy whatever it resolves to, so an async predicate would pass everything. */
function settled<T>(option: string, answer: T): T {
  if (answer instanceof Promise)
    throw new TypeError(`${option} must not be async. Write a check of your own for that.`);
  return answer;
}

/** What `requireSuccess` asks for. */
export interface RequireSuccessOptions<Claim, Call> {
  /** Which claims need the proof. By default, all. */
  readonly when?: (claim: Claim) => boolean;
  /** Which calls count, such as those for the same file. By default, all. */
  readonly where?: (call: Call & { readonly arguments: object }, claim: Claim) => boolean;
  /** Tools that make the proof stale: the call must have started after every call of these that ran had ended. */
  readonly after?: OneOrMore<ToolReference>;
  /** False asks for proof from this run, and not from an earlier turn of the conversation. Default true. */
  readonly history?: boolean;
}

/** Refuses unless the latest matching call of `tool` succeeded. */
export function requireSuccess<Claim = string, Reference extends ToolReference = ToolReference>(
  tool: Reference,
  options: RequireSuccessOptions<Claim, CallTo<Reference>> = {},
): Requirement<Claim> {
  requireKnownOptions('requireSuccess', options, ['when', 'where', 'after', 'history']);
  const { when, where, after = [], history } = options;
  return (claim, diagnostics) => {
    if (when && !settled('when', when(claim))) return undefined;
    const runs = callsByRun(diagnostics, { ...EVERYWHERE, history });
    const all = runs.flat();
    const names = namesOf(tool, all);
    const [name] = names;
    const matches = (call: ToolCallDiagnostics): boolean =>
      names.has(call.toolName) &&
      (!where || (call.arguments !== undefined && settled('where', where(call as never, claim))));
    const runIndex = runs.findLastIndex((calls) => calls.some(matches));
    const proof = runs[runIndex]?.findLast(matches);
    if (!proof) return { refuse: `No ${where ? 'matching ' : ''}call of ${name} is on record. Call it first.` };
    if (!proof.succeeded) {
      return { refuse: `The latest call of ${name} did not succeed. It said: ${shorten(proof.resultText, 300)}` };
    }
    const staling = allNamesOf(after, all);
    const later = runs
      .slice(runIndex)
      .flatMap((calls, index) => calls.filter((call) => index > 0 || call.endSequence > proof.sequence))
      .find((call) => call !== proof && staling.has(call.toolName) && call.outcome !== 'refused');
    return later && { refuse: `${later.toolName} has run since the latest call of ${name}. Call ${name} again.` };
  };
}

/** Where `requireKnownValue` looks. */
export interface RequireKnownValueOptions {
  /** The tools whose results count. By default, all. */
  readonly from?: OneOrMore<ToolReference>;
  /** The value must be all of a field of this name, at any depth, or an item of it. By default it may be anywhere. */
  readonly field?: string;
}

/**
 * Refuses a value that no earlier successful result holds, so that the model can't invent an id or an amount.
 * @param pick The parameter's name, or a function that gives the value. Of a list, each item must be known.
 */
export function requireKnownValue<Claim>(
  pick: (keyof NoInfer<Claim> & string) | ((claim: Claim) => unknown),
  options: RequireKnownValueOptions = {},
): Requirement<Claim> {
  requireKnownOptions('requireKnownValue', options, ['from', 'field']);
  return (claim, diagnostics, call) => {
    if (
      typeof pick === 'string' &&
      claim[pick] === undefined &&
      call instanceof CallContext &&
      !call.mayHaveParameter(pick)
    ) {
      throw new TypeError(`requireKnownValue('${pick}') guards ${call.toolName}, which has no such parameter.`);
    }
    const all = callsByRun(diagnostics, EVERYWHERE).flat();
    const names = options.from === undefined ? undefined : allNamesOf(options.from, all);
    const results = all
      .filter((call) => call.succeeded && (names?.has(call.toolName) ?? true))
      // The note on a correction can quote the very value that was invented.
      .map((call) => (call.check?.verdict === 'corrected' ? toPlainText(call.result) : call.resultText));
    const values = [typeof pick === 'function' ? pick(claim) : claim[pick]].flat().filter((value) => value != null);
    const invented = values.find((value) => !results.some((result) => mentions(result, value, options.field)));
    if (invented === undefined) return undefined;
    const source = names ? `result of ${[...names].join(' or ')}` : 'tool result';
    return {
      refuse: `${shorten(toPlainText(invented), 120)} is in no earlier ${source}. Look it up, and do not guess.`,
    };
  };
}

/** Refuses a call once the same tool has been asked `max` times for the same arguments, in this run and its sub-agents. */
export function limitRepeats(
  max: number,
): (args: unknown, diagnostics: RunDiagnostics, call: ToolContext) => Refusal | undefined {
  requireCount('max', max, 1);
  return (args, diagnostics, { toolName }) => {
    const calls = callsByRun(diagnostics, { ...EVERYWHERE, history: false }).flat();
    const asSent = calls.map((call) =>
      call.originalArguments ? { ...call, arguments: call.originalArguments } : call,
    );
    const count = Math.max(sameCalls(calls, toolName, args).length, sameCalls(asSent, toolName, args).length);
    if (count < max) return undefined;
    return {
      refuse: `${toolName} has had these arguments ${count} time(s) already. Use that result, or try something else.`,
    };
  };
}
