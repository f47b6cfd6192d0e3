// Notices about a step or a run, such as an approval or a fallback. The details, the thread and the terminal all show
// them.
import type {
  ApprovalRecord,
  ChatCompletionDiagnostics,
  LeftOut,
  RunDiagnostics,
} from '../diagnostics/record/types.js';
import type { Pauses, Place, Sequel } from './pauses.js';
import { decisionText, plural, shortId } from './wording.js';

/** Something that happened, with where to read more of it. */
export interface NoticeView {
  /** Names its colour. */
  readonly tone: string;
  readonly title: string;
  readonly text?: string | null | undefined;
  readonly link?: (Place & { readonly label: string }) | undefined;
}

const VIA = {
  hook: 'the approve hook',
  approvals: 'the option approvals',
  message: 'a message of the input',
  host: 'the host framework',
  caller: 'the caller of invoke',
} as const;

const runLink = (label: string, runId: string, sequence: number | null = null): NoticeView['link'] => ({
  label: `${label} ${shortId(runId)}`,
  runId,
  sequence,
});

function decisionNotice(approval: ApprovalRecord, link: NoticeView['link']): NoticeView {
  const { approved, reason, via, by } = approval;
  const author = by === undefined && `No author is on record.${via ? ` It came through ${VIA[via] ?? via}.` : ''}`;
  const text = [reason, author].filter(Boolean).join('\n');
  return { tone: approved ? 'approved' : 'refused', title: decisionText(approval), text, link };
}

function sequelNotice({ approval, place, cancelled }: Sequel, toolName: string): NoticeView {
  const unknown = { tone: 'noted', title: 'No longer waits' };
  if (!place)
    return { ...unknown, text: 'The later run has been deleted, so the store does not show whether the call ran.' };
  const link = runLink(place.sequence === null ? 'The later run' : 'The call in run', place.runId, place.sequence);
  if (approval) return decisionNotice(approval, link);
  if (cancelled) {
    const subject = cancelled.toolName === toolName ? 'Not run' : `${cancelled.toolName} was not run`;
    const text = `The model was told: ${cancelled.told}`;
    return { tone: 'cancelled', title: `${subject}: a new message cancelled it`, text, link };
  }
  const text =
    place.sequence === null
      ? 'The later run has no decision on this call, and no record of running it.'
      : 'The later run has this call, with no decision on it. Open the call to see how it ended.';
  return { ...unknown, text, link };
}

/**
 * What became of a call that waited.
 * @param toolName The tool of the call that the notices are shown on. It may have started the sub-agent that waited.
 */
export function sequelNotices(sequels: readonly Sequel[] | undefined, toolName: string): NoticeView[] {
  if (!sequels) return [{ tone: 'waiting', title: 'Waits for approval', text: 'The call has not run.' }];
  return sequels.map((sequel) => sequelNotice(sequel, toolName));
}

const BY_PROVIDER = { tone: 'completion', title: 'The provider ran this call', text: 'No check or approval saw it.' };

/** The decision on a call, the handoff that it made, and who ran it. */
export function callNotices(
  call: { readonly sequence: number; readonly approval?: ApprovalRecord | null; readonly providerExecuted?: true },
  run: RunDiagnostics,
  pauses: Pauses,
): NoticeView[] {
  const paused = pauses.resumed.get(run.runId);
  const first = run.chatCompletions[0] ?? run.pendingCompletion;
  const asked = paused && !(first && first.sequence < call.sequence) ? runLink('Asked for in run', paused) : undefined;
  const handoffs = (run.handoffs ?? []).filter(({ sequence }) => sequence === call.sequence);
  return [
    ...(call.approval ? [decisionNotice(call.approval, asked)] : []),
    ...handoffs.map(({ from, to }) => ({ tone: 'handoff', title: `${from} handed the conversation to ${to}` })),
    ...(call.providerExecuted ? [BY_PROVIDER] : []),
  ];
}

function leftOutNotice({ messages, results, summaryRunId }: LeftOut): NoticeView {
  const facts = [
    messages > 0 && `${plural(messages, 'message')} left out`,
    results > 0 && `${plural(results, 'result')} shortened`,
  ];
  const link = summaryRunId === undefined ? undefined : runLink('A summary stood in, from run', summaryRunId);
  return { tone: 'shortened', title: `The request had ${facts.filter(Boolean).join(' and ') || 'parts cut'}`, link };
}

/** How a request differed from the usual: in its model, or in what it held. */
export function completionNotices(completion: ChatCompletionDiagnostics): NoticeView[] {
  const { model, fallback, leftOut, tooLarge, warnings = [] } = completion;
  return [
    ...(fallback ? [{ tone: 'fallback', title: `Fell back to ${model}` }] : []),
    ...(leftOut ? [leftOutNotice(leftOut)] : []),
    ...(tooLarge ? [{ tone: 'refused', title: 'The provider refused the request for its size' }] : []),
    ...warnings.map(({ feature, message }) => ({
      tone: 'noted',
      title: feature ? `A warning about ${feature}` : 'A warning',
      text: message,
    })),
  ];
}

/** Why a run ended with no answer, and the links to the run that it resumed and to those that resumed it. */
export function runNotices({ runId, endedBy }: RunDiagnostics, { resumed, resumers }: Pauses): NoticeView[] {
  const before = resumed.get(runId);
  return [
    ...(endedBy ? [{ tone: 'run', title: `Its ${endedBy} ended it, with no answer` }] : []),
    ...(before ? [{ tone: 'paused', title: 'It went on from a pause', link: runLink('The paused run', before) }] : []),
    ...(resumers.get(runId) ?? []).map((later) => ({
      tone: 'resumed',
      title: 'It paused, and a later run went on',
      link: runLink('The later run', later),
    })),
  ];
}
