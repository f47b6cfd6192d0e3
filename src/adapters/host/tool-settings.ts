// What the options of `withRecord` say about one tool.
import type { OpenCall } from '../../diagnostics/live/open-call.js';
import type { OfferedTool } from '../../diagnostics/record/run-log.js';
import { hasReadOnlyHint } from '../../tools/ai-sdk/ai-sdk-tool.js';
import { checksFor, EVERY_TOOL, readsTheTurn, withChecks } from '../../tools/named-checks.js';
import { declaredNameOf, isRead, offeredAs, type ToolSpec } from '../../tools/spec.js';
import { ownSpecOf } from './host-tools.js';
import type { HostOptions } from './options.js';

/** What is known of a tool without reading its schema. */
export type ToolFacts = Pick<ToolSpec, 'name' | 'lineage' | 'readOnly' | 'failsWhen'>;

/** The tools that an MCP server has marked `readOnlyHint`, where the host leaves the mark off its own tool. */
export const hintedReads: WeakSet<object> = new WeakSet();

/** The setting under a tool's name comes first, then the tool's own, then that for every tool. */
function settingFor<Setting>(
  name: string,
  own: Setting | undefined,
  byName: Readonly<Record<string, Setting | undefined>> = {},
): Setting | undefined {
  return (Object.hasOwn(byName, name) ? byName[name] : undefined) ?? own ?? byName[EVERY_TOOL];
}

/** The facts about a host's tool, which may be one of ours. */
export function factsOf(name: string, hostTool: object, options: HostOptions): ToolFacts {
  const own = ownSpecOf(hostTool);
  return {
    name,
    lineage: own?.lineage,
    readOnly: settingFor(
      name,
      own?.readOnly ?? (hasReadOnlyHint(hostTool) || hintedReads.has(hostTool) || undefined),
      options.readOnly,
    ),
    failsWhen: settingFor(name, own?.failsWhen, options.failsWhen),
  };
}

/** A host's tool, as checks know it apart from its calls. Its schema is only read for a check that wants it. */
export function offered(name: string, hostTool: object, options: HostOptions, readSchema: () => unknown): OfferedTool {
  const own = ownSpecOf(hostTool);
  const { readOnly } = factsOf(name, hostTool, options);
  if (own) return { ...offeredAs(own), readOnly };
  let read: { readonly schema?: object } | undefined;
  return {
    declaredName: name,
    readOnly,
    get schema(): object | undefined {
      try {
        read ??= { schema: readSchema() as object | undefined };
      } catch {
        read = {};
      }
      return read.schema;
    },
  };
}

/** A tool's spec under the host's name for it, with all that the options add. */
export function configured(spec: ToolSpec, name: string, hostTool: object, options: HostOptions): ToolSpec {
  const { readOnly, failsWhen } = factsOf(name, hostTool, options);
  return { ...withChecks(spec, name, options.checks ?? {}), readOnly, failsWhen };
}

/** Sets `declaredName` and `readOnly` on a call that is recorded without being prepared or run. */
export function describeCall(entry: OpenCall, tool: ToolFacts): void {
  entry.declaredName = declaredNameOf(tool);
  if (isRead(tool, entry.arguments)) entry.readOnly = true;
}

/** Whether a tool has code that may read the record, and so must see the turn's earlier calls on it. */
export function runsAlone(spec: ToolSpec | undefined): boolean {
  return spec !== undefined && (readsTheTurn(spec) || typeof spec.needsApproval === 'function');
}

/** Whether a tool runs alone, for what it has itself or for a check from the options. */
export function isChecked(own: ToolSpec | undefined, name: string, { checks = {} }: HostOptions): boolean {
  return readsTheTurn({ checks: checksFor(name, checks) }) || runsAlone(own);
}
