/** Marks a SQLite file as a run store: "onrc" in ASCII. */
export const APPLICATION_ID = 0x6f6e7263;

/** The version of the file's layout that this release writes. Every later release opens it. */
export const STORE_VERSION = 1;

/**
 * The layout. The `json` columns hold the record's one JSON form, entry by entry; the others are derived from it,
 * for queries. What a list scans is kept apart from what can be large.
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
  notes TEXT,                   -- why its arguments were unwrapped, or why it was refused
  started_at REAL NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (run, sequence)
);
CREATE INDEX calls_by_tool ON steps (tool, model, state, notes, root, started_at) WHERE tool IS NOT NULL;
CREATE INDEX calls_by_root ON steps (root, tool, state) WHERE tool IS NOT NULL;

PRAGMA application_id = ${APPLICATION_ID};
PRAGMA user_version = ${STORE_VERSION};
`;
