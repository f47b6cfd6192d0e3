import { RUN_ERROR } from '../diagnostics/live/open-run.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { RunErrorDetail, RunErrorReason, Stop } from './loop.js';

/**
 * The error that a failed run rejects with. It has the run's whole record and its messages, so you can see which tools
 * had already run, and continue the conversation.
 */
export class RunError extends Error {
  override readonly name = 'RunError';
  /** Why the run failed. Branch on this, not on the message. */
  readonly reason: RunErrorReason;
  /** Which limit was reached, for some failures with the reason `max_steps` or `budget`. */
  declare readonly detail?: RunErrorDetail;
  /** The run's record, up to the failure. Not enumerable, so logging the error does not print it. */
  declare readonly diagnostics: RunDiagnostics;
  /** The conversation so far. Every call has a result, so you can pass these to another run. Not enumerable. */
  declare readonly messages: Message[];

  constructor(stop: Stop, run: { diagnostics: RunDiagnostics; messages: Message[]; cause?: unknown }) {
    super(stop.message, { cause: run.cause });
    this.reason = stop.reason;
    if (stop.detail) this.detail = stop.detail;
    // Not enumerable, so that logging the error does not log the whole conversation.
    Object.defineProperties(this, {
      diagnostics: { value: run.diagnostics },
      messages: { value: run.messages },
      [RUN_ERROR]: { value: true },
    });
  }

  /** Makes `instanceof` also match an error from another installed copy of onrecord. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && RUN_ERROR in value;
  }
}
