import { blueprintOf } from '../agent/blueprint.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { allCallsOf } from '../diagnostics/record/walk-runs.js';
import { type AnyTool, isTool, specOf } from '../tools/spec.js';
import { namesOf, type ToolReference } from '../tools/tool-reference.js';
import { nearest } from '../values/nearest.js';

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
    const all = [...namesOf(isTool(reference) ? specOf(reference).source : reference)];
    const [name = ''] = all;
    if (isTool(reference) || all.some((each) => known.has(each))) return all;
    const close = nearest(name, known);
    throw new TypeError(
      `\`stub\` names "${name}", and no tool has that name. ${close ? `Did you mean "${close}"?` : 'Pass the tool itself.'}`,
    );
  });
  return new Set(names);
}
