import { blueprintOf } from '../agent/blueprint.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { allCallsOf } from '../diagnostics/record/walk-runs.js';
import { ownTools } from '../tools/ai-sdk/from-ai-sdk.js';
import { type AnyTool, declaredNameOf, isTool, specOf } from '../tools/spec.js';
import { matcherOf, type ToolMatcher, type ToolReference } from '../tools/tool-reference.js';
import { nearest } from '../values/nearest.js';

type Named = Parameters<ToolMatcher['matches']>[0];

function toolsBelow(tools: readonly AnyTool[]): Named[] {
  return tools.flatMap((tool) => {
    const spec = specOf(tool);
    const below = spec.agent ? toolsBelow(Object.values(ownTools(blueprintOf(spec.agent).options.tools ?? []))) : [];
    return [{ toolName: tool.name, declaredName: declaredNameOf(spec) }, ...below];
  });
}

/**
 * Makes a test for the calls whose functions must not run. Stubbing a tool also stubs its renamed copies.
 * @throws TypeError for a name that no tool has: a misspelling would let the real function run.
 */
export function stubMatcher(
  stub: readonly ToolReference[],
  tools: readonly AnyTool[],
  recorded: RunDiagnostics,
): ToolMatcher['matches'] {
  const known = [...toolsBelow(tools), ...allCallsOf(recorded)];
  const matchers = stub.map((reference) => {
    const { name, matches } = matcherOf(isTool(reference) ? specOf(reference).source : reference);
    if (isTool(reference) || known.some(matches)) return matches;
    const close = nearest(name, new Set(known.map(({ toolName }) => toolName)));
    throw new TypeError(
      `\`stub\` names "${name}", and no tool has that name. ${close ? `Did you mean "${close}"?` : 'Check the spelling, or pass the tool instead of its name.'}`,
    );
  });
  return (call) => matchers.some((matches) => matches(call));
}
