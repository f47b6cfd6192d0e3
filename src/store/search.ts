// Finding runs by their text.
import { foldCase } from '../values/fold-case.js';
import type { Database } from './database.js';
import { ASKED, rootsUsing } from './shared-lists.js';
import { allOf, anyOf, type Sql, sql } from './sql.js';
import { isUpgraded } from './upgrade.js';

/** Builds the SQL condition that a text contains `wanted`, ignoring case. */
function holding(wanted: string): (text: Sql) => Sql {
  const pattern = `%${foldCase(wanted).replace(/[\\%_]/g, '\\$&')}%`;
  if (/^\p{ASCII}*$/u.test(wanted)) return (text) => sql`${text} LIKE ${pattern} ESCAPE '\\'`;
  // LIKE knows the case of ASCII letters only. Folding is slow, so text that is all ASCII is passed over.
  return (text) => sql`(length(${text}) <> octet_length(${text}) AND fold_case(${text}) LIKE ${pattern} ESCAPE '\\')`;
}

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** SQL conditions that search the whole last user message, answer and error, where the summary has only their start. */
function pastThePreviews(db: Database, search: string): Sql[] {
  const longestWord = search.split(' ').reduce((a, b) => (b.length > a.length ? b : a));
  // A cheap test that avoids parsing most runs' JSON. Damaged JSON is skipped, so that it can't fail a listing.
  const mayHold = sql`${holding(inJson(longestWord))(['json'])} AND json_valid(json)`;
  const holds = (text: string): Sql => holding(search)([`replace(${text}, char(10), ' ')`]);
  const inHead = (condition: Sql): Sql => sql`(SELECT iif(${mayHold}, ${condition}, 0) FROM heads WHERE run = runs.id)`;
  const says = (message: string): Sql => sql`EXISTS (SELECT 1 FROM json_tree(${[message]})
    WHERE key IN ('content', 'text') AND type = 'text' AND ${holds('atom')})`;
  const lastOfUser = `(SELECT value FROM json_each(heads.json, '$.inputMessages')
    WHERE type = 'object' AND value ->> 'role' = 'user' ORDER BY key DESC LIMIT 1)`;
  const inPiece = sql`(SELECT iif(${mayHold}, ${says('pieces.json')}, 0) FROM piece_uses JOIN pieces ON pieces.id = piece
    WHERE run = runs.id AND sequence = ${ASKED})`;
  const wholes = {
    input: anyOf([inHead(says(lastOfUser)), ...(isUpgraded(db) ? [inPiece] : [])]),
    output: inHead(holds("json ->> 'outputResponse'")),
    error: inHead(holds("json ->> 'errorMessage'")),
  };
  return Object.entries(wholes).map(([column, whole]) => allOf([[`substr(${column}, -1) = '…'`], whole]));
}

function anywhere(db: Database, search: string): Sql[] {
  const holds = holding(inJson(search))(['json']);
  const within = (table: string): Sql =>
    sql`EXISTS (SELECT 1 FROM runs part JOIN ${[table]} ON run = part.id WHERE part.root = runs.id AND ${holds})`;
  return [within('heads'), within('steps'), ...(isUpgraded(db) ? [sql`+id IN (${rootsUsing(holds)})`] : [])];
}

/** The condition on a top-level row of `runs` that a query's `search` and `deep` set. */
export function searchCondition(db: Database, search: string, deep: boolean | undefined): Sql {
  const inSummary = ['run_id', 'agent', 'input', 'output', 'error'].map((column) => holding(search)([column]));
  return anyOf([...inSummary, ...(deep ? anywhere(db, search) : []), ...pastThePreviews(db, search)]);
}
