import { AsyncLocalStorage } from 'node:async_hooks';
import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { nearest } from '../values/nearest.js';
import { processWide } from '../values/process-wide.js';
import { type AnyTool, declaredNameOf, isTool, type SourceFunction, specOf, type ToolSpec } from './spec.js';

/** A tool, the function or method that it was made from, or its name. */
export type ToolReference = AnyTool | SourceFunction | string;

const { bySource, known, reported } = processWide('tool-names', () => ({
  bySource: new WeakMap<SourceFunction, Set<string>>(),
  known: new Set<string>(),
  reported: new Set<string>(),
}));

const declaredBySource = processWide('declared-names', () => new WeakMap<SourceFunction, Set<string>>());

const collected = processWide('unknown-tool-names', () => new AsyncLocalStorage<Set<string>>());

/** Runs `work`, in which a name that finds no calls is added to `names` and not warned of. */
export function collectingUnknownNames<T>(names: Set<string>, work: () => T): T {
  return collected.run(names, work);
}

/** Notes a tool's name, so that its function, and each tool that it is a copy of, lead to its calls. */
export function registerName(spec: Pick<ToolSpec, 'name' | 'source' | 'lineage'>): void {
  const { name, source, lineage = [] } = spec;
  known.add(name);
  for (const names of lineage) names.add(name);
  bySource.set(source, (bySource.get(source) ?? new Set<string>()).add(name));
  declaredBySource.set(source, (declaredBySource.get(source) ?? new Set<string>()).add(declaredNameOf(spec)));
}

/** Notes the name of a tool that a host runs. */
export function registerHostName(name: string): void {
  known.add(name);
}

/**
 * Warns, once for each name, that it finds no calls, which can switch a check off. It is only a warning, since a loop of
 * the user's own can have tools that we have never seen.
 */
export function warnOfToolName(name: string, problem: string, names: Iterable<string>): void {
  if (collected.getStore()?.add(name) || reported.has(name)) return;
  reported.add(name);
  const close = nearest(name, names);
  const advice = close ? `Did you mean "${close}"?` : 'Pass the tool itself, and the compiler will check it.';
  process.emitWarning(`Calls of "${name}" are looked for, and ${problem}. ${advice}`, 'OnrecordToolNameWarning');
}

function warnIfUnknown(name: string, calls: readonly ToolCallDiagnostics[]): void {
  if (!known.has(name) && !calls.some((call) => call.toolName === name && call.refusal !== 'unknown_tool'))
    warnOfToolName(name, 'no tool has that name', known);
}

/** A tool, as its calls are found on record. */
export interface ToolMatcher {
  readonly name: string;
  /** The name that it was made with. Null for a tool that is known by its name alone. */
  readonly declaredName: string | null;
  /** Whether a call is one of this tool, or of a renamed copy of it. */
  matches(call: Pick<ToolCallDiagnostics, 'toolName' | 'declaredName'>): boolean;
}

/** @param own The names that a call is taken to be of this tool by, when nothing else is known of it. */
function matcher(names: ReadonlySet<string>, declared: ReadonlySet<string>, own: ReadonlySet<string>): ToolMatcher {
  const [[name = ''], [declaredName = null]] = [own, declared];
  return {
    name,
    declaredName,
    // An unrelated tool can have the name of one of the copies. The records of earlier releases don't tell them apart.
    matches: (call) =>
      call.declaredName === null
        ? own.has(call.toolName)
        : names.has(call.toolName) && (call.declaredName === undefined || declared.has(call.declaredName)),
  };
}

/** Finds the calls that a reference stands for. Given the `calls` to be searched, it warns of a name that nothing has. */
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
      "Name the tool by itself, by the function or method that it was made from, or by its name. A host's own tool goes by its name.",
    );
  }
  if (calls) warnIfUnknown(name, calls);
  return { name, declaredName: null, matches: (call) => call.toolName === name };
}
