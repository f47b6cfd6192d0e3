import { type Tool as HostTool, type JSONSchema7, jsonSchema, type ToolResultPart } from 'ai';
import type { Temporal } from 'temporal-polyfill';
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { ToolOutput, ToolOutputPart } from '../../diagnostics/record/messages.js';
import { outputOf } from '../../tools/call/endings.js';
import { isToolContent, type ToolContent } from '../../tools/content.js';
import type { Failure } from '../../tools/failure.js';
import { type AnyTool, SPEC, specOf, toolsByName } from '../../tools/spec.js';
import type { Tool } from '../../tools/tool.js';
import type { Decimal } from '../../values/decimal.js';
import { looksMarked } from '../../values/marks.js';
import { toPlainJson } from '../../values/plain-json.js';
import { failWithoutRecord } from '../host/host-tools.js';
import { outputForAi6 } from './ai-6/outputs.js';
import { isAi6 } from './major.js';
import type { ToolOf } from './types.js';

type WrittenAsText =
  | bigint
  | Decimal
  | Date
  | URL
  | Uint8Array
  | Temporal.ZonedDateTime
  | Temporal.Duration
  | Temporal.Instant
  | Temporal.PlainDate
  | Temporal.PlainTime
  | Temporal.PlainDateTime;

/** A value as the AI SDK holds it. */
type Plain<T> = T extends WrittenAsText
  ? string
  : T extends string | number | boolean | null | undefined
    ? T
    : T extends ReadonlySet<infer Item>
      ? Plain<Item>[]
      : T extends ReadonlyMap<infer Key, infer Item>
        ? Key extends string
          ? Record<string, Plain<Item>>
          : [Plain<Key>, Plain<Item>][]
        : T extends object
          ? { [Key in keyof T]: Plain<T[Key]> }
          : T;

/** What `toAiSdkTools` returns. Inputs and outputs are typed as the JSON that the AI SDK sees. `~args` is never set: it only types a check's arguments. */
export type AiSdkTools<Tools> = {
  -readonly [Name in keyof Tools]: Tools[Name] extends Tool<infer Args, infer Result, never>
    ? ToolOf<Plain<Args>, Plain<Exclude<Result, Failure>>> & { readonly '~args'?: [Args] }
    : never;
};

function forHost(output: ToolOutput): ToolResultPart['output'] {
  return (isAi6() ? outputForAi6(output) : output) as ToolResultPart['output'];
}

/** What the model is sent for a result: the same text as in our own loop, with images and files as parts. */
export function modelOutputOf(result: unknown, resultText: string): ToolResultPart['output'] {
  return forHost(outputOf({ outcome: 'succeeded', result, resultText }));
}

/** A result as the JSON that a client gets. Data that looks like `toolContent(…)` goes as text, so that it comes back as data. */
export function clientOutputOf({ result, resultText }: Pick<CallEnd, 'result' | 'resultText'>): unknown {
  return !isToolContent(result) && looksMarked(Object(result)) ? resultText : toPlainJson(result);
}

function isOutputPart(part: ToolOutputPart): boolean {
  if (part?.type === 'file') return typeof part.data?.data === 'string' && typeof part.mediaType === 'string';
  return typeof (part?.type === 'text' ? part.text : part?.type === 'file-url' && part.url) === 'string';
}

function toAiSdkTool(tool: AnyTool): HostTool {
  const hostTool: HostTool = {
    description: tool.description,
    inputSchema: jsonSchema(tool.inputSchema as JSONSchema7),
    execute: () => failWithoutRecord(tool.name),
    // `convertToModelMessages` calls this for the results that a client sends back.
    toModelOutput: ({ output }) => {
      const { __onrecordContent: marked, parts } = Object(output) as ToolContent;
      if (marked === true && Array.isArray(parts) && parts.every(isOutputPart))
        return forHost({ type: 'content', value: parts });
      return typeof output === 'string' ? { type: 'text', value: output } : { type: 'json', value: output ?? null };
    },
  };
  return Object.assign(hostTool, { [SPEC]: specOf(tool) });
}

/**
 * Converts onrecord tools to AI SDK tools, under the same keys. They keep their checks, timeouts and `needsApproval`,
 * and can be mixed with other AI SDK tools. They throw if the AI SDK calls them without `withRecord`.
 * @throws TypeError if `tools` is a list, or if a value is not an onrecord tool.
 */
export function toAiSdkTools<const Tools extends Readonly<Record<string, AnyTool>>>(tools: Tools): AiSdkTools<Tools> {
  if (Array.isArray(tools))
    throw new TypeError(
      'toAiSdkTools was given a list, but the AI SDK takes tools by name. Write toAiSdkTools({ refund, lookUp }).',
    );
  toolsByName(tools);
  const converted = Object.entries(tools).map(([name, tool]) => [name, toAiSdkTool(tool)]);
  return Object.fromEntries(converted) as AiSdkTools<Tools>;
}
