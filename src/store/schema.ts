/** Marks a SQLite file as a run store: "onrc" in ASCII. */
export const APPLICATION_ID = 0x6f6e7263;

/** The version of the file's layout that this release writes. Every later release opens it. */
export const STORE_VERSION = 2;

/** What version 2 adds to version 1, statement by statement. The rows of version 1 stay valid as they are. */
export const VERSION_2: readonly string[] = [
  // Set once a later run has resumed this paused run.
  'ALTER TABLE runs ADD COLUMN resumed INTEGER NOT NULL DEFAULT 0',
  // For its summary: its metadata, conversation and resumed run, as JSON.
  'ALTER TABLE runs ADD COLUMN about TEXT',
  // See costs.ts.
  'ALTER TABLE runs ADD COLUMN cost TEXT',
  `CREATE INDEX runs_unfinished ON runs (root) WHERE status IN ('paused', 'running') AND NOT resumed`,

  // See labels.ts.
  `CREATE TABLE labels (run INTEGER NOT NULL, label TEXT NOT NULL, role TEXT NOT NULL, PRIMARY KEY (run, label, role))
   WITHOUT ROWID`,
  'CREATE INDEX labels_by_label ON labels (label, role)',

  // See shared-lists.ts. A branch has no json.
  'CREATE TABLE pieces (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, json TEXT)',
  `CREATE TABLE piece_links (parent INTEGER NOT NULL, position INTEGER NOT NULL, child INTEGER NOT NULL,
   PRIMARY KEY (parent, position)) WITHOUT ROWID`,
  'CREATE INDEX links_by_child ON piece_links (child)',
  `CREATE TABLE piece_uses (run INTEGER NOT NULL, sequence INTEGER NOT NULL, piece INTEGER NOT NULL,
   PRIMARY KEY (run, sequence)) WITHOUT ROWID`,
  'CREATE INDEX uses_by_piece ON piece_uses (piece)',

  // A process of the first release may have had the file open since before the upgrade. It deletes runs without knowing
  // these tables, and a row's id can be reused, so the trigger cleans up after it.
  `CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
     DELETE FROM labels WHERE run = old.id;
     DELETE FROM piece_uses WHERE run = old.id;
   END`,
  'PRAGMA user_version = 2',
];

/**
 * The tables of version 1, followed by later additions. The `json` columns hold the record's JSON form, one entry to a
 * row. The other columns are derived from it, for queries. Columns that a listing scans are kept apart from large ones.
 *
 * Words used in this folder:
 * - A tree is a top-level run with all its sub-runs. Its root is the top-level run.
 * - A head is a run's JSON without its completions, calls and sub-runs.
 * - A row of `steps` is one entry of the record: a completion or a call.
 * - A writer is a process that records runs. It is gone once it has ended (see presence.ts).
 */
export const SCHEMA = `
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  run_id TEXT NOT NULL UNIQUE,
  root INTEGER NOT NULL,        -- the id of the top-level run of its tree
  parent_run_id TEXT,
  agent TEXT NOT NULL,
  status TEXT NOT NULL,
  writer TEXT,                  -- the process that records it, until it ends
  started_at REAL NOT NULL,
  head_at REAL NOT NULL,        -- the time of the snapshot that its head is from
  updated_at REAL NOT NULL,
  revision INTEGER NOT NULL DEFAULT 0,
  pending INTEGER,              -- the sequence of its pending completion
  completions INTEGER NOT NULL DEFAULT 0,
  calls INTEGER NOT NULL DEFAULT 0,
  bad_calls INTEGER NOT NULL DEFAULT 0,
  tokens INTEGER NOT NULL DEFAULT 0,
  input TEXT NOT NULL,          -- these three are previews
  output TEXT,
  error TEXT
);
CREATE INDEX runs_by_time ON runs (started_at) WHERE id = root;
CREATE INDEX runs_by_root ON runs (root);
CREATE INDEX runs_by_agent ON runs (agent, root);
CREATE INDEX runs_by_writer ON runs (writer) WHERE writer IS NOT NULL;

CREATE TABLE heads (
  run INTEGER PRIMARY KEY,
  json TEXT NOT NULL
);

CREATE TABLE steps (
  run INTEGER NOT NULL,
  sequence INTEGER NOT NULL,
  root INTEGER NOT NULL,
  kind TEXT NOT NULL,           -- call or completion
  state TEXT NOT NULL,          -- an outcome; or open or waiting, and then json holds only how it started
  tool TEXT,
  model TEXT,                   -- for a call, the model that asked for it
  notes TEXT,                   -- why its arguments were unwrapped, why it was refused, and what checks did
  started_at REAL NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (run, sequence)
);
CREATE INDEX calls_by_tool ON steps (tool, model, state, notes, root, started_at) WHERE tool IS NOT NULL;
CREATE INDEX calls_by_root ON steps (root, tool, state) WHERE tool IS NOT NULL;

PRAGMA application_id = ${APPLICATION_ID};
${VERSION_2.join(';\n')};
`;

/** SQL condition that is true for every call that a check objected to. */
export const CHECKED_CALL = `tool IS NOT NULL AND instr(notes, '"check"') > 0`;

/**
 * SQL conditions that are true for every head with an objection of that kind, and for few others. They parse no JSON.
 */
export const HEAD_MAY_HOLD = {
  refuse: `instr(json, '"refusedAnswers":[{') > 0`,
  ask: `instr(json, '"pendingApprovals":[{') > 0 AND instr(json, '"reason":') > 0`,
  note: `instr(json, '"notedAnswers":[{') > 0`,
} as const;

/**
 * Indexes that early files lack. They are not part of the format: every query is correct without them, and SQLite
 * maintains them whichever release writes. A query uses one only if it repeats the index's condition word for word.
 */
export const LATER_INDEXES = `
CREATE INDEX IF NOT EXISTS checked_calls ON steps (root, notes, state, tool) WHERE ${CHECKED_CALL};
${Object.entries(HEAD_MAY_HOLD)
  .map(([kind, condition]) => `CREATE INDEX IF NOT EXISTS heads_with_${kind} ON heads (run) WHERE ${condition};`)
  .join('\n')}
`;
