import { findRun } from '../diagnostics/record/walk-runs.js';
import { listRuns, namesOf, type RunSummary } from '../store/query.js';
import { type ToolStats, toolStats } from '../store/tool-stats.js';
import { type Details, detailsOf } from './details.js';
import { queryFrom } from './filters.js';
import { type Outline, outlineOf } from './outline.js';
import { NotFound, type Reader } from './reader.js';

/** What the page can ask for, each at `/api/<name>`. It is private to the page, and changes with it. */
export interface Api {
  readonly store: { readonly path: string; readonly agents: readonly string[]; readonly tools: readonly string[] };
  readonly runs: readonly RunSummary[];
  readonly tools: readonly ToolStats[];
  readonly outline: Outline;
  readonly details: Details;
  /** A run in the record's JSON form, to download. */
  readonly record: unknown;
}

type Params = Readonly<Record<string, string>>;

const MESSAGES_SHOWN = 20;

function runIdIn(reader: Reader, { run }: Params): string {
  if (!run) throw new TypeError("`run` must be a run's id.");
  return reader.resolve(run);
}

/** Answers each request of the page. A bad parameter throws a TypeError. */
export const api: { readonly [Name in keyof Api]: (reader: Reader, params: Params) => Api[Name] } = {
  store: ({ db, path }) => ({ path, agents: namesOf(db, 'agent'), tools: namesOf(db, 'tool') }),
  runs: ({ db }, params) => listRuns(db, queryFrom(params)),
  tools: ({ db }, params) => toolStats(db, queryFrom(params)),
  outline: (reader, params) => outlineOf(reader.tree(runIdIn(reader, params))),
  details(reader, params) {
    const runId = runIdIn(reader, params);
    const sequence = params.step ? Number(params.step) : null;
    const details = detailsOf(reader.tree(runId), runId, sequence, Number(params.messages) || MESSAGES_SHOWN);
    if (!details) throw new NotFound(`Run ${runId} has no step ${params.step}.`);
    return details;
  },
  record(reader, params) {
    const runId = runIdIn(reader, params);
    return findRun(reader.tree(runId).record, runId);
  },
};
