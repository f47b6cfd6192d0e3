import { answerChecksIn, type TextCheck } from '../checks/answer-checks.js';
import type { RequireEvidenceOptions } from '../checks/claims/require-evidence.js';
import { SourceRule } from '../checks/sources/require-source.js';
import { reviveHistory } from '../diagnostics/json/revive-record.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { type ChecksByName, EVERY_TOOL, requireChecks } from '../tools/named-checks.js';
import type { ToolSpec } from '../tools/spec.js';
import { checkKeys, type Keys } from '../values/check-options.js';
import type { AuditOptions } from './audit.js';
import { isFields } from './transcript/logged-json.js';

const KEYS: Keys<AuditOptions> = {
  readOnly: 1,
  failsWhen: 1,
  sources: 1,
  evidence: 1,
  checks: 1,
  checkAnswer: 1,
  context: 1,
  history: 1,
};

const isFunction = (value: unknown): boolean => typeof value === 'function';

/** An option that is given by tool name, as a map. */
function byName<T>(given: unknown, fits: (value: unknown) => boolean, usage: string): Map<string, T> {
  if (
    !isFields(given) ||
    Symbol.iterator in given ||
    !Object.values(given).every((each) => each === undefined || fits(each))
  )
    throw new TypeError(usage);
  return new Map(Object.entries(given as Record<string, T>));
}

function readsIn(readOnly: unknown): Map<string, ToolSpec['readOnly']> {
  const isList = Array.isArray(readOnly) && readOnly.every((name) => typeof name === 'string');
  if (isList) return new Map(readOnly.map((name) => [name, true]));
  const usage =
    "readOnly takes the names of tools, as in ['get_order'], or an object such as { get_order: true, sql: (args) => … }.";
  return byName(readOnly, (each) => typeof each === 'boolean' || isFunction(each), usage);
}

/** An audit's options, checked and made ready once for any number of episodes. */
export class AuditRules {
  /** Undefined if the options don't say which tools read. */
  readonly reads: ReadonlyMap<string, ToolSpec['readOnly']> | undefined;
  readonly failsWhen: ReadonlyMap<string, ToolSpec['failsWhen']>;
  readonly sources: SourceRule | undefined;
  readonly evidence: Pick<RequireEvidenceOptions, 'readClaims'> | undefined;
  readonly checks: ChecksByName;
  readonly answerChecks: readonly TextCheck[];
  readonly context: unknown;
  readonly history: readonly RunDiagnostics[] | undefined;
  /** The tools that the options name, and those that checks have looked for and not yet found. */
  readonly namedTools: Set<string>;

  /**
   * @param moreReads Tools that read, besides those in the options.
   * @throws TypeError for a mistake in the options.
   */
  constructor(options: AuditOptions, moreReads?: readonly string[]) {
    if (!isFields(options as unknown)) throw new TypeError("audit takes options, such as { readOnly: ['get_order'] }.");
    checkKeys('audit', options, KEYS, 'strict');
    const { readOnly, failsWhen = {}, sources = {}, evidence = {}, checks = {}, checkAnswer = [] } = options;
    if (sources) checkKeys('sources', sources, { parameters: 1, except: 1, from: 1 }, 'strict');
    if (evidence) checkKeys('evidence', evidence, { readClaims: 1 }, 'strict');
    requireChecks(checks);
    this.answerChecks = answerChecksIn(checkAnswer);
    const lists = [readOnly, moreReads].filter((given) => given !== undefined);
    this.reads = lists.length > 0 ? new Map(lists.flatMap((given) => [...readsIn(given)])) : undefined;
    const usage = "failsWhen takes functions by tool name. For every tool, write failsWhen: { '*': (result) => … }.";
    this.failsWhen = byName(failsWhen, isFunction, usage);
    this.sources = sources ? new SourceRule(sources) : undefined;
    this.evidence = evidence || undefined;
    this.checks = checks;
    this.context = options.context;
    this.history = options.history && reviveHistory(options.history);
    this.namedTools = new Set([...(this.reads?.keys() ?? []), ...this.failsWhen.keys(), ...Object.keys(checks)]);
    this.namedTools.delete(EVERY_TOOL);
  }
}
