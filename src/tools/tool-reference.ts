import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { nearest } from '../values/nearest.js';
import { processWide } from '../values/process-wide.js';
import { type AnyTool, isTool, type SourceFunction, specOf, type ToolSpec } from './spec.js';

/** A tool, the function or method that it was made from, or its name. */
export type ToolReference = AnyTool | SourceFunction | string;

const { bySource, known, reported } = processWide('tool-names', () => ({
  bySource: new WeakMap<SourceFunction, Set<string>>(),
  known: new Set<string>(),
  reported: new Set<string>(),
}));

/** Notes a tool's name, so that its function, and each tool that it is a copy of, lead to its calls. */
export function registerName({ name, source, lineage = [] }: Pick<ToolSpec, 'name' | 'source' | 'lineage'>): void {
  known.add(name);
  bySource.set(source, (bySource.get(source) ?? new Set<string>()).add(name));
  for (const names of lineage) names.add(name);
}

/** Notes the name of a tool that a host runs. */
export function registerHostName(name: string): void {
  known.add(name);
}

// A misspelled name finds no calls, which can switch a check off. It is only a warning, since a loop of the user's own
// can have tools that we have never seen.
function warnIfUnknown(name: string, calls: readonly ToolCallDiagnostics[]): void {
  if (
    known.has(name) ||
    reported.has(name) ||
    calls.some((call) => call.toolName === name && call.refusal !== 'unknown_tool')
  )
    return;
  reported.add(name);
  const close = nearest(name, known);
  const advice = close ? `Did you mean "${close}"?` : 'Pass the tool itself, and the compiler will check it.';
  process.emitWarning(
    `Calls of "${name}" are looked for, and no tool has that name. ${advice}`,
    'OnrecordToolNameWarning',
  );
}

/** The names that a reference stands for: a tool's own, and those of its renamed copies. Given the `calls` to be searched, it warns of a name that nothing has. */
export function namesOf(reference: ToolReference, calls?: readonly ToolCallDiagnostics[]): ReadonlySet<string> {
  if (isTool(reference)) return specOf(reference).lineage?.at(-1) ?? new Set([reference.name]);
  const published = typeof reference === 'function' ? bySource.get(reference) : undefined;
  if (published) return published;
  const name: unknown = typeof reference === 'function' ? reference.name.replace(/^bound /, '') : reference;
  if (typeof name !== 'string' || name === '') {
    throw new TypeError('Name the tool by itself, by the function or method that it was made from, or by its name.');
  }
  if (calls) warnIfUnknown(name, calls);
  return new Set([name]);
}
