import { frozenCopy } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import { reviveValue } from '../../values/saved-value.js';
import {
  CALL_VALUE_KEYS,
  type CompletionJson,
  completionEntry,
  pendingEntry,
  requestOf,
  type ToolCallJson,
  toolCallEntry,
} from '../record/entries.js';
import { type RequestLink, sealMessage } from '../record/request-chain.js';
import { RunLog, type RunState } from '../record/run-log.js';
import { isSnapshot, snapshot } from '../record/snapshot.js';
import type { Arguments, ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../record/types.js';
import { completionsOf } from '../record/walk-runs.js';
import { RECORD_FORMAT, RECORD_VERSION, type RunHeadJson, type RunJson } from './save-record.js';

/** A record in any of the forms that an application holds it in: as it is, as JSON text, or as that text parsed. */
export type SavedRun = RunDiagnostics | string | object;

function requireFields(what: string, json: object, types: Readonly<Record<string, string>>): void {
  for (const [key, type] of Object.entries(types)) {
    if (typeof Reflect.get(json, key) !== type) throw new TypeError(`${what} has no ${type} "${key}".`);
  }
}

/** Restores one call from its JSON form. */
export function reviveToolCall(json: ToolCallJson): ToolCallDiagnostics {
  requireFields('A tool call', json, {
    sequence: 'number',
    toolName: 'string',
    outcome: 'string',
    succeeded: 'boolean',
  });
  const call: Record<string, unknown> = {};
  for (const key of Object.keys(json)) {
    if (!(CALL_VALUE_KEYS as readonly string[]).includes(key)) call[key] = frozenCopy(Reflect.get(json, key));
  }
  for (const key of CALL_VALUE_KEYS) {
    const value = json[key] === undefined ? undefined : reviveValue(json[key]);
    call[key] = key === 'result' ? value : frozenCopy(value);
  }
  return toolCallEntry(call as unknown as ToolCallDiagnostics);
}

/** The first link of a run's requests: its input. */
export function inputLink(log: RunLog): RequestLink {
  return { sequence: null, base: undefined, parts: log.head.inputMessages };
}

/** Restores one completion from its JSON form, given the request that it is a difference from. */
export function reviveCompletion(json: CompletionJson, base: RequestLink): ChatCompletionDiagnostics {
  requireFields('A completion', json, { sequence: 'number', model: 'string', tokens: 'object' });
  const { requestMessages, error, ...fields } = json;
  return completionEntry(
    { ...frozenCopy(fields), error: error === undefined ? undefined : reviveValue(error) },
    { sequence: json.sequence, base, parts: frozenCopy(requestMessages.parts) },
  );
}

/** Restores the state of a run from the head of its JSON form. */
export function reviveState(json: RunHeadJson): RunState {
  return {
    status: json.status,
    errorMessage: json.errorMessage,
    errorType: json.errorType,
    outputResponse: json.outputResponse,
    pendingApprovals: Object.freeze(
      json.pendingApprovals.map((pending) =>
        pendingEntry({ ...pending, arguments: frozenCopy(reviveValue(pending.arguments) as Arguments) }),
      ),
    ),
    refusedAnswers: frozenCopy(json.refusedAnswers),
    completedAt: json.status === 'running' ? null : json.completedAt,
  };
}

function reviveCompletions(json: RunJson, log: RunLog): void {
  const all = completionsOf(json);
  // Completions are listed as they started and chained as they ended, so a base can come later in the list.
  const links = new Map<number | null, RequestLink>([[null, inputLink(log)]]);
  const drafts = all.map((completion) => {
    const entry = reviveCompletion(completion, inputLink(log));
    links.set(completion.sequence, requestOf(entry));
    return { entry, base: completion.requestMessages.base };
  });
  for (const { entry, base } of drafts) {
    const link = links.get(base);
    if (!link) throw new TypeError(`Completion ${entry.sequence} builds on completion ${base}, which is missing.`);
    for (let above = base === null || base < entry.sequence ? undefined : link; above; above = above.base) {
      if (above.sequence === entry.sequence) throw new TypeError(`Completion ${entry.sequence} builds on itself.`);
    }
    Object.assign(requestOf(entry), { base: link });
    log.addCompletion(entry);
  }
  if (!json.pendingCompletion) log.settleCompletion();
}

/** Restores a run's logs, and its sub-runs', from the JSON form. */
export function reviveLog(json: RunJson, parent?: RunLog, history: readonly RunDiagnostics[] = []): RunLog {
  requireFields('A run', json, { runId: 'string', agentName: 'string', status: 'string', startedAt: 'number' });
  const { runId, parentRunId, parentSequence, agentName, startedAt } = json;
  const inputMessages = Object.freeze(json.inputMessages.map(sealMessage));
  const head = { runId, parentRunId, parentSequence, agentName, startedAt, inputMessages };
  const log = new RunLog({ ...head, history: Object.freeze([...history]) }, parent);
  reviveCompletions(json, log);
  for (const call of json.toolCalls) log.addCall(reviveToolCall(call));
  for (const subRun of json.subRuns) reviveLog(subRun, log);
  log.change(reviveState(json));
  return log;
}

/**
 * Restores a record from `JSON.stringify(diagnostics)`, or from that text parsed, with its typed values.
 * A record that needs no restoring is returned as it is.
 * @throws TypeError if it is not a record, is damaged, or was written in a newer format.
 */
export function reviveDiagnostics(saved: SavedRun): RunDiagnostics {
  if (isSnapshot(saved)) return saved;
  try {
    const json: RunJson | null = typeof saved === 'string' ? JSON.parse(saved) : saved;
    if (json?.format !== RECORD_FORMAT) throw new TypeError('It was not written by JSON.stringify(diagnostics).');
    if (json.version !== RECORD_VERSION) {
      throw new TypeError(
        `Its format is version ${json.version}, and this release reads ${RECORD_VERSION}. Upgrade onrecord.`,
      );
    }
    return snapshot(reviveLog(json), json.completedAt);
  } catch (cause) {
    throw new TypeError(`Can't read this run record. ${messageOf(cause)}`, { cause });
  }
}
