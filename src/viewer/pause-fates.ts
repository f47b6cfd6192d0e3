// What became of the calls that the paused runs of a list waited for.
import type { Database } from '../store/database.js';
import type { RunSummary } from '../store/query.js';
import { readTrees, type StoredTree } from '../store/read-run.js';
import { resumersOf } from '../store/resumptions.js';
import { StoreError } from '../store/store-error.js';
import { isUpgraded } from '../store/upgrade.js';
import { type Fate, fateOf, withPauses } from './pauses.js';

/** One for each call that a run paused for. Null where the store does not show what became of the call. */
export type Fates = readonly (Fate | null)[];

function readFates(db: Database, paused: readonly RunSummary[]): Map<string, Fates> {
  // A chat's runs share their messages, so they are read together and in order.
  const oldestFirst = paused.toSorted((a, b) => a.startedAt - b.startedAt);
  const ids = oldestFirst.flatMap(({ runId, conversation }) => [
    runId,
    ...resumersOf(db, runId, Boolean(conversation)),
  ]);
  const trees = new Map(readTrees(db, ids).map((tree, index) => [ids[index], tree]));
  const treeOf = (runId: string): StoredTree | undefined => trees.get(runId) ?? readTrees(db, [runId])[0];
  return new Map(
    paused.map(({ runId }) => {
      const tree = treeOf(runId);
      const sequels = tree ? [...withPauses(db, tree, treeOf).pauses.sequels.values()].flat() : [];
      return [runId, sequels.map((sequel) => fateOf(sequel) ?? null)];
    }),
  );
}

/** By the id of each run. It is empty for a version 1 file, where finding each later run would scan the whole file. */
export function fatesOf(db: Database, paused: readonly RunSummary[]): Map<string, Fates> {
  try {
    return paused.length > 0 && isUpgraded(db) ? readFates(db, paused) : new Map();
  } catch (error) {
    // A damaged record must not hide the list. The run's own page reports the damage.
    if (error instanceof StoreError) return new Map();
    throw error;
  }
}
