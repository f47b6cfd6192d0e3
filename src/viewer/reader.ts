import { statSync } from 'node:fs';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { findRun } from '../diagnostics/record/walk-runs.js';
import { Database } from '../store/database.js';
import { historyIdsOf } from '../store/history.js';
import { idsStartingWith } from '../store/query.js';
import { goneWriters, readTree, readTrees, type StoredTree, treesRevision } from '../store/read-run.js';

/** There is no such run or step, or an id's start fits several runs. */
export class NotFound extends Error {
  override readonly name = 'NotFound';
}

/** Reads a store for as long as someone is looking, during which its file may appear, change or be replaced. */
export class Reader {
  readonly path: string;
  #open: { readonly db: Database; readonly file: string; readonly id: string } | undefined;
  #last: { readonly revision: string; readonly tree: StoredTree } | undefined;
  #earlier: { readonly revision: string; readonly runs: ReadonlyMap<string, RunDiagnostics | undefined> } | undefined;

  constructor(path: string) {
    this.path = path;
  }

  /** The file that is at the path now, read-only. */
  get db(): Database {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    const file = `${stats?.dev}.${stats?.ino}`;
    if (this.#open?.file !== file) {
      this.close();
      this.#open = { db: new Database(this.path, true), file, id: crypto.randomUUID() };
    }
    return this.#open.db;
  }

  /** A string that changes whenever the page's data could: on each write, and when a recording process dies. */
  version(): string {
    const { db } = this;
    return `${this.#open?.id}.${db.version()}.${goneWriters(db).length}`;
  }

  /** The one id that is, or begins with, `start`. */
  resolve(start: string): string {
    const [first, ...others] = idsStartingWith(this.db, start, 4);
    if (first === undefined)
      throw new NotFound(`There is no run ${start} in ${this.path}. \`onrecord runs\` lists the stored runs.`);
    if (first === start || others.length === 0) return first;
    throw new NotFound(`Several runs begin with ${start}, such as ${first} and ${others[0]}. Give more of the id.`);
  }

  /** The tree that holds a run. The last one is kept, since a page asks for it with each step that it shows. */
  tree(runId: string): StoredTree {
    const revision = treesRevision(this.db, [runId]);
    const tree = revision === this.#last?.revision ? this.#last.tree : readTree(this.db, runId);
    if (!tree) throw new NotFound(`There is no run ${runId} in ${this.path}.`);
    this.#last = { revision, tree };
    return tree;
  }

  /** The history of each of some runs, with undefined for a run that is not on file. The last answer is kept too. */
  histories(runIds: readonly string[]): Map<string, (RunDiagnostics | undefined)[]> {
    const { db } = this;
    const named = runIds.map((runId) => [runId, historyIdsOf(db, runId)] as const);
    const ids = [...new Set(named.flatMap(([, history]) => history))];
    const revision = `${ids.join()} ${treesRevision(db, ids)}`;
    if (this.#earlier?.revision !== revision) {
      const trees = readTrees(db, ids);
      const runs = new Map(ids.map((id, index) => [id, trees[index] && findRun(trees[index].record, id)]));
      this.#earlier = { revision, runs };
    }
    const { runs } = this.#earlier;
    return new Map(named.map(([runId, history]) => [runId, history.map((id) => runs.get(id))]));
  }

  /** Lets go of the file. */
  close(): void {
    this.#open?.db.close();
    this.#open = undefined;
    this.#last = undefined;
    this.#earlier = undefined;
  }
}
