import { frozenCopy } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import type { JsonValue } from '../../values/json-value.js';
import { reviveValue } from '../../values/saved-value.js';
import {
  type CompletionJson,
  completionEntry,
  pendingEntry,
  requestOf,
  type ToolCallJson,
  toolCallEntry,
} from '../record/entries.js';
import { CALL_FIELDS, COMPLETION_FIELDS, type FieldMap, mapFields, RUN_PROGRESS, RUN_START } from '../record/fields.js';
import type { RequestLink } from '../record/request-chain.js';
import { RunLog, type RunProgress } from '../record/run-log.js';
import { isSnapshot, snapshot } from '../record/snapshot.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../record/types.js';
import { completionsOf } from '../record/walk-runs.js';
import { RECORD_FORMAT, RECORD_VERSION, type RunHeadJson, type RunJson } from './save-record.js';

/** A record in any of the forms that an application holds it in: as it is, as JSON text, or as that text parsed. */
export type SavedRun = RunDiagnostics | string | object;

function requireFields(what: string, json: object, types: Readonly<Record<string, string>>): void {
  for (const [key, type] of Object.entries(types)) {
    if (typeof Reflect.get(json, key) !== type) throw new TypeError(`${what} has no ${type} "${key}".`);
  }
}

const reviveField: FieldMap = (json, kind) => {
  if (kind === 'result') return reviveValue(json as JsonValue);
  return frozenCopy(kind === 'value' ? reviveValue(json as JsonValue) : json);
};

/** JSON leaves these out when they are undefined. */
const NO_VALUES = { arguments: undefined, originalArguments: undefined, result: undefined, error: undefined };

/** Restores one call from its JSON form. */
export function reviveToolCall(json: ToolCallJson): ToolCallDiagnostics {
  requireFields('A tool call', json, {
    sequence: 'number',
    toolName: 'string',
    outcome: 'string',
    succeeded: 'boolean',
  });
  return toolCallEntry({ ...NO_VALUES, ...mapFields<ToolCallDiagnostics>(json, CALL_FIELDS, reviveField) });
}

/** The first link of a run's requests: its input. */
export function inputLink(log: RunLog): RequestLink {
  return { sequence: null, base: undefined, parts: log.head.inputMessages };
}

/** Restores one completion from its JSON form, given the request that it is a difference from. */
export function reviveCompletion(json: CompletionJson, base: RequestLink): ChatCompletionDiagnostics {
  requireFields('A completion', json, { sequence: 'number', model: 'string', tokens: 'object' });
  const fields = mapFields<ChatCompletionDiagnostics>(json, COMPLETION_FIELDS, reviveField);
  const request = { sequence: json.sequence, base, parts: frozenCopy(json.requestMessages.parts) };
  return completionEntry({ ...fields, error: fields.error }, request);
}

/** Restores how far a run had come, from the head of its JSON form. */
export function reviveProgress(json: Pick<RunHeadJson, keyof RunProgress>): RunProgress {
  const progress = mapFields<RunProgress>(json, RUN_PROGRESS, reviveField);
  return {
    ...progress,
    pendingApprovals: Object.freeze(progress.pendingApprovals.map((pending) => pendingEntry({ ...pending }))),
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
  const types = {
    runId: 'string',
    agentName: 'string',
    status: 'string',
    startedAt: 'number',
    inputMessages: 'object',
  };
  requireFields('A run', json, types);
  const log = new RunLog(mapFields(json, RUN_START, reviveField), parent, Object.freeze([...history]));
  reviveCompletions(json, log);
  for (const call of json.toolCalls) log.addCall(reviveToolCall(call));
  for (const subRun of json.subRuns) reviveLog(subRun, log);
  log.change(reviveProgress(json));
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
