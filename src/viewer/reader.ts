import { statSync } from 'node:fs';
import { Database } from '../store/database.js';
import { idsStartingWith } from '../store/query.js';
import { goneWriters, readTree, type StoredTree, treeRevision } from '../store/read-run.js';

/** There is no such run or step, or an id's start fits several runs. */
export class NotFound extends Error {
  override readonly name = 'NotFound';
}

/** Reads a store for as long as someone is looking, during which its file may appear, change or be replaced. */
export class Reader {
  readonly path: string;
  #open: { readonly db: Database; readonly file: string; readonly id: string } | undefined;
  #last: { readonly revision: string | undefined; readonly tree: StoredTree } | undefined;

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

  /** A text that changes whenever any answer could: with each write, and when a process dies in mid-run. */
  version(): string {
    const { db } = this;
    return `${this.#open?.id}.${db.version()}.${goneWriters(db).length}`;
  }

  /** The one id that is, or begins with, `start`. */
  resolve(start: string): string {
    const [first, ...others] = idsStartingWith(this.db, start, 4);
    if (first === undefined) throw new NotFound(`There is no run ${start} in ${this.path}.`);
    if (first === start || others.length === 0) return first;
    throw new NotFound(`Several runs begin with ${start}, such as ${first} and ${others[0]}. Give more of the id.`);
  }

  /** The tree that holds a run. The last one is kept, since a page asks for it with each step that it shows. */
  tree(runId: string): StoredTree {
    const revision = treeRevision(this.db, runId);
    const tree =
      revision !== undefined && revision === this.#last?.revision ? this.#last.tree : readTree(this.db, runId);
    if (!tree) throw new NotFound(`There is no run ${runId} in ${this.path}.`);
    this.#last = { revision, tree };
    return tree;
  }

  /** Lets go of the file. */
  close(): void {
    this.#open?.db.close();
    this.#open = undefined;
    this.#last = undefined;
  }
}
