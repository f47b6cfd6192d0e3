// Works out which paused runs still wait, and which a later run has resumed. The later run may have had no `history`,
// so the two are matched by labels. A paused run gets an `asks` label for everything that could identify it: its id,
// its chat and its approval ids. Every run gets a `takes` label for each of those that it refers to. A call's id may
// not be unique, so it gets the weaker role `may-ask`.
//
// If the match is in doubt, the run counts as waiting, since the opposite mistake would let `prune` delete it.
import type { RunHeadJson } from '../diagnostics/json/save-record.js';
import { isFeedback } from '../diagnostics/record/feedback.js';
import { type Message, partsOfType, textOf } from '../diagnostics/record/messages.js';
import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { completionsOf } from '../diagnostics/record/walk-runs.js';
import type { Database } from './database.js';
import { conversationLabel, type Label, labelOf } from './labels.js';
import { listOf, type Sql, sql } from './sql.js';

/** A call that a run made before it asked a model. */
type OpeningCall = Pick<ToolCallDiagnostics, 'id' | 'toolName' | 'approval'>;

/** SQL condition: the label `asked` identifies one run. A `may-ask` label does so only if no other run has it. */
export const IS_CERTAIN = `(asked.role = 'asks' OR NOT EXISTS (
  SELECT 1 FROM labels twin WHERE twin.label = asked.label AND twin.role = 'may-ask' AND twin.run <> asked.run))`;

/** The paused runs that have been resumed. */
const RESUMED = `SELECT asked.run FROM labels asked CROSS JOIN runs paused ON paused.id = asked.run
  WHERE asked.role IN ('asks', 'may-ask') AND EXISTS (
    SELECT 1 FROM labels taken CROSS JOIN runs later ON later.id = taken.run
    WHERE taken.label = asked.label AND taken.role = 'takes' AND later.started_at > paused.started_at
  ) AND ${IS_CERTAIN}`;

/**
 * A host uses its own approval ids, so only the call can be matched. Providers reuse call ids, so the label includes
 * the user's last message too.
 */
function callLabels(calls: readonly { toolName: string; toolCallId: string }[], before: readonly Message[]): string[] {
  if (calls.length === 0) return [];
  const said = before.findLast((message) => message.role === 'user' && !isFeedback(textOf(message)));
  return calls.map(({ toolName, toolCallId }) => labelOf('call', toolName, toolCallId, said ? textOf(said) : ''));
}

function takenBy({ resumedRunId, inputMessages }: RunHeadJson, opening: readonly OpeningCall[]): string[] {
  const place = inputMessages.findLastIndex(({ role }) => role === 'assistant');
  const reply = place < 0 ? [] : inputMessages.slice(place, place + 1);
  const approvals = partsOfType(reply, 'tool-approval-request').map(({ approvalId }) =>
    labelOf('approval', approvalId),
  );
  if (resumedRunId) return [labelOf('run', resumedRunId), ...approvals];
  // The OpenAI Agents SDK leaves a waiting call out of the input, so it first shows once it has been decided.
  const decided = opening.flatMap(({ id, toolName, approval }) => (approval ? { toolName, toolCallId: id } : []));
  return [
    ...approvals,
    ...callLabels(partsOfType(reply, 'tool-call'), inputMessages.slice(0, place)),
    ...callLabels(inputMessages.length > 0 ? decided : [], inputMessages),
  ];
}

function labelsOf(head: RunHeadJson, opening: readonly OpeningCall[], chat: readonly string[] = []): Label[] {
  const { runId, status, pendingApprovals, inputMessages } = head;
  const inRole = (role: Label[1], labels: readonly string[]): Label[] => labels.map((label) => [label, role]);
  try {
    const takes = inRole('takes', [...chat, ...takenBy(head, opening)]);
    if (status !== 'paused') return takes;
    const approvals = pendingApprovals.map(({ approvalId }) => labelOf('approval', approvalId));
    return [
      ...takes,
      ...inRole('asks', [...chat, labelOf('run', runId), ...approvals]),
      ...inRole('may-ask', callLabels(pendingApprovals, inputMessages)),
    ];
  } catch {
    // `recordRun` takes messages of any form, and the run must be stored all the same.
    return [];
  }
}

/**
 * A run's `asks`, `may-ask` and `takes` labels. A conversation has one run at a time, so any later run in it ends a
 * pause.
 * @param head The run's head, redacted.
 */
export function pauseLabelsOf(run: RunDiagnostics, head: RunHeadJson): Label[] {
  const chat = run.conversation && run.parentRunId === null ? [conversationLabel(run.conversation)] : [];
  if (run.status === 'running') return labelsOf(head, [], chat);
  const asked = completionsOf(run)[0]?.sequence ?? Number.POSITIVE_INFINITY;
  return labelsOf(
    head,
    run.toolCalls.filter(({ sequence }) => sequence < asked),
    chat,
  );
}

/** Marks the paused runs that these labels resume. The mark stays after the resuming run is deleted. */
export function settlePauses(db: Database, labels: readonly Label[]): void {
  db.run(
    `UPDATE runs SET resumed = 1 WHERE id IN (
       ${RESUMED} AND NOT paused.resumed AND asked.label IN (SELECT value ->> 0 FROM json_each(?)))`,
    JSON.stringify(labels),
  );
}

/** Computes pause labels for a version 1 file, which has none, for each run that may have paused or resumed another. */
export function pauseLabelsOnFile(db: Database): Map<number, Label[]> {
  const opening = (
    run: string,
  ): string => `SELECT json FROM steps call WHERE run = ${run} AND kind = 'call' AND NOT EXISTS (
    SELECT 1 FROM steps WHERE run = call.run AND sequence < call.sequence AND kind = 'completion')
    AND instr(json, '"approval":{') > 0 AND json_valid(json)`;
  const runs = db.all<{ id: number }>(
    `SELECT id FROM runs WHERE status = 'paused' OR started_at > (SELECT min(started_at) FROM runs WHERE status = 'paused')
       AND (EXISTS (SELECT 1 FROM heads WHERE run = id AND instr(json, '"tool-call"') > 0) OR EXISTS (${opening('id')}))`,
  );
  const labels = new Map<number, Label[]>();
  for (const { id } of runs) {
    const [head] = db.all<{ json: string }>('SELECT json FROM heads WHERE run = ? AND json_valid(json)', id);
    const calls = db.all<{ json: string }>(opening('?'), id).map(({ json }): OpeningCall => JSON.parse(json));
    if (head) labels.set(id, labelsOf(JSON.parse(head.json), calls));
  }
  return labels;
}

/** A query on the labels of pauses, for a file of either version. */
export function withPauseLabels(db: Database, upgraded: boolean, query: Sql): Sql {
  if (upgraded) return query;
  const rows = [...pauseLabelsOnFile(db)].flatMap(([run, labels]) => labels.map((label) => [...label, run]));
  return sql`WITH labels (label, role, run) AS MATERIALIZED (
    SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(${JSON.stringify(rows)})) ${query}`;
}

/**
 * The SQL that selects the top-level runs in which a call waits for approval. A sub-agent that pauses its caller too
 * is resumed through that caller. A durable run is `running` while it waits, and no process holds it.
 */
export function waitingRoots(db: Database, upgraded: boolean): Sql {
  const unresumed = upgraded ? sql`NOT resumed` : sql`id NOT IN (${withPauseLabels(db, false, [RESUMED])})`;
  return sql`SELECT root FROM runs part WHERE status IN ('paused', 'running') AND ${unresumed} AND iif(status = 'paused',
    NOT EXISTS (SELECT 1 FROM runs above WHERE above.run_id = part.parent_run_id AND above.status = 'paused'),
    writer IS NULL AND EXISTS (SELECT 1 FROM heads WHERE run = part.id AND instr(json, '"pendingApprovals":[{') > 0))`;
}

/** Those of some top-level runs in which a call waits, by the ids of their rows. */
export function waitingAmong(db: Database, upgraded: boolean, roots: readonly number[]): Set<number> {
  const rows = db.all<{ root: number }>(...sql`${waitingRoots(db, upgraded)} AND root IN ${listOf(roots)}`);
  return new Set(rows.map(({ root }) => root));
}
