import { CallContext } from '../tools/call/call-context.js';
import { callsByRun } from '../tools/calls-to.js';
import type { ToolReference } from '../tools/tool-reference.js';
import { checkKeys } from '../values/check-options.js';
import { toPlainText } from '../values/plain-json.js';
import { shorten } from '../values/shorten.js';
import { mentions } from './mentions.js';
import { anyOf, EVERYWHERE, type OneOrMore, type Requirement } from './requirement.js';

/** Where `requireKnownValue` looks. */
export interface RequireKnownValueOptions {
  /** The tools whose results count. By default, all. */
  readonly from?: OneOrMore<ToolReference>;
  /** The value must be all of a field of this name, at any depth, or an item of it. By default it may be anywhere. */
  readonly field?: string;
}

/**
 * Refuses a value that no earlier successful result holds, so that the model can't invent an id or an amount.
 * @param pick The parameter's name, or a function that gives the value. Of a list, each item must be known.
 */
export function requireKnownValue<Claim>(
  pick: (keyof NoInfer<Claim> & string) | ((claim: Claim) => unknown),
  options: RequireKnownValueOptions = {},
): Requirement<Claim> {
  checkKeys('requireKnownValue', options, { from: 1, field: 1 }, 'strict');
  return (claim, diagnostics, call) => {
    if (
      typeof pick === 'string' &&
      claim[pick] === undefined &&
      call instanceof CallContext &&
      !call.mayHaveParameter(pick)
    ) {
      throw new TypeError(`requireKnownValue('${pick}') guards ${call.toolName}, which has no such parameter.`);
    }
    const all = callsByRun(diagnostics, EVERYWHERE).flat();
    const from = options.from === undefined ? undefined : anyOf(options.from, all);
    const results = all
      .filter((call) => call.succeeded && (from?.matches(call) ?? true))
      // A note before the result can quote the very value that was invented.
      .map((call) => (call.notice || call.check?.verdict === 'corrected' ? toPlainText(call.result) : call.resultText));
    const values = [typeof pick === 'function' ? pick(claim) : claim[pick]].flat().filter((value) => value != null);
    const invented = values.find((value) => !results.some((result) => mentions(result, value, options.field)));
    if (invented === undefined) return undefined;
    const source = from ? `result of ${from.name}` : 'tool result';
    return {
      refuse: `${shorten(toPlainText(invented), 120)} is in no earlier ${source}. Look it up, and do not guess.`,
    };
  };
}
