// Turns each check's objections into findings, and into the notes that it would have left in a live run.
import { checksBesideCalls, type TextCheck } from '../checks/answer-checks.js';
import { findingFor, unsupportedBy, unsupportedIn } from '../checks/claims/require-evidence.js';
import type { SourceRule, Unsourced } from '../checks/sources/require-source.js';
import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { CallContext } from '../tools/call/call-context.js';
import { readVerdict } from '../tools/call/run-checks.js';
import type { ToolSpec } from '../tools/spec.js';
import type { Verdict } from '../tools/tool.js';
import { shorten } from '../values/shorten.js';
import type { AuditRules } from './rules.js';

/** One problem that an audit found in a call, or in a model's text. */
export interface Finding {
  /**
   * `invented_value`: an identifier in a call has no source. `unsupported_claim`: text says that something was done, and
   * no call supports it. `check`: one of your own checks objected. Later releases may add kinds.
   */
  readonly kind: 'invented_value' | 'unsupported_claim' | 'check';
  /** What is wrong, in a sentence or two. */
  readonly message: string;
  /** The evidence, as the model wrote it: the value, the sentence, or for `check` the arguments or the text. */
  readonly quote: string;
  /** The id of the call. For a claim, it is the call that contradicts the claim, if there is one. */
  readonly toolCallId?: string;
  /** The name of that call's tool. */
  readonly toolName?: string;
  /** For `invented_value`: its place in the arguments, such as `flights[0].number`. */
  readonly argument?: string;
  /** For `check`: the name of the check's function, which is empty if it has none. */
  readonly checkName?: string;
  /** The model that made the call or wrote the text, or null if the log does not name it. */
  readonly model: string | null;
  /** The run that the finding is in. A transcript counts as one run, with an id made from its content. */
  readonly runId: string;
  /** The `sequence` of the call or the completion in the run's record. */
  readonly sequence: number;
  /** For a transcript: the index of the message that holds the call or the text. */
  readonly messageIndex?: number;
  /** True if a check refused this call or withdrew this text during the run. Only onrecord's own records show that. */
  readonly caught?: true;
}

/** What one check objects to: its note for the record, and a finding for each value or claim. */
export interface Objected {
  readonly note: string;
  readonly found: readonly Omit<Finding, 'model' | 'runId' | 'sequence' | 'messageIndex'>[];
}

const MAX_QUOTE = 500;

function ownObjection(checkName: string, returned: unknown, evidence: string, call?: ToolCallDiagnostics): Objected[] {
  const verdict = readVerdict(returned as Verdict<unknown>);
  if (!verdict) return [];
  const message: string = 'correct' in verdict ? verdict.reason : Object.values(verdict)[0];
  const about = call && { toolCallId: call.id, toolName: call.toolName };
  return [
    { note: message, found: [{ kind: 'check', checkName, message, quote: shorten(evidence, MAX_QUOTE), ...about }] },
  ];
}

/** The objection to the values of a call that have no source. */
export function inventedValues(
  unsourced: readonly Unsourced[],
  { id: toolCallId, toolName }: ToolCallDiagnostics,
  rule: SourceRule,
  diagnostics: RunDiagnostics,
): Objected[] {
  if (unsourced.length === 0) return [];
  const found = unsourced.map((each) => {
    const { problem: message } = rule.findingFor([each], diagnostics);
    return {
      kind: 'invented_value',
      message,
      quote: each.value,
      toolCallId,
      toolName,
      argument: each.argument,
    } as const;
  });
  return [{ note: rule.findingFor(unsourced, diagnostics).problem, found }];
}

/** What the user's own checks say of a call. As in a run, those for every tool see the arguments as corrected. */
export async function objectionsToCall(
  recorded: ToolCallDiagnostics,
  spec: ToolSpec,
  diagnostics: RunDiagnostics,
  call: CallContext,
): Promise<Objected[]> {
  const { arguments: asRun = {}, originalArguments: asSent = asRun, rawArguments } = recorded;
  const objections: Objected[] = [];
  for (const [index, check] of spec.checks.entries()) {
    call.turnTo(index);
    const returned = await check(call.checkIsShared ? asRun : asSent, diagnostics, call);
    objections.push(...ownObjection(check.name, returned, rawArguments, recorded));
  }
  return objections;
}

async function unsupportedClaims(
  text: string,
  diagnostics: RunDiagnostics,
  { evidence }: AuditRules,
): Promise<Objected[]> {
  if (!evidence) return [];
  const { readClaims } = evidence;
  const claims = readClaims ? await unsupportedBy(readClaims, text, diagnostics) : unsupportedIn(text, diagnostics);
  if (claims.length === 0) return [];
  const found = claims.map((claim) => {
    const call = claim.deed?.call;
    const about = call && { toolCallId: call.toolCallId, toolName: call.toolName };
    return { kind: 'unsupported_claim', message: findingFor([claim]).problem, quote: claim.quote, ...about } as const;
  });
  return [{ note: findingFor(claims).problem, found }];
}

/** What all the checks say of a model's text. */
export async function objectionsToText(
  { text, besideCalls }: { readonly text: string; readonly besideCalls: boolean },
  diagnostics: RunDiagnostics,
  rules: AuditRules,
  context: unknown,
): Promise<Objected[]> {
  const objections = await unsupportedClaims(text, diagnostics, rules);
  for (const check of besideCalls ? checksBesideCalls<TextCheck>(rules.answerChecks) : rules.answerChecks)
    objections.push(...ownObjection(check.name, await check(text, diagnostics, { context }), text));
  return objections;
}
