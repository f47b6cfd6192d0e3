const BRAND = Symbol.for('onrecord.ToldError');

/** What an adapter throws inside a call when the model should hear the message itself. It must hold no secret. */
export class ToldError extends Error {
  override readonly name = 'ToldError';
  /** The work had left this process, so the call's outcome is `unknown`. The message then continues "The call …". */
  readonly mayHaveRun: boolean;

  constructor(message: string, options?: ErrorOptions & { readonly mayHaveRun?: boolean }) {
    super(message, options);
    this.mayHaveRun = options?.mayHaveRun ?? false;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Also recognises an error made by another copy of this package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === 'object' && value !== null && BRAND in value;
  }
}
