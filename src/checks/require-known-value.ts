import { CallContext } from '../tools/call/call-context.js';
import type { Objection } from '../tools/tool.js';
import type { ToolReference } from '../tools/tool-reference.js';
import { checkKeys } from '../values/check-options.js';
import { toPlainText } from '../values/plain-json.js';
import { shorten } from '../values/shorten.js';
import { KnownValues } from './known-values.js';
import {
  type ActionOption,
  anyOf,
  type OneOrMore,
  objecting,
  type Requirement,
  warnIfUndefined,
} from './requirement.js';
import { Trail } from './trail/trail.js';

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
  options?: RequireKnownValueOptions & { readonly action?: 'refuse' },
): Requirement<Claim>;
/** The same, but it can ask or only note. */
export function requireKnownValue<Claim>(
  pick: (keyof NoInfer<Claim> & string) | ((claim: Claim) => unknown),
  options: RequireKnownValueOptions & ActionOption,
): Requirement<Claim, Objection>;
export function requireKnownValue<Claim>(
  pick: (keyof Claim & string) | ((claim: Claim) => unknown),
  options: RequireKnownValueOptions & ActionOption = {},
): Requirement<Claim, Objection> {
  checkKeys('requireKnownValue', options, { from: 1, field: 1, action: 1 }, 'strict');
  warnIfUndefined('requireKnownValue', options, 'from');
  const object = objecting(options);
  return (claim, diagnostics, call) => {
    if (
      typeof pick === 'string' &&
      claim[pick] === undefined &&
      call instanceof CallContext &&
      !call.mayHaveParameter(pick)
    ) {
      throw new TypeError(`requireKnownValue('${pick}') guards ${call.toolName}, which has no such parameter.`);
    }
    const trail = Trail.of(diagnostics);
    const known = trail.index(KnownValues);
    const from = options.from === undefined ? undefined : anyOf(options.from, trail);
    const values = [typeof pick === 'function' ? pick(claim) : claim[pick]].flat().filter((value) => value != null);
    const invented = values.find((value) => !known.has(value, from?.matches ?? (() => true), options.field));
    if (invented === undefined) return undefined;
    const source = from ? `result of ${from.name}` : 'tool result';
    return object({
      problem: `${shorten(toPlainText(invented), 120)} is in no earlier ${source}.`,
      advice: 'Look it up, and do not guess.',
    });
  };
}
