import { createDecoder, type Decoder } from '../arguments/decoder.js';
import type { TextCheck } from '../checks/answer-checks.js';
import type { RequireEvidenceOptions } from '../checks/claims/require-evidence.js';
import { SourceRule } from '../checks/sources/require-source.js';
import { wordsOfName } from '../checks/trail/names.js';
import type { Arguments, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { requireChecks, withChecks } from '../tools/named-checks.js';
import type { ToolSpec } from '../tools/spec.js';
import { checkKeys } from '../values/check-options.js';
import type { AuditOptions } from './audit.js';

const READS =
  /^(?:get|list|search|find|read|fetch|look|lookup|query|view|show|describe|retrieve|check|count|calculate|think|grep|glob|ls|cat)$/;
const ALSO_WRITES = /^(?:or|and|create|update|set|delete|remove|add|send|mark|in|out)$/;

/** Whether a tool's name says that it only reads, as `get_order` and `calendar.search_events` do. */
export function isNamedAsRead(toolName: string): boolean {
  const words = wordsOfName(toolName.split(/__|[./:]/).at(-1) ?? '');
  return READS.test(words[0] ?? '') && !words.some((word) => ALSO_WRITES.test(word));
}

let anyArguments: Decoder<Arguments> | undefined;

/** An audit's options, checked and made ready once for any number of episodes. */
export class AuditRules {
  readonly sources: SourceRule | undefined;
  readonly evidence: Pick<RequireEvidenceOptions, 'readClaims'> | undefined;
  readonly answerChecks: readonly TextCheck[];
  readonly context: unknown;
  readonly #options: AuditOptions;

  /** @throws TypeError for a mistake in the options. */
  constructor(options: AuditOptions) {
    const keys = {
      readOnly: 1,
      failsWhen: 1,
      sources: 1,
      evidence: 1,
      checks: 1,
      checkAnswer: 1,
      context: 1,
      history: 1,
    } as const;
    checkKeys('audit', options, keys, 'strict');
    const { sources = {}, evidence = {}, checks = {}, checkAnswer = [] } = options;
    if (sources) checkKeys('sources', sources, { parameters: 1, except: 1, from: 1 }, 'strict');
    if (evidence) checkKeys('evidence', evidence, { readClaims: 1 }, 'strict');
    requireChecks(checks);
    this.sources = sources ? new SourceRule(sources) : undefined;
    this.evidence = evidence || undefined;
    this.answerChecks = [checkAnswer].flat() as TextCheck[];
    this.context = options.context;
    this.#options = options;
  }

  /** A call's tool, as far as the options and the record tell of it. */
  specFor({ toolName: name, readOnly: marked, declaredName }: ToolCallDiagnostics): ToolSpec {
    const { readOnly: reads, failsWhen = {}, checks = {} } = this.#options;
    const own = <T>(byName: Readonly<Record<string, T>>, key: string): T | undefined =>
      Object.hasOwn(byName, key) ? byName[key] : undefined;
    // A tool of ours says for itself whether it reads.
    const given = !reads
      ? !declaredName && isNamedAsRead(name)
      : Array.isArray(reads)
        ? reads.includes(name)
        : own(reads as Record<string, ToolSpec['readOnly']>, name);
    const execute = (): never => {
      throw new TypeError('An audit runs no tool.');
    };
    anyArguments ??= createDecoder({ type: 'object' }) as Decoder<Arguments>;
    const spec = {
      name,
      parameters: anyArguments.schema,
      decoder: anyArguments,
      outputSchema: undefined,
      checks: [],
      readOnly: marked ?? given,
      failsWhen: own(failsWhen, name) ?? own(failsWhen, '*'),
      execute,
      source: execute,
    };
    return withChecks(spec, name, checks);
  }
}
