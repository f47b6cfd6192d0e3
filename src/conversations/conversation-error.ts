import type { RunDiagnostics } from '../diagnostics/record/types.js';

const BRAND = Symbol.for('onrecord.ConversationError');

/**
 * Why a conversation could not do what it was asked.
 *
 * - `busy`: another run of the chat lasted longer than `waitMs`.
 * - `already_decided`, `expired`, `not_waiting`: no call waits for this approval, so retrying won't help.
 * - `nothing_to_do`: there was no input, and the chat is empty, already answered, or ended by `stopWhen`.
 * - `unavailable`: the database could not be reached.
 * - `taken_over`: the run wrote nothing for `leaseMs`, and another request ended it.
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

/** A conversation refused a request, or could not save its run. If `diagnostics` is undefined, no run was started. */
export class ConversationError extends Error {
  override readonly name = 'ConversationError';
  /** What went wrong. Switch on this, and not on the message. */
  readonly code: ConversationErrorCode;
  /** The record of a run that could not be saved in full. It may show results that the stored chat lacks. */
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
