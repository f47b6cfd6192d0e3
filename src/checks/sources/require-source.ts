import { isSnapshot } from '../../diagnostics/record/snapshot.js';
import type { RunDiagnostics, ValueSource } from '../../diagnostics/record/types.js';
import { CallContext } from '../../tools/call/call-context.js';
import { IGNORES_THE_TURN, MAY_ASK, NEEDS_A_CALL } from '../../tools/named-checks.js';
import type { Objection, ToolContext } from '../../tools/tool.js';
import { checkKeys } from '../../values/check-options.js';
import { messageOf } from '../../values/errors.js';
import { toPlainText } from '../../values/plain-json.js';
import { shorten } from '../../values/shorten.js';
import { type ActionOption, type Finding, type OneOrMore, objecting } from '../requirement.js';
import { leavesIn, printPath } from '../trail/leaves.js';
import { Trail } from '../trail/trail.js';
import { type AllowedSource, AllowedSources } from './allowed-sources.js';
import { identifiersIn } from './identifiers.js';
import { isDeclaredValue, isUnder, requireParameters } from './parameters.js';
import { findSource, type SourceFilter, wasCoined } from './source-index.js';

/** Which arguments `requireSource` looks at, and which sources it accepts. */
export interface RequireSourceOptions extends ActionOption {
  /**
   * Check only these parameters, whatever their values look like. Each is a name at any depth, or a path such as
   * `payee.iban`. By default the check finds the identifiers by their names and forms.
   */
  readonly parameters?: OneOrMore<string>;
  /** Parameters to ignore, such as an id that the model is meant to make up. */
  readonly except?: OneOrMore<string>;
  /**
   * Accept only these sources, as in `['user', { tool: listPayees, field: 'iban' }]`. By default, any source counts.
   */
  readonly from?: OneOrMore<AllowedSource>;
}

/** A value in a call's arguments that has no source. */
export interface Unsourced {
  readonly argument: string;
  readonly value: string;
}

type Call = ToolContext | undefined;

const MAX_LISTED = 5;
const FROM_USER: SourceFilter = { accepts: ({ kind }) => kind === 'user' };

/** The source of a value that the model completed from a part, in one of the ways that are allowed. */
function sourceOfPart(value: string, trail: Trail): ValueSource | undefined {
  // People leave the letters off a long id: "order 5490111" for `W5490111`.
  const digits = /^#?[a-z]{1,4}[-_]?(\d{6,})$/i.exec(value)?.[1];
  if (digits) return findSource(digits, trail, FROM_USER);
  // Some ids are names, spelled from what the user calls the thing: "the living room light" for `light.living_room`.
  if (/^[a-z]+(?:[._-][a-z]+){1,3}$/i.test(value) && /[_-]/.test(value)) {
    const sources = value.split(/[._-]/).map((word) => findSource(word, trail, FROM_USER));
    return sources.every(Boolean) ? sources[0] : undefined;
  }
  // Pages link to `/pricing`, and leave out their own host.
  const [, host, path] = /^(https?:\/\/[^/]+)(\/.{2,})$/.exec(value) ?? [];
  return host && findSource(host, trail) ? findSource(path, trail) : undefined;
}

/** Finds the values that lack a source, and notes on the call where the others came from. */
export class SourceRule {
  readonly #parameters: readonly string[] | undefined;
  readonly #except: readonly string[];
  readonly #allowed: AllowedSources | undefined;

  /** @throws TypeError for an option that would leave the check without effect. */
  constructor(options: RequireSourceOptions) {
    const names = (key: 'parameters' | 'except'): string[] | undefined => {
      if (!Object.hasOwn(options, key)) return undefined;
      const listed: unknown[] = [options[key]].flat();
      if (listed.every((name) => typeof name === 'string') && (listed.length > 0 || key === 'except')) return listed;
      throw new TypeError(`requireSource: ${key} must be a parameter's name or a list of names, such as ['orderId'].`);
    };
    this.#parameters = names('parameters');
    this.#except = names('except') ?? [];
    this.#allowed = Object.hasOwn(options, 'from') ? new AllowedSources([options.from].flat()) : undefined;
  }

  unsourcedIn(args: unknown, diagnostics: RunDiagnostics, call: Call): Unsourced[] {
    const live = call instanceof CallContext ? call : undefined;
    const trail = Trail.of(diagnostics);
    const filter = this.#allowed?.on(trail);
    const parameters = this.#parameters;
    if (live && parameters) requireParameters(parameters, live, trail, args);
    const unsourced: Unsourced[] = [];
    for (const leaf of leavesIn(toPlainText(args))) {
      const { path, text, type } = leaf;
      if (isUnder(path, this.#except) || (parameters && !isUnder(path, parameters))) continue;
      const isValue = type !== 'key' && text.trim() !== '' && !(type === 'literal' && /^[tfn]/.test(text));
      for (const value of parameters ? (isValue ? [text] : []) : identifiersIn(leaf, call?.toolName ?? '')) {
        const argument = printPath(path);
        const source =
          findSource(value, trail, filter) ?? (filter || parameters ? undefined : sourceOfPart(value, trail));
        if (source) live?.noteSource({ argument, ...source });
        else if (filter || !(wasCoined(value, trail) || (live && isDeclaredValue(value, live.schema))))
          unsourced.push({ argument, value });
      }
    }
    return unsourced;
  }

  /** What is wrong, in words. */
  findingFor(unsourced: readonly Unsourced[], diagnostics: RunDiagnostics): Finding {
    const named = unsourced
      .slice(0, MAX_LISTED)
      .map(({ argument, value }) => `${JSON.stringify(shorten(value, 120))} (${argument})`);
    const more = unsourced.length > MAX_LISTED ? ` and ${unsourced.length - MAX_LISTED} more` : '';
    const values = `${named.join(', ')}${more}`;
    const allowed = this.#allowed?.describe(Trail.of(diagnostics));
    return allowed
      ? {
          problem: `${values} did not come from ${allowed}.`,
          advice: 'Use a value from there, or tell the user that you can not go on without one.',
        }
      : {
          problem: `${values} came from neither the user, the instructions nor a tool's result.`,
          advice: 'Do not guess. Copy the exact value, look it up with a tool, or ask the user for it.',
        };
  }
}

/**
 * Returns a check that stops the model from making up an id, an address, an account number or a URL. Each identifier in
 * a call's arguments must come from the user, the instructions, the run's `context` or a tool's result (see
 * `sourceOf`). Prose, amounts, dates and new names are ignored. The call's `check.sources` records each source.
 *
 * Use it as `checks: { '*': requireSource() }`, or with a tool's `withCheck`.
 * @throws TypeError for a mistake in the options.
 */
export function requireSource(
  options: RequireSourceOptions = {},
): (args: unknown, diagnostics: RunDiagnostics, call?: Call) => Objection | undefined {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new TypeError("requireSource takes options, such as { parameters: 'orderId' }.");
  // biome-ignore lint/complexity/noArguments: only a caller that takes this function for a check passes a record.
  if (isSnapshot(arguments[1])) throw new TypeError('requireSource makes a check, so call it: requireSource().');
  checkKeys('requireSource', options, { parameters: 1, except: 1, from: 1, action: 1 }, 'strict');
  const rule = new SourceRule(options);
  const object = objecting(options);
  const check = (args: unknown, diagnostics: RunDiagnostics, call?: Call): Objection | undefined => {
    try {
      const unsourced = rule.unsourcedIn(args, diagnostics, call);
      return unsourced.length > 0 ? object(rule.findingFor(unsourced, diagnostics)) : undefined;
    } catch (error) {
      // A check that is only being watched must not stop a call, even for a mistake in its options.
      if (options.action === 'note') return { note: messageOf(error) };
      throw error;
    }
  };
  // The call need not wait for the other calls of its reply: the model has not seen their results.
  return Object.assign(
    check,
    { [IGNORES_THE_TURN]: true, [NEEDS_A_CALL]: 'requireSource()' },
    options.action === 'ask' && { [MAY_ASK]: true },
  );
}
