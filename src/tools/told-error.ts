const BRAND = Symbol.for('onrecord.ToldError');

/** An error whose message is sent to the model. Adapters throw it inside a call. The message must hold no secret. */
export class ToldError extends Error {
  override readonly name = 'ToldError';
  /**
   * True if the request was already sent, which makes the outcome `unknown`. The message must then complete the
   * sentence "The call …".
   */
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
