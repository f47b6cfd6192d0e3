import type { Decoder, DecoderOptions, Schema } from '../arguments/decoder.js';
import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import type { OfferedTool } from '../diagnostics/record/run-log.js';
import type { Arguments } from '../diagnostics/record/types.js';
import type { Check, Tool, ToolContext, ToolOptions, ToolSet } from './tool.js';

/** Any function. It is only compared by identity, and never called. */
export type SourceFunction = (...args: never[]) => unknown;

/** A tool of any type, for code that only passes it on. */
export type AnyTool = Tool<unknown, unknown, never>;

/** A tool that a provider's package defines. The request has its `id` and `args`, and no description or schema. */
export interface ProviderTool {
  /** Such as `openai.web_search`. */
  readonly id: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** True if the provider runs the tool, so that no function runs in this process. */
  readonly runs: boolean;
  /** True if the result can arrive in a later reply than the call. */
  readonly defers?: boolean;
}

/** The internal form of a `Tool`, with everything that is needed to make a call. `specOf` returns it. */
export interface ToolSpec extends ToolOptions<Arguments> {
  readonly name: string;
  readonly parameters: Schema;
  readonly decoder: Decoder<Arguments>;
  /** Builds a custom decoder. It is called again when the decoding options change. Defaults to `createDecoder`. */
  readonly makeDecoder?: ((options: DecoderOptions) => Decoder<Arguments>) | undefined;
  readonly outputSchema: JsonSchema | undefined;
  readonly checks: readonly Check<Arguments>[];
  /** How many checks at the end of `checks` came from the `'*'` key. */
  readonly sharedChecks?: number | undefined;
  readonly execute: (args: Arguments, call: ToolContext) => unknown;
  /** The user's function. `callsTo` uses it to find the tool's calls. */
  readonly source: SourceFunction;
  /**
   * One set for the original tool and one for each renaming since, oldest first. A set holds that tool's name and the
   * names of all its copies, so that `callsTo(original)` also finds the calls of a renamed copy.
   */
  readonly lineage?: readonly Set<string>[] | undefined;
  /** The agent, for a tool made by `asTool`. */
  readonly agent?: unknown;
  /** The tools of `agent`. */
  readonly agentTools?: ReadonlyMap<string, OfferedTool> | undefined;
  /** Whether `agent` may pause for approval. */
  readonly canPause?: boolean | undefined;
  /** For a handoff: the name of the agent that gets the conversation. */
  readonly handsTo?: string | undefined;
  /** True for a tool that the loop adds, which only reads what the model would have been sent. `checks` skip it. */
  readonly builtIn?: boolean | undefined;
  readonly provider?: ProviderTool | undefined;
  /** Settings of an AI SDK tool that are sent to the provider unchanged. */
  readonly passedOn?: { readonly providerOptions?: object; readonly inputExamples?: readonly object[] } | undefined;
}

/** The name that a tool was made with, before any renaming. */
export function declaredNameOf({ name, lineage }: Pick<ToolSpec, 'name' | 'lineage'>): string {
  return lineage?.[0]?.values().next().value ?? name;
}

/** Returns what checks can learn about a tool that has not been called yet. */
export function offeredAs(spec: ToolSpec): OfferedTool {
  return {
    declaredName: declaredNameOf(spec),
    readOnly: spec.readOnly,
    schema: spec.decoder.schema,
    below: spec.agentTools,
  };
}

/** Whether a call is a read. Only `true` counts, because a write that is mistaken for a read could be repeated. */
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

/** Returns a tool's internal form. */
export function specOf(tool: AnyTool): ToolSpec {
  return Reflect.get(tool, SPEC);
}

/**
 * Returns the tools by name, in the order given.
 * @throws TypeError if a value is not a tool, or two tools share a name.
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
