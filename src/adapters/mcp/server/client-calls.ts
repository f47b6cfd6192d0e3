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

/** A call as a client sent it. */
export interface IncomingCall {
  readonly id: string;
  readonly toolName: string;
  readonly text: string;
  readonly context: unknown;
  readonly signal: AbortSignal;
}

/** Runs one client's calls in the order they came, on a record that no other client shares. */
export class ClientCalls {
  readonly #service: Service;
  readonly #record: ClientRecord;
  readonly #closing = Cancellation.following([], true);
  readonly #waiting: (() => void)[] = [];
  readonly #unfinished = new Set<Promise<unknown>>();
  #running = 0;

  /** @param gap Why this client's earlier calls are unknown, if they are. */
  constructor(service: Service, gap?: string) {
    this.#service = service;
    this.#record = new ClientRecord({ ...service.options, offered: service.offered }, gap);
  }

  /** Resolves to how the call ended, whatever went wrong with it. */
  async call(call: IncomingCall): Promise<CallEnd> {
    if (this.#closing.aborted) return refused('stopped', 'The connection is closing.');
    if (this.#waiting.length >= MAX_WAITING) return refused('stopped', `${MAX_WAITING} calls are waiting already.`);
    const ending = new Promise<CallEnd>((resolve) => this.#waiting.push(() => resolve(this.#run(call))));
    this.#unfinished.add(ending);
    this.#startWaiting();
    return ending.finally(() => this.#unfinished.delete(ending));
  }

  /** Aborts the calls that are left, and ends the run once they are on record. */
  async close(): Promise<void> {
    this.#closing.abort(new Error('The MCP connection was closed.'));
    await Promise.allSettled(this.#unfinished);
    this.#record.end();
  }

  #startWaiting(): void {
    const { toolConcurrency = 1 } = this.#service.options;
    // A full record is replaced only while no call is using it.
    while (this.#waiting.length > 0 && this.#running < (this.#record.isFull ? 1 : toolConcurrency)) {
      this.#waiting.shift()?.();
    }
  }

  async #run(call: IncomingCall): Promise<CallEnd> {
    const cancellation = Cancellation.following([call.signal], true);
    const stopFollowing = this.#closing.onAbort((reason) => cancellation.abort(reason));
    if (this.#closing.aborted) cancellation.abort(this.#closing.reason);
    this.#running++;
    try {
      return await this.#record.within((run) => this.#pass(run, call, cancellation));
    } finally {
      stopFollowing();
      cancellation.dispose();
      this.#running--;
      this.#startWaiting();
    }
  }

  async #pass(run: OpenRun, call: IncomingCall, cancellation: Cancellation): Promise<CallEnd> {
    const { id, toolName, text, context } = call;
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
      // The client has parsed the model's text and printed it again, most often by way of doubles.
      delivery: { reprinted: true },
      timeoutMs: options.toolTimeoutMs,
      ask: options.approve && asking(options.approve),
    };
    return callTool(run, spec, request);
  }
}
