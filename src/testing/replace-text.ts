// Rewrites a record as if its run had happened somewhere else. It must rewrite the input and results as well as the
// arguments, because checks look for arguments in them, and the replay compares them.
import { reviveDiagnostics } from '../diagnostics/json/revive-record.js';
import { type RunJson, runToJson } from '../diagnostics/json/save-record.js';
import {
  CALL_FIELDS,
  COMPLETION_FIELDS,
  type FieldTable,
  mapFields,
  RUN_FIELDS,
} from '../diagnostics/record/fields.js';
import { partsOfType } from '../diagnostics/record/messages.js';
import type { RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { rewriteStrings } from '../redaction/json-in-text.js';
import { rebound, type Subject } from '../tools/call/approval-id.js';
import { kindOf } from '../values/value-kind.js';

type Fields = Readonly<Record<string, unknown>>;

/** Message fields that are structure or binary data, and must not be rewritten. */
const STRUCTURE = new Set(['role', 'type', 'toolCallId', 'toolName', 'approvalId', 'mediaType', 'data', 'image']);

/** The tags of saved values that can contain text to rewrite. */
const WORDY_TAGS = new Set<unknown>(['object', 'error', 'set', 'map', 'graph', 'url']);

function isJson(text: string): boolean {
  if (!/^\s*["[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const mapValues = (fields: Fields, map: (item: unknown, key: string) => unknown): Fields =>
  Object.fromEntries(Object.entries(fields).map(([key, item]) => [key, map(item, key)]));

/** Replaces some texts with others, all in one pass and the longest first. */
class Replacement {
  /** The keys that have not been found in the record yet. */
  readonly unmet: Set<string>;
  readonly #table: Readonly<Record<string, string>>;
  readonly #pattern: RegExp;

  constructor(table: Readonly<Record<string, string>>) {
    const texts = Object.keys(table).sort((a, b) => b.length - a.length);
    this.unmet = new Set(texts);
    this.#table = table;
    this.#pattern = new RegExp(texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  }

  run(run: RunJson): RunJson {
    const completion = (json: RunJson['chatCompletions'][number]): typeof json => {
      const { base, parts } = json.requestMessages;
      const requestMessages = { base, parts: this.#part(parts) as typeof parts };
      return { ...this.#entry(json, COMPLETION_FIELDS), requestMessages };
    };
    const toolCalls = run.toolCalls.map((call) => {
      const { argumentsDigest, ...replaced } = this.#entry(call, CALL_FIELDS);
      return replaced.rawArguments === call.rawArguments ? { ...replaced, argumentsDigest } : replaced;
    });
    return {
      ...this.#entry(run, RUN_FIELDS),
      chatCompletions: run.chatCompletions.map(completion),
      pendingCompletion: run.pendingCompletion && completion(run.pendingCompletion),
      toolCalls: toolCalls as RunJson['toolCalls'],
      subRuns: run.subRuns.map((subRun) => this.run(subRun)),
    };
  }

  #entry<Json extends object>(json: Json, table: FieldTable): Json {
    const replaced = mapFields<Json>(json, table, (value, kind) => {
      if (kind === 'safe') return value;
      return kind === 'message' ? this.#part(value) : this.#saved(value);
    });
    return { ...json, ...replaced };
  }

  /** In JSON text only the strings change, and they keep their escapes right. */
  #text(text: string): string {
    if (isJson(text)) return rewriteStrings(text, this.#pattern, (content) => this.#text(content));
    return text.replace(this.#pattern, (found) => {
      this.unmet.delete(found);
      return this.#table[found] as string;
    });
  }

  #walk(value: unknown, onFields: (fields: Fields) => unknown): unknown {
    if (typeof value === 'string') return this.#text(value);
    if (Array.isArray(value)) return value.map((item) => this.#walk(item, onFields));
    return typeof value === 'object' && value !== null ? onFields(value as Fields) : value;
  }

  #fields(fields: Fields, map: (item: unknown) => unknown): Fields {
    return Object.fromEntries(Object.entries(fields).map(([key, item]) => [this.#text(key), map(item)]));
  }

  #json(value: unknown): unknown {
    return this.#walk(value, (fields) => this.#fields(fields, (item) => this.#json(item)));
  }

  #saved(value: unknown): unknown {
    const saved = (item: unknown): unknown => this.#saved(item);
    return this.#walk(value, (fields) => {
      if (!Object.hasOwn(fields, '$')) return this.#fields(fields, saved);
      if (!WORDY_TAGS.has(fields.$)) return fields;
      if (fields.$ === 'object') return { ...fields, value: this.#fields(fields.value as Fields, saved) };
      return mapValues(fields, (item, key) => (key === 'value' || key === 'shared' ? saved(item) : item));
    });
  }

  #part(part: unknown): unknown {
    return this.#walk(part, (fields) =>
      mapValues(fields, (item, key) => {
        if (STRUCTURE.has(key)) return item;
        const isData = key === 'input' || (key === 'value' && fields.type !== 'content');
        return isData ? this.#json(item) : this.#part(item);
      }),
    );
  }
}

function subjectOf(run: RunDiagnostics, { id, toolName, arguments: args = {}, check }: ToolCallDiagnostics): Subject {
  const asked = partsOfType(run.inputMessages, 'tool-call').findLast(({ toolCallId }) => toolCallId === id);
  return { toolName, sent: asked?.input ?? {}, args, asks: check?.asks };
}

/** An approval's id depends on its call's arguments. Returns each old id with the id for the rewritten arguments. */
function reboundIds(was: RunDiagnostics, now: RunDiagnostics): (readonly [string, string])[] {
  const own = was.toolCalls.flatMap((call, index) => {
    if (!call.approval) return [];
    const { approvalId } = call.approval;
    const replaced = now.toolCalls[index] as ToolCallDiagnostics;
    return [[approvalId, rebound(approvalId, subjectOf(was, call), subjectOf(now, replaced))] as const];
  });
  return [...own, ...was.subRuns.flatMap((run, index) => reboundIds(run, now.subRuns[index] as RunDiagnostics))];
}

/**
 * Returns copies of the records, with each key of `table` replaced by its value.
 * @throws TypeError for a key that no record contains, because a misspelled folder would send writes to the real one.
 */
export function replaceText(
  runs: readonly RunDiagnostics[],
  table: Readonly<Record<string, string>>,
): RunDiagnostics[] {
  const isTable = typeof table === 'object' && table !== null && kindOf(table) === 'plain';
  if (!isTable || Object.entries(table).some(([from, to]) => from === '' || typeof to !== 'string'))
    throw new TypeError(
      "`replace` must be a plain object that maps old text to new text, such as { '/old/folder': '/new/folder' }.",
    );
  if (Object.keys(table).length === 0) return [...runs];
  const replacement = new Replacement(table);
  const texts = runs.map((run) => JSON.stringify(replacement.run(runToJson(run))));
  const [unmet] = replacement.unmet;
  if (unmet !== undefined)
    throw new TypeError(
      `\`replace\` names ${JSON.stringify(unmet)}, but that text is not in the record. Check its spelling, or remove it.`,
    );
  const ids = runs.flatMap((run, index) => reboundIds(run, reviveDiagnostics(texts[index] as string)));
  const withIds = (text: string): string => ids.reduce((result, [from, to]) => result.split(from).join(to), text);
  return texts.map((text) => reviveDiagnostics(withIds(text)));
}
