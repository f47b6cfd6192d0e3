// The lists of the page, from the parameters of their addresses.
import { type ListedCall, listCalls } from '../store/calls.js';
import { type ChatSummary, listChats } from '../store/chats.js';
import type { Database } from '../store/database.js';
import { findRuns, type RunSummary } from '../store/query.js';
import { OUTCOMES, oneOf, SORT_KEYS } from '../store/query-values.js';
import { readTrees } from '../store/read-run.js';
import { isUpgraded } from '../store/upgrade.js';
import { waitingAmong } from '../store/waiting.js';
import { countIn, filtersFrom, type Params } from './filters.js';
import { type FindingView, findingsOf } from './findings.js';
import { type Fates, fatesOf } from './pause-fates.js';

/** One page of a list. */
export interface Page<Item> {
  readonly items: readonly Item[];
  /** The parameters that lead to the next page, if there is one. */
  readonly next?: Params | undefined;
}

/** A run in the list. */
export interface ListedRun extends RunSummary {
  /** Whether a call in it still waits for approval. */
  readonly waits: boolean;
  /** If it paused and no longer waits, what became of each waiting call. */
  readonly fates: Fates;
}

/** A run with the first of its findings. */
export interface RunFindings {
  readonly run: RunSummary;
  readonly findings: readonly FindingView[];
  readonly omitted: number;
}

const PAGE_SIZE = 50;
const RUNS_WITH_FINDINGS = 20;
const FINDINGS_A_RUN = 10;

function summariesPage(
  db: Database,
  { sort, order, after, ...params }: Params,
  size: number,
): Page<Omit<ListedRun, 'fates'>> {
  const paging = {
    sort: sort === undefined ? undefined : oneOf('sort', sort, SORT_KEYS),
    ascending: oneOf('order', order ?? 'down', ['up', 'down']) === 'up',
  };
  const found = findRuns(db, filtersFrom(params), { ...paging, after, limit: size + 1 });
  const mayWait = found.filter((run) => run.status === 'paused' || run.status === 'running' || run.subRunCount > 0);
  const roots = mayWait.map(({ id }) => id);
  const waiting = roots.length > 0 ? waitingAmong(db, isUpgraded(db), roots) : new Set();
  const items = found.slice(0, size).map(({ id, ...run }) => ({ ...run, waits: waiting.has(id) }));
  return { items, next: found.length > size ? { after: items.at(-1)?.runId as string } : undefined };
}

export function runsPage(db: Database, params: Params): Page<ListedRun> {
  const { items, next } = summariesPage(db, params, PAGE_SIZE);
  const fates = fatesOf(
    db,
    items.filter(({ status, waits }) => status === 'paused' && !waits),
  );
  return { items: items.map((run) => ({ ...run, fates: fates.get(run.runId) ?? [] })), next };
}

export function chatsPage(db: Database, { skip, ...params }: Params): Page<ChatSummary> {
  const from = countIn('skip', skip, 0);
  const chats = listChats(db, filtersFrom(params), { skip: from, limit: PAGE_SIZE + 1 });
  return {
    items: chats.slice(0, PAGE_SIZE),
    next: chats.length > PAGE_SIZE ? { skip: String(from + PAGE_SIZE) } : undefined,
  };
}

export function callsPage(db: Database, all: Params): Page<ListedCall> & { readonly count: number } {
  const { skip, model, modelless, effect, reason, path = '', outcome, tool, ...params } = all;
  const from = countIn('skip', skip, 0);
  const filters = {
    ...filtersFrom(params, 'calls'),
    tool,
    outcome: outcome === undefined ? undefined : oneOf('outcome', outcome, OUTCOMES),
    model: modelless ? null : model,
    note: effect === undefined ? undefined : reason === undefined ? [effect] : [effect, reason, path],
  };
  const { count, calls } = listCalls(db, filters, { skip: from, limit: PAGE_SIZE });
  return { count, items: calls, next: count > from + PAGE_SIZE ? { skip: String(from + PAGE_SIZE) } : undefined };
}

export function findingsPage(db: Database, params: Params): Page<RunFindings> {
  const { objection = 'any', tool } = params;
  const { items: runs, next } = summariesPage(db, { ...params, objection }, RUNS_WITH_FINDINGS);
  const oldestFirst = runs.map(({ runId }) => runId).reverse();
  const trees = readTrees(db, oldestFirst).reverse();
  const items = runs.map((run, index) => {
    const tree = trees[index];
    const findings = (tree ? findingsOf(tree.record, tree.open) : []).filter(
      ({ kind, toolName }) => (objection === 'any' || kind === objection) && (tool === undefined || toolName === tool),
    );
    return { run, findings: findings.slice(0, FINDINGS_A_RUN), omitted: Math.max(0, findings.length - FINDINGS_A_RUN) };
  });
  return { items, next };
}
