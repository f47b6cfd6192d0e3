import { setImmediate as nextTurn } from 'node:timers/promises';
import { calledFrom } from '../../../diagnostics/live/caller-trace.js';
import type { CallEnd } from '../../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../../diagnostics/live/open-run.js';
import { asking } from '../../../tools/call/approval.js';
import type { CallRequest } from '../../../tools/call/call-request.js';
import { callTool } from '../../../tools/call/call-tool.js';
import { Cancellation } from '../../../tools/call/cancellation.js';
import { refused, unknownTool } from '../../../tools/call/endings.js';
import { ClientRecord } from './client-record.js';
import type { Service } from './service.js';

const MAX_WAITING = 1000;
/** How many characters may wait: of one client's calls, and of all clients' together. */
const MAX_WAITING_SIZE = 64 * 1024 * 1024;
const MAX_TOTAL_WAITING_SIZE = 4 * MAX_WAITING_SIZE;

/** A call as a client sent it. */
export interface IncomingCall {
  readonly id: string;
  readonly toolName: string;
  readonly text: string;
  readonly context: unknown;
  /** The length of its message. */
  readonly size: number;
  readonly signal: AbortSignal;
  readonly traceparent: unknown;
  readonly onProgress: CallRequest['onProgress'];
}

/** Runs one client's calls in the order they came, on a record that no other client shares. */
export class ClientCalls {
  readonly #service: Service;
  readonly #record: ClientRecord;
  readonly #closing = Cancellation.following([], true);
  /** What starts each call that waits, in order. */
  readonly #waiting = new Set<() => void>();
  readonly #unfinished = new Set<Promise<unknown>>();
  #waitingSize = 0;
  #running = 0;

  /** @param gap Why this client's earlier calls are unknown, if they are. */
  constructor(service: Service, gap?: string) {
    this.#service = service;
    this.#record = new ClientRecord({ ...service.options, offered: service.offered }, gap);
  }

  /** Resolves to how the call ended, whatever went wrong with it. */
  async call(call: IncomingCall): Promise<CallEnd> {
    if (this.#closing.aborted) return refused('stopped', 'The connection is closing.');
    const mustWait = this.#waiting.size > 0 || !this.#canStart;
    const noRoom = mustWait ? this.#whyNoRoomFor(call) : undefined;
    if (noRoom) return refused('stopped', noRoom);
    const ending = mustWait ? this.#wait(call) : this.#run(call);
    this.#unfinished.add(ending);
    return ending.finally(() => this.#unfinished.delete(ending));
  }

  /** Aborts the calls that are left, and ends the run. Resolves once they are on record and their answers are on the way. */
  async close(): Promise<void> {
    this.#closing.abort(new Error('The MCP connection was closed.'));
    await Promise.allSettled(this.#unfinished);
    this.#record.end();
    // The SDK hands a result to its transport within this turn.
    await nextTurn();
  }

  get #canStart(): boolean {
    const { toolConcurrency = 1 } = this.#service.options;
    // A full record is replaced only while no call is using it.
    return this.#running < (this.#record.isFull ? 1 : toolConcurrency);
  }

  #whyNoRoomFor({ size }: IncomingCall): string | undefined {
    if (this.#waiting.size >= MAX_WAITING) return `${MAX_WAITING} calls are waiting already.`;
    const fits =
      this.#waitingSize + size <= MAX_WAITING_SIZE && this.#service.waiting.size + size <= MAX_TOTAL_WAITING_SIZE;
    return fits ? undefined : 'Too many large calls are waiting already. Send it again when they have been answered.';
  }

  /** Runs a call in its turn. If it is cancelled first, it gives up its place at once. */
  #wait(call: IncomingCall): Promise<CallEnd> {
    return new Promise((resolve) => {
      const count = (size: number): void => {
        this.#waitingSize += size;
        this.#service.waiting.size += size;
      };
      const leave = (how: () => CallEnd | Promise<CallEnd>) => (): void => {
        this.#waiting.delete(start);
        call.signal.removeEventListener('abort', cancel);
        count(-call.size);
        resolve(how());
      };
      const start = leave(() => this.#run(call));
      const cancel = leave(() => this.#cancelled(call));
      count(call.size);
      this.#waiting.add(start);
      if (call.signal.aborted) cancel();
      else call.signal.addEventListener('abort', cancel);
    });
  }

  #cancelled({ id, toolName, text, signal }: IncomingCall): CallEnd {
    const end = refused('stopped', 'It was cancelled before its turn.', signal.reason);
    // To make room in a full record would cut off the call that is running.
    if (!this.#record.isFull)
      this.#record.within((run) => run.startToolCall({ toolName, id, rawArguments: text }).end(end));
    return end;
  }

  #startWaiting(): void {
    for (const start of this.#waiting) {
      if (!this.#canStart) return;
      start();
    }
  }

  async #run(call: IncomingCall): Promise<CallEnd> {
    const cancellation = Cancellation.following([call.signal], true);
    const stopFollowing = this.#closing.onAbort((reason) => cancellation.abort(reason));
    if (this.#closing.aborted) cancellation.abort(this.#closing.reason);
    this.#running++;
    try {
      return await this.#record.within((run) =>
        calledFrom(call.traceparent, () => this.#pass(run, call, cancellation)),
      );
    } finally {
      stopFollowing();
      cancellation.dispose();
      this.#running--;
      this.#startWaiting();
    }
  }

  async #pass(run: OpenRun, call: IncomingCall, cancellation: Cancellation): Promise<CallEnd> {
    const { id, toolName, text, context, onProgress } = call;
    const { specs, options } = this.#service;
    const spec = specs.get(toolName);
    if (!spec) {
      const end = unknownTool(toolName, [...specs.keys()]);
      run.startToolCall({ toolName, id, rawArguments: text }).end(end);
      return end;
    }
    const request: CallRequest = {
      raw: text,
      id,
      context,
      cancellation,
      onProgress,
      // The client has parsed the model's text and printed it again, most often by way of doubles.
      delivery: { reprinted: true },
      timeoutMs: options.toolTimeoutMs,
      ask: options.approve && asking(options.approve),
    };
    return callTool(run, spec, request);
  }
}
