import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { LLMResult } from '@langchain/core/outputs';
import { type ArgumentMeter, TOO_LARGE } from '../../agent/model/argument-meter.js';
import { peek } from '../../values/read-safely.js';
import { currentHostRun, type HostRun } from '../host/host-run.js';

/** A call's own text, in whichever of its places a provider package keeps it. */
export interface Written {
  readonly id?: string | undefined;
  readonly name?: string | undefined;
  args?: string | undefined;
  /** How many deltas it came in, where they were heard. */
  pieces?: number;
}

/** What LangChain tells its callbacks of a reply, and leaves out of the message. */
export interface Overheard {
  /** A streamed reply's finish reason is only here. */
  readonly generationInfo?: Record<string, unknown> | undefined;
  /** In version 3 of the event stream, so is the text of its calls. */
  readonly calls?: readonly Written[];
}

interface BlockEvent {
  readonly event: string;
  readonly index?: number;
  readonly content?: Written & { readonly type?: string };
  readonly delta?: { readonly type?: string; readonly args?: string; readonly fields?: { readonly args?: unknown } };
}

type NewTokenHandler = NonNullable<BaseCallbackHandler['handleLLMNewToken']>;

const overheard = new WeakMap<object, Overheard>();

/** The meter of each run's request that is under way. */
export const meters: WeakMap<HostRun, ArgumentMeter> = new WeakMap();

/** Counts a piece of a call. @throws If the call has passed its size limit, which ends the model's stream. */
function count(id: string, { name, args }: Written): void {
  const hostRun = currentHostRun();
  const meter = hostRun && meters.get(hostRun);
  if (name) meter?.start(id, name);
  meter?.add(id, args);
  if (meter?.overrun !== undefined) throw new RangeError(TOO_LARGE);
}

/** What was overheard of a reply. */
export function overheardOf(message: object): Overheard {
  return overheard.get(message) ?? {};
}

/** Listens to the models of one run. It does not change whether they stream. */
export class ReplyListener extends BaseCallbackHandler {
  override name = 'onrecord';
  override awaitHandlers = true;
  override raiseError = true;
  /** A sub-agent's replies are heard by the listeners of the runs above it too, and each must count by itself. */
  readonly #id = crypto.randomUUID();
  /** The calls of each reply under way, by the index of their block. */
  readonly #replies = new Map<string, Map<number | undefined, Written>>();

  override handleLLMNewToken(...[, , runId, , , fields]: Parameters<NewTokenHandler>): void {
    const pieces = peek(peek(fields?.chunk, 'message'), 'tool_call_chunks') as
      | (Written & { index?: number })[]
      | undefined;
    for (const piece of pieces ?? []) count(`${this.#id} ${runId} ${piece.index}`, piece);
  }

  override handleChatModelStreamEvent(streamEvent: object, runId: string): void {
    const { event, index, content, delta } = streamEvent as BlockEvent;
    const calls = this.#replies.get(runId) ?? new Map<number | undefined, Written>();
    const call = calls.get(index);
    const before = call?.args?.length ?? 0;
    this.#replies.set(runId, calls);
    if (event === 'content-block-start' && content?.type === 'tool_call_chunk') calls.set(index, { ...content });
    else if (call && delta?.type === 'tool-call-delta') call.args = (call.args ?? '') + (delta.args ?? '');
    else if (call && typeof delta?.fields?.args === 'string') call.args = delta.fields.args;
    if (call && (delta?.args || delta?.fields?.args)) call.pieces = (call.pieces ?? 0) + 1;
    if (call)
      count(`${this.#id} ${runId} block ${index}`, { name: call.name, args: delta?.args ?? call.args?.slice(before) });
  }

  override handleLLMEnd({ generations }: LLMResult, runId: string): void {
    const generation = generations[0]?.[0];
    const message: object | undefined = Reflect.get(generation ?? {}, 'message');
    // A block that began empty and got no deltas may have come whole, at its end.
    const calls = [...(this.#replies.get(runId)?.values() ?? [])].map((call) => ({
      ...call,
      args: call.args || undefined,
    }));
    this.#replies.delete(runId);
    if (message) overheard.set(message, { generationInfo: generation?.generationInfo, calls });
  }
}
