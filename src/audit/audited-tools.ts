// Reconstructs an episode's tools from the options and the record.
import type { Decoder } from '../arguments/decoder.js';
import { isNamedAsRead } from '../checks/trail/names.js';
import type { OfferedTool } from '../diagnostics/record/run-log.js';
import type { Arguments, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { EVERY_TOOL, withChecks } from '../tools/named-checks.js';
import type { ToolSpec } from '../tools/spec.js';
import type { Episode } from './episode.js';
import type { AuditRules } from './rules.js';

const ANY_ARGUMENTS = { type: 'object' };

/** Whether reads must be guessed from the tools' names. Our own records mark their reads. */
export function guessesReads({ messageIndexes, readOnly }: Episode, { reads }: AuditRules): boolean {
  return messageIndexes !== undefined && !readOnly && !reads;
}

function execute(): never {
  throw new TypeError('An audit runs no tool.');
}

/** Describes the tools of one episode to its checks. */
export class AuditedTools {
  readonly #episode: Episode;
  readonly #rules: AuditRules;

  constructor(episode: Episode, rules: AuditRules) {
    this.#episode = episode;
    this.#rules = rules;
  }

  /** A call's tool, with the user's checks. Only a run that is still in memory has the `schema`. */
  specFor(call: ToolCallDiagnostics, schema: object = ANY_ARGUMENTS): ToolSpec {
    const { toolName: name } = call;
    const { failsWhen, checks } = this.#rules;
    // Checks ask a decoder for its schema alone.
    const decoder = { schema } as Decoder<Arguments>;
    const spec: ToolSpec = {
      name,
      parameters: decoder.schema,
      decoder,
      outputSchema: undefined,
      checks: [],
      readOnly: this.#reads(call),
      failsWhen: failsWhen.get(name) ?? failsWhen.get(EVERY_TOOL),
      execute,
      source: execute,
    };
    return withChecks(spec, name, checks);
  }

  /** The tools that must have been on offer, since these calls were made. */
  offeredFor(calls: readonly ToolCallDiagnostics[]): Map<string, OfferedTool> {
    const offered = new Map<string, OfferedTool>();
    for (const call of calls) {
      const { toolName, declaredName = null, refusal } = call;
      // One write shows that a tool does not always read.
      if (refusal !== 'unknown_tool' && (offered.get(toolName)?.readOnly ?? true))
        offered.set(toolName, { declaredName, readOnly: this.#reads(call) });
    }
    // The input messages of a saved run can hold calls of other tools too.
    for (const [name, readOnly] of this.#rules.reads ?? [])
      if (!offered.has(name)) offered.set(name, { declaredName: null, readOnly });
    return offered;
  }

  #reads({ toolName, readOnly }: ToolCallDiagnostics): NonNullable<ToolSpec['readOnly']> {
    if (readOnly) return true;
    if (guessesReads(this.#episode, this.#rules)) return isNamedAsRead(toolName);
    return this.#rules.reads?.get(toolName) ?? this.#episode.readOnly?.includes(toolName) ?? false;
  }
}
