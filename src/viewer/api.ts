import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { findRun, lineOf } from '../diagnostics/record/walk-runs.js';
import { namesOf } from '../store/query.js';
import { type ToolStats, toolStats } from '../store/tool-stats.js';
import { type TotalsOverTime, totalsOf } from '../store/totals.js';
import { type ArgumentSources, sourcesOf } from './argument-source.js';
import { type CallInContext, callInContext } from './call-in-context.js';
import { type Details, detailsOf } from './details.js';
import { countIn, filtersFrom, type Params } from './filters.js';
import { callsPage, chatsPage, findingsPage, runsPage } from './lists.js';
import { type Outline, outlineOf } from './outline.js';
import { type Place, type ShownTree, withPauses } from './pauses.js';
import { NotFound, type Reader } from './reader.js';
import { type Seen, seenBy } from './seen.js';
import { placesHolding } from './step-search.js';
import { type Thread, threadOf } from './thread.js';

/** The page's endpoints, each at `/api/<name>`. They are private to the page, and change with it. */
export interface Api {
  readonly store: { readonly path: string; readonly agents: readonly string[]; readonly tools: readonly string[] };
  readonly runs: ReturnType<typeof runsPage>;
  readonly totals: TotalsOverTime;
  readonly chats: ReturnType<typeof chatsPage>;
  readonly findings: ReturnType<typeof findingsPage>;
  readonly tools: readonly ToolStats[];
  readonly calls: ReturnType<typeof callsPage>;
  readonly thread: Thread;
  readonly outline: Outline;
  /** The rows of an outline that hold some text. */
  readonly matches: readonly Place[];
  readonly details: Details;
  readonly seen: Seen;
  readonly sources: ArgumentSources;
  /** A run in the record's JSON form, to download. */
  readonly record: unknown;
}

const MESSAGES_SHOWN = 20;
const RUNS_AROUND = 20;

function runIdIn(reader: Reader, { run }: Params): string {
  if (!run) throw new TypeError("`run` must be a run's id.");
  return reader.resolve(run);
}

const treeIn = (reader: Reader, params: Params): ShownTree =>
  withPauses(reader.db, reader.tree(runIdIn(reader, params)));

function recordIn(reader: Reader, params: Params): RunDiagnostics {
  const runId = runIdIn(reader, params);
  return findRun(reader.tree(runId).record, runId) as RunDiagnostics;
}

const callIn = (reader: Reader, params: Params): CallInContext =>
  callInContext(reader, runIdIn(reader, params), countIn('step', params.step, 0));

/** Answers each request of the page. A bad parameter throws a TypeError. */
export const api: { readonly [Name in keyof Api]: (reader: Reader, params: Params) => Api[Name] } = {
  store: ({ db, path }) => ({ path, ...namesOf(db) }),
  runs: ({ db }, params) => runsPage(db, params),
  totals: ({ db }, params) => totalsOf(db, filtersFrom(params)),
  chats: ({ db }, params) => chatsPage(db, params),
  findings: ({ db }, params) => findingsPage(db, params),
  tools: ({ db }, params) => toolStats(db, filtersFrom(params, 'calls')),
  calls: ({ db }, params) => callsPage(db, params),
  thread(reader, params) {
    const line = lineOf(recordIn(reader, params));
    // A sub-agent's run is not a turn of the chat, so find the run above it that is.
    const turn =
      line.find(({ conversation }) => conversation) ??
      line.findLast((run) => run.parentSequence === null && !run.purpose);
    const [before, after] = [countIn('before', params.before, RUNS_AROUND), countIn('next', params.next, RUNS_AROUND)];
    return threadOf(reader.db, turn ?? (line[0] as RunDiagnostics), { before, after });
  },
  outline: (reader, params) => outlineOf(treeIn(reader, params)),
  matches: (reader, params) => placesHolding(treeIn(reader, params), params.search ?? ''),
  details(reader, params) {
    const runId = runIdIn(reader, params);
    const sequence = params.step ? Number(params.step) : null;
    const details = detailsOf(
      treeIn(reader, params),
      runId,
      sequence,
      countIn('messages', params.messages, MESSAGES_SHOWN),
    );
    if (!details) throw new NotFound(`Run ${runId} has no step ${params.step}.`);
    return details;
  },
  seen: (reader, params) => seenBy(callIn(reader, params)),
  sources: (reader, params) => sourcesOf(callIn(reader, params), params.path ?? ''),
  record: recordIn,
};
