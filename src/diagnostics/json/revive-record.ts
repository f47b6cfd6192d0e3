import { frozenCopy } from '../../values/copy.js';
import { messageOf } from '../../values/errors.js';
import type { JsonValue } from '../../values/json-value.js';
import { reviveValue } from '../../values/saved-value.js';
import { predatesCosts, UNPRICED } from '../record/cost.js';
import {
  type CompletionJson,
  completionEntry,
  pendingEntry,
  requestOf,
  type ToolCallJson,
  toolCallEntry,
} from '../record/entries.js';
import { CALL_FIELDS, COMPLETION_FIELDS, type FieldMap, mapFields, RUN_PROGRESS, RUN_START } from '../record/fields.js';
import { lengthOf, type RequestLink } from '../record/request-chain.js';
import { inputLinkOf, linkInput } from '../record/run-input.js';
import { type RunHead, RunLog, type RunProgress } from '../record/run-log.js';
import { isSnapshot, snapshot } from '../record/snapshot.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../record/types.js';
import { completionsOf } from '../record/walk-runs.js';
import { COMPACT_FORMAT, type CompactRunJson } from './compact-record.js';
import { RECORD_FORMAT, RECORD_VERSION, type RunHeadJson, type RunJson } from './save-record.js';

/** A run's record in any form: the object itself, the text from `JSON.stringify(diagnostics)`, or that text parsed. */
export type SavedRun = RunDiagnostics | string | object;

function damaged(problem: string): TypeError {
  return new TypeError(`${problem} The record was damaged after it was saved. Use an intact copy.`);
}

function requireFields(what: string, json: object, types: Readonly<Record<string, string>>): void {
  for (const [key, type] of Object.entries(types)) {
    if (typeof Reflect.get(json, key) !== type) throw damaged(`${what} has no ${type} "${key}".`);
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

/** Restores one completion from its JSON form, given the request that it is a difference from. */
export function reviveCompletion(json: CompletionJson, base: RequestLink): ChatCompletionDiagnostics {
  requireFields('A completion', json, { sequence: 'number', model: 'string', tokens: 'object' });
  const fields = mapFields<ChatCompletionDiagnostics>(json, COMPLETION_FIELDS, reviveField);
  const request = { sequence: json.sequence, base, parts: frozenCopy(json.requestMessages.parts) };
  return completionEntry({ ...fields, error: fields.error }, request);
}

/** Restores the fields that change during a run, such as its status and pending approvals. */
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
  const input = inputLinkOf(log.head);
  // Completions are listed in the order they started, but linked in the order they ended. So a base can come later.
  const links = new Map<number | null, RequestLink>([[null, input]]);
  const drafts = all.map((completion) => {
    const entry = reviveCompletion(completion, input);
    links.set(completion.sequence, requestOf(entry));
    return { entry, base: completion.requestMessages.base };
  });
  for (const { entry, base } of drafts) {
    const link = links.get(base);
    if (!link) throw damaged(`Completion ${entry.sequence} builds on completion ${base}, which is missing.`);
    for (let above = base === null || base < entry.sequence ? undefined : link; above; above = above.base) {
      if (above.sequence === entry.sequence) throw damaged(`Completion ${entry.sequence} builds on itself.`);
    }
    Object.assign(requestOf(entry), { base: link });
    log.addCompletion(entry);
  }
  if (!json.pendingCompletion) log.settleCompletion();
}

/** Restores the fields that are set when a run starts. @param input Replaces the JSON's `inputMessages`. */
export function reviveHead(json: Pick<RunHeadJson, keyof RunHead>, input?: RequestLink): RunHead {
  if (!input) return mapFields(json, RUN_START, reviveField);
  return linkInput(mapFields<RunHead>({ ...json, inputMessages: undefined }, RUN_START, reviveField), input);
}

/** Restores a run's logs, and its sub-runs', from the JSON form. */
export function reviveLog(
  json: RunJson,
  parent?: RunLog,
  history: readonly RunDiagnostics[] = [],
  input?: RequestLink,
): RunLog {
  const types = {
    runId: 'string',
    agentName: 'string',
    status: 'string',
    startedAt: 'number',
    inputMessages: 'object',
    chatCompletions: 'object',
    toolCalls: 'object',
    subRuns: 'object',
  };
  requireFields('A run', json, types);
  const log = new RunLog(reviveHead(json, input), parent, Object.freeze([...history]));
  reviveCompletions(json, log);
  for (const call of json.toolCalls) log.addCall(reviveToolCall(call));
  for (const subRun of json.subRuns) reviveLog(subRun, log);
  log.change(reviveProgress(json));
  if (predatesCosts(json)) log.addCost(UNPRICED);
  return log;
}

type SavedJson = RunJson | CompactRunJson;

function reading<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new TypeError(`Can't read this run record. ${messageOf(cause)}`, { cause });
  }
}

function parseText(text: string): SavedJson | null {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const fix = 'Pass the whole text from JSON.stringify(diagnostics), not a file name or a run id.';
    throw new SyntaxError(`It is not valid JSON (${messageOf(cause)}). ${fix}`, { cause });
  }
}

function parse(saved: SavedRun): SavedJson {
  const json = typeof saved === 'string' ? parseText(saved) : (saved as SavedJson | null);
  if (json?.format !== RECORD_FORMAT && json?.format !== COMPACT_FORMAT)
    throw new TypeError(
      'It was not written by JSON.stringify(diagnostics). Pass result.diagnostics itself, or its JSON.',
    );
  if (json.version === RECORD_VERSION) return json;
  throw new TypeError(
    `Its format is version ${json.version}, and this release reads ${RECORD_VERSION}. Upgrade onrecord.`,
  );
}

function inputOf({ inputMessages }: CompactRunJson, earlier: RunDiagnostics | undefined): RequestLink {
  if (!earlier) {
    const fix = "Pass the chat's records together, from its first, as history or to reviveHistory.";
    throw new TypeError(`It is compact, and builds on the run "${inputMessages.base}", which is missing. ${fix}`);
  }
  const base = inputLinkOf(earlier);
  const length = lengthOf(base);
  if (inputMessages.parts.some((part) => Array.isArray(part) && part[1] > length))
    throw damaged(`It builds on messages that the run "${earlier.runId}" does not have.`);
  return { sequence: null, base, parts: frozenCopy(inputMessages.parts) };
}

function revive(json: SavedJson, base?: RunDiagnostics): RunDiagnostics {
  const input = json.format === COMPACT_FORMAT ? inputOf(json, base) : undefined;
  return snapshot(reviveLog(json as RunJson, undefined, [], input), json.completedAt);
}

/**
 * Restores a record from the text of `JSON.stringify(diagnostics)`, or from that text parsed. Bigints, dates and other
 * typed values come back with their types. A live record is returned unchanged.
 * @throws TypeError if `saved` is not a record, is damaged, or was written in a newer format.
 */
export function reviveDiagnostics(saved: SavedRun): RunDiagnostics {
  return isSnapshot(saved) ? saved : reading(() => revive(parse(saved)));
}

/**
 * Restores a list of a chat's records, including compact ones, and sorts them by start time.
 * @throws TypeError as `reviveDiagnostics` does, or if a compact record needs an earlier one that is not in the list.
 */
export function reviveHistory(saved: readonly SavedRun[]): RunDiagnostics[] {
  return reading(() => {
    const runs = saved.map((run) => (isSnapshot(run) ? run : parse(run)));
    const places = new Map(runs.map(({ runId }, place) => [runId, place]));
    const placeOfBase = (run: (typeof runs)[number]): number =>
      (!isSnapshot(run) && run.format === COMPACT_FORMAT ? places.get(run.inputMessages.base) : undefined) ?? -1;
    for (const place of runs.keys()) {
      // A compact record must be restored after its base. Start times can't give that order, since clocks can differ.
      const chain = new Set<number>();
      for (let at = place; at >= 0 && !isSnapshot(runs[at]) && !chain.has(at); at = placeOfBase(runs[at] as SavedJson))
        chain.add(at);
      for (const at of [...chain].reverse()) {
        const base = runs[placeOfBase(runs[at] as SavedJson)];
        runs[at] = revive(runs[at] as SavedJson, isSnapshot(base) ? base : undefined);
      }
    }
    return (runs as RunDiagnostics[]).sort((a, b) => a.startedAt - b.startedAt);
  });
}
