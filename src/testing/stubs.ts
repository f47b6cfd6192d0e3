import { blueprintOf } from '../agent/blueprint.js';
import { nearest } from '../arguments/nearest.js';
import type { RunDiagnostics } from '../diagnostics/record.js';
import { allCallsOf } from '../diagnostics/run-parts.js';
import { namesOf, type ToolReference } from '../tools/calls-to.js';
import { type AnyTool, isTool, namesBySource, specOf } from '../tools/spec.js';

function namesBelow(tools: readonly AnyTool[]): string[] {
  return tools.flatMap((tool) => {
    const { agent } = specOf(tool);
    return [tool.name, ...(agent ? namesBelow(Object.values(blueprintOf(agent).options.tools ?? [])) : [])];
  });
}

/**
 * The names of the tools whose functions must not run. A tool stands for its renamed copies too.
 * @throws TypeError for a name that no tool has: a misspelling would let the real function run.
 */
export function stubbedNames(
  stub: readonly ToolReference[],
  tools: readonly AnyTool[],
  recorded: RunDiagnostics,
): Set<string> {
  const known = new Set([...namesBelow(tools), ...allCallsOf(recorded).map(({ toolName }) => toolName)]);
  const names = stub.flatMap((reference) => {
    const published =
      typeof reference !== 'string' && namesBySource.get(isTool(reference) ? specOf(reference).source : reference);
    if (published) return [...published];
    const [name = ''] = namesOf(reference);
    if (known.has(name)) return name;
    const close = nearest(name, known);
    throw new TypeError(
      `\`stub\` names "${name}", and no tool has that name. ${close ? `Did you mean "${close}"?` : 'Pass the tool itself.'}`,
    );
  });
  return new Set(names);
}
