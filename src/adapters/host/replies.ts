import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';

/** Records a failed request. One that was turned down with an HTTP error cost nothing; any other may have. */
export function failCompletion(completion: OpenCompletion, error: unknown, tokens?: ReportedTokens): void {
  const status: unknown = Reflect.get(Object(error), 'status');
  completion.fail(error, typeof status === 'number' && status >= 400 ? undefined : { tokens });
}
