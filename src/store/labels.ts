// Runs are looked up by labels. A label is a hash, for example of a metadata value, so it has a fixed length.
import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import type { RunDiagnostics, RunMetadata } from '../diagnostics/record/types.js';
import { checkKeys } from '../values/check-options.js';
import { digestOf } from '../values/identity.js';
import type { JsonValue } from '../values/json-value.js';
import { reviveValue } from '../values/saved-value.js';
import { kindOf } from '../values/value-kind.js';
import type { Database } from './database.js';
import type { RunQuery } from './query.js';
import { FilterError } from './query-values.js';
import { columnText } from './rows.js';
import type { Sql } from './sql.js';

/** Selects one chat, or all the chats of one owner. */
export interface ConversationFilter {
  /** The owner of the chats. */
  readonly ownerId: string;
  /** Leave this key out to select all of the owner's chats. Passing `undefined` throws. */
  readonly chatId?: string;
}

/**
 * A run's label, and its role. Filters match the role `has`. The role `turn` marks a run as one turn of a chat, which a
 * sub-agent's run is not. waiting.ts explains the other roles.
 */
export type Label = readonly [label: string, role: 'has' | 'turn' | 'asks' | 'may-ask' | 'takes'];

type About = Pick<RunDiagnostics, 'metadata' | 'conversation' | 'resumedRunId'>;

/** Joins of labels to their runs. `all` is for finding runs by a label, and `byRoot` for finding one tree's labels. */
export const LABELLED = {
  all: 'labels CROSS JOIN runs part ON part.id = run',
  byRoot: 'runs part CROSS JOIN labels ON run = part.id',
} as const;

/** The label that stands for these words. */
export function labelOf(...words: readonly string[]): string {
  return digestOf(words, 32);
}

const metadataLabels = (metadata: RunMetadata): string[] =>
  Object.entries(metadata).map(([key, value]) => labelOf('metadata', key, String(value)));

/** The prefix of an agent's label in a run with handoffs. It can't clash with a hash, which has no space. */
export const AGENT_LABEL = 'agent ';

/** The label of an agent in a run with handoffs. It is not hashed, so that the names can be listed. */
export function agentLabel(name: string): string {
  return AGENT_LABEL + columnText(name);
}

/** The label of a chat, or of an owner. */
export function conversationLabel({ ownerId, chatId }: ConversationFilter): string {
  return chatId === undefined ? labelOf('owner', ownerId) : labelOf('chat', ownerId, chatId);
}

/**
 * What filters find a run by.
 * @param head Its head, redacted.
 * @param run The run before redaction, for its conversation. Otherwise a rule that hides e-mail addresses could give all
 * owners one label, and deleting an owner would silently delete nothing.
 */
export function filterLabelsOf(head: RunHeadJson, run: RunDiagnostics): Label[] {
  const { conversation, agentName, activeAgent, handoffs = [] } = run;
  const labels = head.metadata ? metadataLabels(reviveValue(head.metadata) as RunMetadata) : [];
  if (conversation) labels.push(conversationLabel(conversation), conversationLabel({ ownerId: conversation.ownerId }));
  if (activeAgent !== undefined)
    labels.push(...[agentName, activeAgent, ...handoffs.flatMap(({ from, to }) => [from, to])].map(agentLabel));
  const isTurn = conversation && (run.parentRunId === null || (run.parent !== null && !run.parent.conversation));
  const turn: Label[] = isTurn ? [[conversationLabel(conversation), 'turn']] : [];
  return [...labels.map((label): Label => [label, 'has']), ...turn];
}

/** Replaces a run's labels. The caller opens the transaction. */
export function putLabels(db: Database, run: number, labels: readonly Label[]): void {
  if (labels.length === 0) return;
  const json = JSON.stringify(labels);
  db.run('DELETE FROM labels WHERE run = ? AND label NOT IN (SELECT value ->> 0 FROM json_each(?))', run, json);
  db.run(
    'INSERT OR IGNORE INTO labels (run, label, role) SELECT ?, value ->> 0, value ->> 1 FROM json_each(?)',
    run,
    json,
  );
}

/** The column `about`, from a redacted head. */
export function aboutOf({ metadata, conversation, resumedRunId }: RunHeadJson): string | null {
  return metadata || conversation || resumedRunId ? JSON.stringify({ metadata, conversation, resumedRunId }) : null;
}

/** Reads a summary's fields from the column `about`. A damaged column is ignored, so that it can't break a listing. */
export function aboutFrom(column: string | null): About {
  try {
    const about: About = JSON.parse(column ?? '{}');
    return about.metadata ? { ...about, metadata: reviveValue(about.metadata as JsonValue) as RunMetadata } : about;
  } catch {
    return {};
  }
}

const isPlain = (value: unknown): boolean => typeof value === 'object' && value !== null && kindOf(value) === 'plain';

/** Whether a value names a chat or an owner. A `chatId` that is undefined by mistake must not stand for every chat. */
export function isConversationFilter(value: unknown): value is ConversationFilter {
  if (!isPlain(value)) return false;
  const filter = value as ConversationFilter;
  checkKeys('A conversation', filter, { ownerId: 1, chatId: 1 }, 'strict');
  return 'ownerId' in filter && Object.values(filter).every((id) => typeof id === 'string');
}

/**
 * The SQL conditions on `LABELLED` for a query's `metadata` and `conversation`. Any run of a tree may meet each one.
 */
export function labelConditions({ metadata = {}, conversation }: Pick<RunQuery, 'metadata' | 'conversation'>): Sql[] {
  const fits = (value: unknown): boolean =>
    typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  if (!isPlain(metadata) || !Object.values(metadata).every(fits))
    throw new FilterError('metadata', "an object of strings, numbers and booleans, such as { ticket: 'T-12' }");
  if (conversation !== undefined && !isConversationFilter(conversation))
    throw new FilterError('conversation', '{ ownerId } or { ownerId, chatId }, with a string for each id');
  const labels = [...metadataLabels(metadata), ...(conversation ? [conversationLabel(conversation)] : [])];
  return labels.map((label) => ["label = ? AND role = 'has'", label]);
}
