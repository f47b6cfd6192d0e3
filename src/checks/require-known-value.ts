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

/** Options for `requireKnownValue`. */
export interface RequireKnownValueOptions {
  /** The tools whose results count. By default, all. */
  readonly from?: OneOrMore<ToolReference>;
  /**
   * Only fields of this name count, at any depth. The value must equal the field, or an item if the field is a list. By
   * default the value may be anywhere in a result.
   */
  readonly field?: string;
}

/**
 * Returns a check that refuses a value unless an earlier successful tool result contains it. Prefer `requireSource`,
 * which also accepts what the user wrote, and is not fooled by a tool that echoes its arguments.
 * @param pick A parameter's name, or a function that returns the value. For a list, every item must be known.
 * @throws TypeError for a missing `pick` or an unknown option.
 */
export function requireKnownValue<Claim>(
  pick: (keyof NoInfer<Claim> & string) | ((claim: Claim) => unknown),
  options?: RequireKnownValueOptions & { readonly action?: 'refuse' },
): Requirement<Claim>;
/**
 * Returns a check that objects to a value that is in no earlier successful result. `action` can ask or note instead of
 * refusing.
 */
export function requireKnownValue<Claim>(
  pick: (keyof NoInfer<Claim> & string) | ((claim: Claim) => unknown),
  options: RequireKnownValueOptions & ActionOption,
): Requirement<Claim, Objection>;
export function requireKnownValue<Claim>(
  pick: (keyof Claim & string) | ((claim: Claim) => unknown),
  options: RequireKnownValueOptions & ActionOption = {},
): Requirement<Claim, Objection> {
  if (pick === undefined || pick === null)
    throw new TypeError(
      "requireKnownValue needs a parameter's name or a function, as in requireKnownValue('orderId').",
    );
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
