import type { CallEnd } from '../diagnostics/live/open-call.js';
import type { RefusalKind } from '../diagnostics/record/types.js';

const BRAND = Symbol.for('onrecord.ToolRefusedError');

/**
 * `tool.invoke` rejects with this when the arguments were valid but the call was not allowed to run: a check refused it,
 * it was not approved, or it repeats a call whose outcome is unknown.
 */
export class ToolRefusedError extends Error {
  override readonly name = 'ToolRefusedError';
  /** Why the call was refused, such as `check`, `approval` or `repeat`. */
  readonly refusal: RefusalKind | undefined;

  constructor(toolName: string, end: Pick<CallEnd, 'refusal' | 'errorMessage' | 'error'>) {
    super(`"${toolName}" was refused: ${end.errorMessage}`, end.error === undefined ? undefined : { cause: end.error });
    this.refusal = end.refusal;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Also recognises an error made by another copy of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}
