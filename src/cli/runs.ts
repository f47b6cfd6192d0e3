import { listRuns, type RunQuery, type RunSummary } from '../store/query.js';
import { FilterError, OBJECTIONS, OUTCOMES, STATUSES } from '../store/query-values.js';
import { type ToolStats, toolStats } from '../store/tool-stats.js';
import { queryFrom } from '../viewer/filters.js';
import type { Reader } from '../viewer/reader.js';
import {
  countText,
  durationText,
  objectionsText,
  percentText,
  reasonText,
  shortId,
  timeText,
} from '../viewer/wording.js';
import { readOptions, UsageError } from './command.js';
import { CONVERSATION_OPTIONS, conversationFrom, metadataFilterFrom } from './run-filters.js';
import { type Cell, print, printJson, reading, STORE_HELP, STORE_OPTION, stateCell, table } from './terminal.js';

/** The help of `onrecord runs`. */
export const help = `Usage: onrecord runs [text] [options]

Lists the stored runs, newest first. With [text], lists only the runs whose id, agent, last user
message, answer or error contains it. A run must match every filter that you give.

Options:
      --agent <name>    Runs in which this agent ran, also as a sub-agent
      --status <status> ${STATUSES.join(', ')}
      --waiting         Runs with a call that is waiting for approval
      --metadata <key=value>
                        Runs with this metadata. Can be repeated
      --owner <id>      Runs in any of this owner's chats
      --chat <id>       With --owner, runs in this chat
      --tool <name>     Runs that called this tool
      --outcome <kind>  Runs with a call whose outcome is: ${OUTCOMES.join(', ')}
      --objection <kind>
                        Runs in which a check objected: ${OBJECTIONS.join(', ')}
      --since <time>    Runs that started at or after this time. Give an age such as 30m, 12h
                        or 7d, or a local time such as 2026-01-31T09:00
      --until <time>    Runs that started before this time
      --deep            Also search arguments, results and messages for [text]
  -n, --limit <number>  How many runs to list. Default: 20
      --tools           Show statistics instead of runs: for each tool and model, how often
                        arguments were unwrapped or refused, and how often checks objected.
                        Takes --agent, --metadata, --owner, --chat, --since and --until
      --json            Print JSON
${STORE_HELP}`;

/** A run that a check objected to is shown with its counts, and in yellow if it succeeded. */
function statusCell(run: RunSummary): Cell {
  const [status, style] = stateCell(run.status);
  const objections = objectionsText(run);
  return objections ? [`${status} (${objections})`, status === 'succeeded' ? 'yellow' : style] : [status, style];
}

function runLines(runs: readonly RunSummary[]): string[] {
  const priced = runs.some(({ totalCost, totalTokens }) => totalCost !== undefined && totalTokens > 0);
  const owned = runs.some(({ conversation }) => conversation);
  const rows = runs.map((run): Cell[] => [
    shortId(run.runId),
    timeText(run.startedAt),
    run.agentName,
    statusCell(run),
    countText(run.toolCallCount),
    run.unsuccessfulCallCount > 0 ? [countText(run.unsuccessfulCallCount), 'yellow'] : '',
    countText(run.totalTokens),
    ...(priced ? [run.totalCost ?? 'unknown'] : []),
    durationText(run.durationMs),
    ...(owned ? [run.conversation?.ownerId ?? ''] : []),
    run.input,
  ]);
  const figures = ['CALLS', 'NOT OK', 'TOKENS', ...(priced ? ['COST'] : []), 'TIME'];
  const toTheRight = figures.map((_, index) => 4 + index);
  return table(
    ['RUN', 'STARTED', 'AGENT', 'STATUS', ...figures, ...(owned ? ['OWNER'] : []), 'INPUT'],
    rows,
    toTheRight,
  );
}

function toolLines(stats: readonly ToolStats[]): string[] {
  const rows = stats.flatMap(
    ({ toolName, model, calls, unwrapped, refused, failed, unknown, reasons, asked, noted }) => {
      const shares = [unwrapped, refused, failed, unknown].map((count) => (count > 0 ? percentText(count, calls) : ''));
      const [first = '', ...others] = [
        ...reasons.map(
          ({ count, effect, reason, path }) =>
            `${countText(count)} ${effect}: ${reasonText(reason)}${path && ` at ${path}`}`,
        ),
        ...(asked > 0 ? [`${countText(asked)} sent to approval by a check`] : []),
        ...(noted > 0 ? [`${countText(noted)} noted by a check`] : []),
      ];
      return [
        [toolName, model ?? '', countText(calls), ...shares, first],
        ...others.map((why) => [...Array(7).fill(''), why]),
      ];
    },
  );
  return table(['TOOL', 'MODEL', 'CALLS', 'UNWRAPPED', 'REFUSED', 'FAILED', 'UNKNOWN', 'WHY'], rows, [2, 3, 4, 5, 6]);
}

function printRuns({ db }: Reader, query: RunQuery, json: boolean | undefined): number {
  const runs = listRuns(db, { limit: 20, ...query });
  return json ? printJson(runs) : print(runs.length > 0 ? runLines(runs) : ['No runs match.']);
}

function printTools({ db }: Reader, query: RunQuery, json: boolean | undefined): number {
  const { agent, metadata, conversation, since, until, ...others } = query;
  if (Object.keys(others).length > 0)
    throw new UsageError('--tools filters only by --agent, --metadata, --owner, --chat, --since and --until.');
  const stats = toolStats(db, { agent, metadata, conversation, since, until });
  return json ? printJson(stats) : print(stats.length > 0 ? toolLines(stats) : ['No calls match.']);
}

/** Runs `onrecord runs`. */
export function run(args: readonly string[]): number {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const { values, positionals } = readOptions(args, {
    ...STORE_OPTION,
    ...CONVERSATION_OPTIONS,
    ...{ metadata: { ...text, multiple: true }, waiting: flag },
    ...{ agent: text, status: text, tool: text, outcome: text, objection: text, since: text, until: text },
    ...{ limit: { ...text, short: 'n' }, deep: flag, tools: flag, json: flag },
  });
  const { store, tools, json, metadata, owner, chat, ...filters } = values;
  const labels = { metadata: metadataFilterFrom(metadata), conversation: conversationFrom({ owner, chat }) };
  return reading(store, (reader) => {
    try {
      const query = { ...queryFrom({ ...filters, search: positionals.join(' ') }), ...labels };
      return (tools ? printTools : printRuns)(reader, query, json);
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      throw new UsageError(`--${error.filter} must be ${error.expected}.`, { cause: error });
    }
  });
}
