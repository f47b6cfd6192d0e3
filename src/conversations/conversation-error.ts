import type { RunDiagnostics } from '../diagnostics/record/types.js';

const BRAND = Symbol.for('onrecord.ConversationError');

/**
 * Why a conversation could not do what it was asked.
 *
 * - `busy`: another run went on for longer than `waitMs`.
 * - `already_decided`, `expired`, `not_waiting`: the approval can't be decided, now or later.
 * - `nothing_to_do`: there was no input, and the chat is empty or has its answer.
 * - `unavailable`: the database could not be reached.
 * - `taken_over`: the run was silent for longer than `leaseMs`, and another request ended it.
 * - `damaged`: what is stored can't be read, or was written by a newer release.
 * - `closed`: `close` has been called.
 */
export type ConversationErrorCode =
  | 'busy'
  | 'already_decided'
  | 'expired'
  | 'not_waiting'
  | 'nothing_to_do'
  | 'unavailable'
  | 'taken_over'
  | 'damaged'
  | 'closed';

/** A request that a conversation refused, or could not save. Unless it has `diagnostics`, no run was started. */
export class ConversationError extends Error {
  override readonly name = 'ConversationError';
  readonly code: ConversationErrorCode;
  /** The record of a run that could not be saved to its end. It may show results that the conversation lacks. */
  declare readonly diagnostics: RunDiagnostics | undefined;

  constructor(
    code: ConversationErrorCode,
    message: string,
    more: ErrorOptions & { diagnostics?: RunDiagnostics } = {},
  ) {
    super(message, more);
    this.code = code;
    Object.defineProperties(this, { diagnostics: { value: more.diagnostics }, [BRAND]: { value: true } });
  }

  /** Also recognises an error made by another copy of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}
