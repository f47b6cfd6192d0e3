import type { JsonSchema } from '../arguments/schemas/json-schema.js';
import { type Message, partsOf, type ToolOutput } from '../diagnostics/record/messages.js';
import { checkKeys } from '../values/check-options.js';
import { toPlainText } from '../values/plain-json.js';

/** A tool call that a scripted model asks for. */
export interface ScriptedCall {
  readonly name: string;
  /** Text is sent as it is, however malformed. Any other value is written as JSON, with every digit. */
  readonly args?: unknown;
  readonly id?: string;
}

/** One reply of a scripted model. */
export interface ScriptedReply {
  readonly text?: string;
  readonly reasoning?: string;
  readonly calls?: readonly ScriptedCall[];
  /** 10 in and 5 out by default. Null reports none. `input` includes `cached`, and `output` includes `reasoning`. */
  readonly usage?: {
    readonly input: number;
    readonly output: number;
    readonly cached?: number;
    readonly reasoning?: number;
  } | null;
  /** By default `tool-calls` if there are any, and else `stop`. */
  readonly finish?: 'stop' | 'length' | 'content-filter' | 'tool-calls' | 'error' | 'other';
  /**
   * Fails the request; a stream first delivers the rest of the reply, if there is any. A `status` stands for an HTTP
   * error, which asks for an immediate retry if it is 408, 409, 429 or 5xx.
   */
  readonly error?: string | Error | { readonly status: number; readonly message?: string };
}

/** A reply, or just the text of an answer. */
export type ScriptedTurn = string | ScriptedReply;

/** What the model was told about one call. */
export interface ScriptedToolResult {
  readonly id: string;
  readonly name: string;
  readonly text: string;
  readonly isError: boolean;
}

/** A request that a scripted model got. */
export interface ScriptedRequest {
  /** The messages as a provider gets them, instructions first. */
  readonly prompt: readonly Message[];
  readonly tools: readonly {
    readonly name: string;
    readonly description?: string;
    readonly inputSchema?: JsonSchema;
  }[];
  /** The number of assistant messages in the prompt: 0 on a conversation's first request. */
  readonly step: number;
  /** Every tool result in the prompt, oldest first. */
  readonly toolResults: readonly ScriptedToolResult[];
  readonly streamed: boolean;
  /** The rest of what a provider would get: `temperature`, `toolChoice`, `providerOptions`, `abortSignal` and so on. */
  readonly settings: Readonly<Record<string, unknown>>;
}

/** Turns to play in order, one for each request, or a function that picks the turn. Runs in parallel need the function. */
export type Script = readonly ScriptedTurn[] | ((request: ScriptedRequest) => ScriptedTurn | PromiseLike<ScriptedTurn>);

/** What a model is called with, as far as a script cares. */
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

/** Reads a call's options into a request. What takes a pass over the prompt waits until it is asked for. */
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

function checked(reply: ScriptedReply): ScriptedReply {
  const { calls, usage, error } = reply;
  checkKeys('A scripted reply', reply, { text: 1, reasoning: 1, calls: 1, usage: 1, finish: 1, error: 1 });
  for (const call of calls ?? []) checkKeys('A scripted call', call, { name: 1, args: 1, id: 1 });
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
    `The script ran out: it gave ${String(turn)} at step ${request.step}. Give a string, or an object such as { calls }.`,
  );
}
