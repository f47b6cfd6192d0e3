import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { runsIn } from '../diagnostics/record/walk-runs.js';
import type { CallDetails, CompletionDetails, Details, RunDetails } from '../viewer/details.js';
import type { ObjectionView } from '../viewer/findings.js';
import type { MessagesView, MessageView } from '../viewer/message-view.js';
import type { NoticeView } from '../viewer/notices.js';
import type { Outline } from '../viewer/outline.js';
import type { Seen } from '../viewer/seen.js';
import type { ValueView } from '../viewer/value-view.js';
import {
  countText,
  decisionText,
  durationText,
  plural,
  reasonText,
  shortId,
  timeText,
  tokensText,
  typeNote,
} from '../viewer/wording.js';
import { type Cell, oneLine, paint, quoted, stateCell, table } from './terminal.js';

const CALLS_SHOWN = 20;

function section(title: string, lines: readonly string[] | undefined): string[] {
  return lines?.length ? ['', paint('bold', oneLine(title)), ...lines] : [];
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
const textSection = (title: string, text: string | null | undefined): string[] =>
  section(title, text ? quoted(text) : []);
const valueSection = (title: string, value: ValueView | undefined): string[] =>
  section(
    title,
    value && (value.type === 'object' && value.children?.length ? childLines(value) : indented(valueLines(value))),
  );

const objectionLines = (objections: readonly ObjectionView[] = []): string[] =>
  objections.flatMap(({ title, reason }) => textSection(title, reason));

function childLines({ children = [], omitted }: ValueView): string[] {
  return indented([...children.flatMap(valueLines), ...(omitted ? [`… ${countText(omitted)} more`] : [])]);
}

function valueLines(value: ValueView): string[] {
  const text = value.children ? '' : value.type === 'string' ? JSON.stringify(value.text) : value.text;
  const line = [
    oneLine(value.key && `${value.key}:`),
    oneLine(text),
    typeNote(value) && paint('dim', oneLine(`(${typeNote(value)})`)),
  ];
  return [line.filter(Boolean).join(' '), ...childLines(value)];
}

function messageLines({ role, parts }: MessageView): string[] {
  return parts.flatMap(({ label, text }) => [
    `  ${paint('dim', oneLine(label ? `${role}: ${label}` : role))}`,
    ...quoted(text),
  ]);
}

function messagesLines({ messages, earlier }: MessagesView): string[] {
  return [...(earlier > 0 ? [`  … ${plural(earlier, 'earlier message')}`] : []), ...messages.flatMap(messageLines)];
}

/** What a call could see, for a terminal. */
export function seenLines(seen: Seen): string[] {
  const pending = seen.pendingCompletion === null ? '' : `, with step ${seen.pendingCompletion} pending`;
  const counts = `${plural(seen.toolCalls, 'call')}, ${plural(seen.chatCompletions, 'completion')}${pending}`;
  const parts = seen.parts.flatMap(({ where, count, calls }) => {
    const rows = calls
      .slice(-CALLS_SHOWN)
      .map(({ runId, sequence, toolName, outcome, told }) => [
        shortId(runId),
        String(sequence),
        toolName,
        stateCell(outcome),
        told,
      ]);
    return [
      `${where}: ${plural(count, 'call')}`,
      ...indented(table(['RUN', 'STEP', 'TOOL', 'OUTCOME', 'TOLD'], rows, [1])),
    ];
  });
  const lines = [
    `${counts}; ${tokensText(seen.totalTokenUsage)} tokens spent`,
    ...parts,
    ...(seen.gap ? [seen.gap] : []),
  ];
  return section('The tool could see', indented(lines));
}

function noticeLines(notices: readonly NoticeView[]): string[] {
  return notices.flatMap(({ title, text, link }) => [
    '',
    paint('bold', oneLine(title)),
    ...(text ? quoted(text) : []),
    ...(link ? indented([oneLine(link.label)]) : []),
  ]);
}

function callLines(call: CallDetails): string[] {
  const { check, coercions = [], issues, errorMessage, resultText, objections } = call;
  const unwrapped = coercions.map(({ path, kind }) => oneLine(`${path || 'the whole text'}: ${reasonText(kind)}`));
  return [
    ...factLines({ 'call id': call.id, 'idempotency key': call.idempotencyKey }),
    ...section(call.sentTitle, [
      ...quoted(call.sent.map(({ text }) => text).join('')),
      ...indented(call.sentNote ? [oneLine(call.sentNote)] : []),
    ]),
    ...section('Unwrapped', indented(unwrapped)),
    ...section('Refused', indented(issues.map(({ message }) => oneLine(message)))),
    ...valueSection('Before the check', call.originalArguments),
    ...valueSection('Decoded', call.arguments),
    ...(check
      ? textSection(`Check: ${check.verdict}`, check.reason ?? (objections.length > 0 ? null : 'No objection.'))
      : []),
    ...objectionLines(objections),
    ...textSection('Sources', call.sources),
    ...noticeLines(call.notices),
    ...valueSection('Result', call.result),
    ...textSection('Error', errorMessage && !resultText?.includes(errorMessage) ? errorMessage : null),
    ...valueSection('Thrown', call.error),
    ...textSection('The model was told', resultText === '' ? '(empty)' : resultText),
    ...valueSection('Metrics', call.metrics),
  ];
}

function factLines(facts: Readonly<Record<string, string | null | undefined>>): string[] {
  return Object.entries(facts).flatMap(([name, value]) => (value ? [oneLine(`${name}: ${value}`)] : []));
}

function completionLines(completion: CompletionDetails): string[] {
  const { provider, responseModel, finishReason, request, response, errorMessage, objections } = completion;
  return [
    ...factLines({ provider, 'answered by': responseModel, finish: finishReason }),
    ...noticeLines(completion.notices),
    ...section('Request', request && messagesLines(request)),
    ...section('Reply', response && messageLines(response)),
    ...textSection('Error', errorMessage),
    ...objectionLines(objections),
  ];
}

function decisionLines(run: RunDiagnostics): string[] {
  const calls = runsIn(run)
    .flatMap(({ toolCalls }) => toolCalls)
    .sort((a, b) => a.sequence - b.sequence);
  return calls.flatMap(({ sequence, toolName, approval }) =>
    approval ? oneLine(`step ${sequence}, ${toolName}: ${decisionText(approval)}`) : [],
  );
}

function runLines(
  { input, outputResponse, errorMessage, approvals, notices }: RunDetails,
  run: RunDiagnostics,
): string[] {
  const { conversation, resumedRunId, metadata = {} } = run;
  const labels = Object.entries(metadata).map(([key, value]) => oneLine(`${key}: ${value}`));
  return [
    ...factLines({ owner: conversation?.ownerId, chat: conversation?.chatId, resumes: resumedRunId }),
    ...section('Metadata', indented(labels)),
    ...noticeLines(notices),
    ...section('Input', messagesLines(input)),
    ...textSection('Answer', outputResponse),
    ...textSection('Error', errorMessage),
    ...section('Decisions', indented(decisionLines(run))),
    ...approvals.flatMap((call) => [
      ...valueSection(`${call.toolName} ${call.waits ? 'waits' : 'waited'} for approval`, call.arguments),
      ...objectionLines(call.objections),
      ...noticeLines(call.notices),
    ]),
  ];
}

/** A run or one of its steps, for a terminal. */
export function detailLines(details: Details, run: RunDiagnostics): string[] {
  const { name, state, runId, sequence, startedAt, durationMs, tokens } = details.row;
  const facts = [
    sequence === null ? `run ${runId}` : `step ${sequence} of run ${shortId(runId)}`,
    timeText(startedAt),
    durationMs !== null && durationText(durationMs),
    tokens && `${tokensText(tokens)} tokens`,
    details.cost && `cost ${details.cost}`,
  ];
  const head = [
    `${paint('bold', oneLine(name))}  ${paint(stateCell(state)[1], oneLine(state))}`,
    oneLine(facts.filter(Boolean).join(' · ')),
  ];
  if (details.kind === 'run') return [...head, ...runLines(details, run)];
  return [...head, ...(details.kind === 'call' ? callLines(details) : completionLines(details))];
}

/** A run's steps and its tokens by agent, for a terminal. */
export function outlineLines({ rows: [top, ...rows], agents }: Outline): string[] {
  const steps = rows.map((row): Cell[] => [
    String(row.sequence ?? ''),
    `${'  '.repeat(row.depth - 1)}${{ run: 'agent', completion: 'model', call: 'tool' }[row.kind]} ${row.name}`,
    stateCell(row.state),
    `+${durationText(row.startedAt - top.startedAt)}`,
    row.durationMs === null ? '' : durationText(row.durationMs),
    row.tokens ? tokensText(row.tokens) : '',
    [...row.marks.map((mark) => `[${mark}]`), row.note].join(' '),
  ]);
  const spent = agents.map(({ agentName, runs, tokens }) => [
    agentName,
    ...[runs, tokens.inputTokens, tokens.cachedInputTokens, tokens.outputTokens, tokens.reasoningTokens].map(countText),
    tokensText(tokens),
  ]);
  const stepTable = table(['STEP', 'WHAT', 'STATE', 'AT', 'TIME', 'TOKENS', ''], steps, [0, 3, 4, 5]);
  const agentTable = table(
    ['AGENT', 'RUNS', 'INPUT', 'CACHED', 'OUTPUT', 'REASONING', 'TOTAL'],
    spent,
    [1, 2, 3, 4, 5, 6],
  );
  return [...section('Steps', steps.length > 0 ? stepTable : []), ...section('Tokens by agent', agentTable)];
}
