import { RUN_ERROR } from '../diagnostics/live/open-run.js';
import type { Message } from '../diagnostics/record/messages.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { RunErrorDetail, RunErrorReason, Stop } from './loop.js';

/** A run that ended without an answer. Nothing is lost: it carries the whole record, and the conversation so far. */
export class RunError extends Error {
  override readonly name = 'RunError';
  readonly reason: RunErrorReason;
  /** Present where the reason alone does not say which limit was met. */
  declare readonly detail?: RunErrorDetail;
  declare readonly diagnostics: RunDiagnostics;
  /** Every call in them has its result, so they can be sent again as they are. */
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

  /** Also recognises an error made by another copy of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && RUN_ERROR in value;
  }
}
