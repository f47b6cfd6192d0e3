import type { OpenCompletion } from '../../diagnostics/live/open-completion.js';
import { isHttpError } from '../../diagnostics/live/prices.js';
import type { ReportedTokens } from '../../diagnostics/record/tokens.js';

/**
 * Records a failed request. One that was turned down with an HTTP error cost nothing; any other may have.
 * @param tokens Given if the provider had begun to answer.
 */
export function failCompletion(completion: OpenCompletion, error: unknown, tokens?: ReportedTokens): void {
  completion.fail(error, !tokens && isHttpError(error) ? undefined : { tokens });
}
