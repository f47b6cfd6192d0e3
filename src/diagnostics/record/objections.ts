// The objections that checks raised in a run, as the store, the viewer and OpenTelemetry count and describe them. A
// call or a text has at most one objection of each kind, however many checks raised it.
import { groupBy } from '../../values/group-by.js';
import type {
  ArgumentSource,
  PendingApproval,
  RefusedAnswer,
  RunDiagnostics,
  ToolCallDiagnostics,
  ValueSource,
} from './types.js';
import { findRun, lineOf } from './walk-runs.js';

/** What a check did, by the key of its verdict. */
export type ObjectionKind = 'refuse' | 'ask' | 'note';

/** A refusal, an ask or a note that is on record. */
export interface RecordedObjection {
  readonly kind: ObjectionKind;
  /** Its reasons, one to a line. */
  readonly reason: string;
}

/** An objection to what a model said. */
export interface TextObjection extends RecordedObjection, Pick<RefusedAnswer, 'sequence' | 'besideCalls'> {}

/** The fields of a call that show its objections. A call that has not ended has no `refusal`. */
type CheckedCall = Partial<Pick<ToolCallDiagnostics, 'check' | 'refusal' | 'errorMessage'>>;

const objection = (kind: ObjectionKind, reasons: readonly string[] | undefined): RecordedObjection[] =>
  reasons?.length ? [{ kind, reason: reasons.join('\n') }] : [];

/**
 * Returns the objections to a call. If a check asked for approval and nobody could give it, that counts as a refusal.
 */
export function objectionsToCall({ check, refusal, errorMessage }: CheckedCall): RecordedObjection[] {
  const stop = refusal === 'check' ? objection('refuse', [errorMessage ?? '']) : objection('ask', check?.asks);
  return [...stop, ...objection('note', check?.notes)];
}

/** Returns the ask behind a pending approval, if a check raised it. A sub-agent's callers list the same approval. */
export function objectionsToWaiting({ reason }: Pick<PendingApproval, 'reason'>): RecordedObjection[] {
  return reason === undefined ? [] : [{ kind: 'ask', reason }];
}

/**
 * Returns the objections to a run's answers and its text beside calls. With `sequence`, only those to one completion.
 */
export function objectionsToText(
  run: Pick<RunDiagnostics, 'refusedAnswers' | 'notedAnswers'>,
  sequence?: number,
): TextObjection[] {
  const of = (kind: ObjectionKind, answers: readonly RefusedAnswer[] = []): TextObjection[] => {
    const wanted = answers.filter((answer) => sequence === undefined || answer.sequence === sequence);
    return [...groupBy(wanted, (answer) => answer.sequence)].map(([at, group]) => ({
      kind,
      sequence: at,
      reason: group.map(({ reason }) => reason).join('\n'),
      besideCalls: group[0].besideCalls,
    }));
  };
  return [...of('refuse', run.refusedAnswers), ...of('note', run.notedAnswers)];
}

const TITLES = {
  call: { refuse: 'A check refused this call', ask: 'A check asked for approval', note: 'A check noted' },
  answer: { refuse: 'The answer was refused', note: 'A check noted about the answer' },
  besideCalls: {
    refuse: 'The text beside its calls was withdrawn',
    note: 'A check noted about the text beside its calls',
  },
} as const;

/** A heading for an objection's reason, for people. */
export function titleOf(objection: RecordedObjection | TextObjection): string {
  if (!('sequence' in objection) || objection.kind === 'ask') return TITLES.call[objection.kind];
  return TITLES[objection.besideCalls ? 'besideCalls' : 'answer'][objection.kind];
}

/** A source, for people: `the result of findOrder (step 3), at orders[0].id`. */
function originText({ kind, whole, path, toolName, sequence }: ValueSource): string {
  const origin = {
    user: "the user's words",
    instructions: 'the instructions',
    context: 'the context',
    result: `the result of ${toolName} (step ${sequence})`,
    messages: `a result of ${toolName} in the input messages`,
  }[kind];
  return `${origin}${path && `, at ${path}`}${whole ? '' : ', within text'}`;
}

/** Where a value of a call in `run` came from. It names the source's run, by `nameOf` its id, if that is an earlier one. */
export function originFrom(
  run: RunDiagnostics,
  source: ValueSource,
  nameOf: (runId: string) => string = String,
): string {
  const [top = run] = lineOf(run);
  return originText(source) + (findRun(top, source.runId) ? '' : `, in the earlier run ${nameOf(source.runId)}`);
}

/** Where each argument of a call in `run` came from, for people. */
export function sourcesText(
  run: RunDiagnostics,
  sources: readonly ArgumentSource[],
  nameOf?: (runId: string) => string,
): string {
  return sources.map((source) => `${source.argument}: ${originFrom(run, source, nameOf)}`).join('\n');
}
