import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import { type Message, partsOf, type ToolOutput } from '../diagnostics/record/messages.js';
import { checkKeys } from '../values/check-options.js';
import { toPlainText } from '../values/plain-json.js';

/** A tool call that a scripted model asks for. */
export interface ScriptedCall {
  /** The name of the tool to call. */
  readonly name: string;
  /** A string is sent unchanged, even if malformed. Any other value becomes JSON, with every digit. Defaults to `{}`. */
  readonly args?: unknown;
  /** The call's id. Defaults to one such as `call_0_0`, which is unique for this model. */
  readonly id?: string;
}

/** One reply of a scripted model. */
export interface ScriptedReply {
  /** What the model says. Without `calls`, this is the final answer. */
  readonly text?: string;
  /** The model's reasoning text. */
  readonly reasoning?: string;
  /** The tool calls that the model asks for. */
  readonly calls?: readonly ScriptedCall[];
  /**
   * The tokens to report, or null for none. Defaults to 10 in and 5 out. `input` includes `cached`, and `output`
   * includes `reasoning`.
   */
  readonly usage?: {
    readonly input: number;
    readonly output: number;
    readonly cached?: number;
    readonly reasoning?: number;
  } | null;
  /** The finish reason. Defaults to `tool-calls` if the reply has calls, and otherwise `stop`. */
  readonly finish?: 'stop' | 'length' | 'content-filter' | 'tool-calls' | 'error' | 'other';
  /**
   * Makes the request fail. A stream delivers the reply's text and calls first. `{ status }` imitates an HTTP error,
   * which is retried at once if it is 408, 409, 429 or 5xx.
   */
  readonly error?: string | Error | { readonly status: number; readonly message?: string };
}

/** One turn of a script: a reply, or a string as shorthand for `{ text }`. */
export type ScriptedTurn = string | ScriptedReply;

/** The result of one call, as the model got it. */
export interface ScriptedToolResult {
  /** The call's id. */
  readonly id: string;
  /** The tool's name. */
  readonly name: string;
  /** The result's text, without any images or files. */
  readonly text: string;
  /** True if the result reports an error or a denial. */
  readonly isError: boolean;
}

/** A request that a scripted model got. */
export interface ScriptedRequest {
  /**
   * The whole chat as a provider gets it, instructions first. An answer check's feedback is a `user` message, and a
   * refused call is a result in a `tool` message.
   */
  readonly prompt: readonly Message[];
  /** The tools that the model was offered. */
  readonly tools: readonly {
    readonly name: string;
    readonly description?: string;
    readonly inputSchema?: JsonSchema;
  }[];
  /** The number of assistant messages in the prompt, including earlier turns. It is 0 only on a chat's first request. */
  readonly step: number;
  /** Every tool result in the prompt, including earlier turns, oldest first. */
  readonly toolResults: readonly ScriptedToolResult[];
  /** Whether the caller asked for a stream. */
  readonly streamed: boolean;
  /** The rest of what a provider would get: `temperature`, `toolChoice`, `providerOptions`, `abortSignal` and so on. */
  readonly settings: Readonly<Record<string, unknown>>;
}

/** A list with one turn for each request, or a function that returns the turn. Use a function for parallel runs. */
export type Script = readonly ScriptedTurn[] | ((request: ScriptedRequest) => ScriptedTurn | PromiseLike<ScriptedTurn>);

/** The part of the AI SDK's call options that a script reads. */
export interface CallOptions {
  readonly prompt: readonly unknown[];
  readonly tools?: readonly unknown[] | undefined;
  readonly abortSignal?: AbortSignal | undefined;
}

function textOfOutput(output: ToolOutput): string {
  if (output.type === 'execution-denied') return output.reason ?? '';
  if (output.type !== 'content') return toPlainText(output.value);
  return output.value.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

function resultsIn(prompt: readonly Message[]): ScriptedToolResult[] {
  return prompt.flatMap(partsOf).flatMap((part) => {
    if (part.type !== 'tool-result') return [];
    const { toolCallId: id, toolName: name, output } = part;
    return { id, name, text: textOfOutput(output), isError: /^(?:error|execution)-/.test(output.type) };
  });
}

/** Reads a call's options into a request. `step` and `toolResults` are getters, because each scans the whole prompt. */
export function requestOf({ prompt: given, tools = [], ...settings }: CallOptions, streamed: boolean): ScriptedRequest {
  const prompt = [...given] as Message[];
  return {
    prompt,
    tools: tools as ScriptedRequest['tools'],
    get step(): number {
      return prompt.filter(({ role }) => role === 'assistant').length;
    },
    get toolResults(): ScriptedToolResult[] {
      return resultsIn(prompt);
    },
    streamed,
    settings,
  };
}

function ranOut(turns: number, { prompt }: ScriptedRequest): Error {
  const told = resultsIn(prompt.slice(-1)).map(({ name, text }) => `\n  ${name}: ${text}`);
  const last = told.length > 0 ? ` The model was last told:${told.join('')}` : '';
  const size = `${turns} turn${turns === 1 ? '' : 's'}`;
  return new Error(`The script ran out: it has ${size}, and the model was asked again. Add a turn.${last}`);
}

const CALLS_EXAMPLE = "{ calls: [{ name: 'refund', args: { orderId: 42 } }] }";

function checked(reply: ScriptedReply): ScriptedReply {
  const { calls, usage, error } = reply;
  checkKeys('A scripted reply', reply, { text: 1, reasoning: 1, calls: 1, usage: 1, finish: 1, error: 1 });
  if (calls && !Array.isArray(calls))
    throw new TypeError(`A scripted reply's \`calls\` must be a list: ${CALLS_EXAMPLE}.`);
  for (const call of calls ?? []) {
    checkKeys('A scripted call', call, { name: 1, args: 1, id: 1 });
    if (typeof call?.name !== 'string')
      throw new TypeError(`A scripted call needs the tool's name as a string: ${CALLS_EXAMPLE}.`);
  }
  checkKeys('A scripted usage', usage, { input: 1, output: 1, cached: 1, reasoning: 1 });
  if (typeof error === 'object' && !(error instanceof Error))
    checkKeys('A scripted error', error, { status: 1, message: 1 });
  return reply;
}

/** The reply to the request with this index. @throws Error if the script has none. */
export async function replyTo(script: Script, request: ScriptedRequest, index: number): Promise<ScriptedReply> {
  if (typeof script !== 'function' && index >= script.length) throw ranOut(script.length, request);
  const turn = typeof script === 'function' ? await script(request) : script[index];
  if (typeof turn === 'string') return { text: turn };
  if (typeof turn === 'object' && turn !== null) return checked(turn);
  throw new TypeError(
    `The script has no turn for this request: it gave ${String(turn)} at step ${request.step}. A turn is a string, or an object such as { calls }.`,
  );
}
