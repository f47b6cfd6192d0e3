import { AsyncLocalStorage } from 'node:async_hooks';
import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { nearest } from '../values/nearest.js';
import { processWide } from '../values/process-wide.js';
import { type AnyTool, declaredNameOf, isTool, type SourceFunction, specOf, type ToolSpec } from './spec.js';

/** Identifies a tool: the tool itself, the function or method that it was made from, or its name. */
export type ToolReference = AnyTool | SourceFunction | string;

const { bySource, known, reported } = processWide('tool-names', () => ({
  bySource: new WeakMap<SourceFunction, Set<string>>(),
  known: new Set<string>(),
  reported: new Set<string>(),
}));

const declaredBySource = processWide('declared-names', () => new WeakMap<SourceFunction, Set<string>>());

const collected = processWide('unknown-tool-names', () => new AsyncLocalStorage<Set<string>>());

/** Runs `work`, and collects unknown tool names in `names` instead of warning about them. */
export function collectingUnknownNames<T>(names: Set<string>, work: () => T): T {
  return collected.run(names, work);
}

/** Registers a tool's name, so that its calls can be found from its function or from any tool that it was copied from. */
export function registerName(spec: Pick<ToolSpec, 'name' | 'source' | 'lineage'>): void {
  const { name, source, lineage = [] } = spec;
  known.add(name);
  for (const names of lineage) names.add(name);
  bySource.set(source, (bySource.get(source) ?? new Set<string>()).add(name));
  declaredBySource.set(source, (declaredBySource.get(source) ?? new Set<string>()).add(declaredNameOf(spec)));
}

/** Registers the name of another framework's tool, so that looking it up gives no warning. */
export function registerHostName(name: string): void {
  known.add(name);
}

/**
 * Warns once for each tool name that matches nothing, because a misspelled name can silently turn a check off. It does
 * not throw, because a user's own loop can have tools that were never registered.
 */
export function warnOfToolName(name: string, problem: string, names: Iterable<string>): void {
  if (collected.getStore()?.add(name) || reported.has(name)) return;
  reported.add(name);
  const close = nearest(name, names);
  const advice = close ? `Did you mean "${close}"?` : 'Check the name, and that the agent has this tool.';
  process.emitWarning(
    `A check or callsTo() refers to the tool "${name}", but ${problem}. ${advice}`,
    'OnrecordToolNameWarning',
  );
}

function warnIfUnknown(name: string, calls: readonly ToolCallDiagnostics[]): void {
  if (!known.has(name) && !calls.some((call) => call.toolName === name && call.refusal !== 'unknown_tool'))
    warnOfToolName(name, 'no tool has that name', known);
}

/** Recognises one tool's calls in a record. */
export interface ToolMatcher {
  readonly name: string;
  /** The tool's name before any renaming. Null if the reference was only a name. */
  readonly declaredName: string | null;
  /** Whether a call is one of this tool, or of a renamed copy of it. */
  matches(call: Pick<ToolCallDiagnostics, 'toolName' | 'declaredName'>): boolean;
}

/** @param own The names to match for a call whose `declaredName` is null. */
function matcher(names: ReadonlySet<string>, declared: ReadonlySet<string>, own: ReadonlySet<string>): ToolMatcher {
  const [[name = ''], [declaredName = null]] = [own, declared];
  return {
    name,
    declaredName,
    // An unrelated tool can share a renamed copy's name, so `declaredName` must match too. Older records lack that field.
    matches: (call) =>
      call.declaredName === null
        ? own.has(call.toolName)
        : names.has(call.toolName) && (call.declaredName === undefined || declared.has(call.declaredName)),
  };
}

/** Makes the matcher for a reference. If `calls` is given, it warns about a name that no tool and no call has. */
export function matcherOf(reference: ToolReference, calls?: readonly ToolCallDiagnostics[]): ToolMatcher {
  if (isTool(reference)) {
    const spec = specOf(reference);
    const own = new Set([spec.name]);
    return matcher(spec.lineage?.at(-1) ?? own, new Set([declaredNameOf(spec)]), own);
  }
  const names = typeof reference === 'function' && bySource.get(reference);
  if (names) {
    const declared = declaredBySource.get(reference) ?? names;
    return matcher(names, declared, declared);
  }
  const name: unknown = typeof reference === 'function' ? reference.name.replace(/^bound /, '') : reference;
  if (typeof name !== 'string' || name === '') {
    throw new TypeError(
      "Name the tool in one of three ways: an onrecord tool, the function that it was made from, or its name as a string. For another framework's tool, such as an AI SDK tool, pass the name.",
    );
  }
  if (calls) warnIfUnknown(name, calls);
  return { name, declaredName: null, matches: (call) => call.toolName === name };
}
