import type { Decoder, DecoderOptions, Schema } from '../arguments/decoder.js';
import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import type { OfferedTool } from '../diagnostics/record/run-log.js';
import type { Arguments } from '../diagnostics/record/types.js';
import type { Check, Tool, ToolContext, ToolOptions, ToolSet } from './tool.js';

/** Any function, as something to be recognised and not called. */
export type SourceFunction = (...args: never[]) => unknown;

/** A tool of any type, as far as code that only passes it on needs to know. */
export type AnyTool = Tool<unknown, unknown, never>;

/** A tool that a provider's package defines. The provider is told these, and no description or schema. */
export interface ProviderTool {
  /** Such as `openai.web_search`. */
  readonly id: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** The provider runs it, and so nothing here does. */
  readonly runs: boolean;
  /** Its result can come in a later reply than its call. */
  readonly defers?: boolean;
}

/** What is behind a `Tool`: all that the call path needs. */
export interface ToolSpec extends ToolOptions<Arguments> {
  readonly name: string;
  readonly parameters: Schema;
  readonly decoder: Decoder<Arguments>;
  /** Makes the decoder again when its options change, for a tool that has no ordinary one. */
  readonly makeDecoder?: ((options: DecoderOptions) => Decoder<Arguments>) | undefined;
  readonly outputSchema: JsonSchema | undefined;
  readonly checks: readonly Check<Arguments>[];
  /** How many of the last checks are for every tool. */
  readonly sharedChecks?: number | undefined;
  readonly execute: (args: Arguments, call: ToolContext) => unknown;
  /** The user's function, by which `callsTo` finds the tool. */
  readonly source: SourceFunction;
  /** For each tool that this one is a renamed copy of, and last for itself: its name and those of its copies. */
  readonly lineage?: readonly Set<string>[] | undefined;
  /** The agent, for a tool made by `asTool`. */
  readonly agent?: unknown;
  /** That agent's tools. */
  readonly agentTools?: ReadonlyMap<string, OfferedTool> | undefined;
  /** That agent may pause for approval. */
  readonly canPause?: boolean | undefined;
  /** For a handoff: the name of the agent that gets the conversation. */
  readonly handsTo?: string | undefined;
  /** It is the loop's own, and reads only what the model would have been sent. An agent's `checks` are not for it. */
  readonly builtIn?: boolean | undefined;
  readonly provider?: ProviderTool | undefined;
  /** What an AI SDK tool has for the provider, which goes there unchanged. */
  readonly passedOn?: { readonly providerOptions?: object; readonly inputExamples?: readonly object[] } | undefined;
}

/** The name that a tool was made with, before any renaming. */
export function declaredNameOf({ name, lineage }: Pick<ToolSpec, 'name' | 'lineage'>): string {
  return lineage?.[0]?.values().next().value ?? name;
}

/** A tool, as checks know it apart from its calls. */
export function offeredAs(spec: ToolSpec): OfferedTool {
  return {
    declaredName: declaredNameOf(spec),
    readOnly: spec.readOnly,
    schema: spec.decoder.schema,
    below: spec.agentTools,
  };
}

/** Whether a call changes nothing. Only a plain yes counts, since a write that passed for a read could be repeated. */
export function isRead(
  { readOnly }: { readonly readOnly?: ToolSpec['readOnly'] },
  args: Arguments | undefined,
): boolean {
  if (typeof readOnly !== 'function') return readOnly === true;
  try {
    return args !== undefined && readOnly(args) === true;
  } catch {
    return false;
  }
}

/** The key under which a tool holds its spec. */
export const SPEC: unique symbol = Symbol.for('onrecord.v1.tool');

/** Whether a value is one of our tools. */
export function isTool(value: unknown): value is AnyTool {
  return typeof value === 'object' && value !== null && SPEC in value;
}

/** What is behind a tool. */
export function specOf(tool: AnyTool): ToolSpec {
  return Reflect.get(tool, SPEC);
}

/**
 * Tools by name, in the order given.
 * @throws TypeError if one is not a tool, or two share a name.
 */
export function toolsByName(tools: ToolSet<never>): Map<string, AnyTool> {
  const byName = new Map<string, AnyTool>();
  for (const [key, tool] of Object.entries(tools)) {
    if (!isTool(tool)) {
      const fix = 'Import it from the generated .gen file, or make one with tool({ … }) or agent.asTool({ … }).';
      throw new TypeError(`tools[${JSON.stringify(key)}] is not a tool. ${fix}`);
    }
    if (byName.has(tool.name)) {
      throw new TypeError(`Two tools are named "${tool.name}". Rename one with .withOptions({ name }).`);
    }
    byName.set(tool.name, tool);
  }
  return byName;
}
