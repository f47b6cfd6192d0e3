import { refusesJsonForString } from '../../arguments/read-input.js';
import { reviveDiagnostics } from '../../diagnostics/json/revive-record.js';
import type { RecordRunOptions } from '../../diagnostics/live/builder.js';
import type { RunDiagnostics } from '../../diagnostics/record/types.js';
import {
  type ChecksByName,
  checksFor,
  readsTheTurn,
  requireChecks,
  requireToolNames,
  withChecks as withNamedChecks,
} from '../../tools/named-checks.js';
import type { ToolSpec } from '../../tools/spec.js';
import type { Check, ToolOptions } from '../../tools/tool.js';
import { checkKeys, type Keys } from '../../values/check-options.js';
import { messageOf } from '../../values/errors.js';
import { runsAlone } from './host-turn.js';

export type { ChecksByName };

/** A check, or several that run in order. */
export type Checks<Args, Context = unknown> = Check<Args, Context> | readonly Check<Args, Context>[];

/** What `withRecord` can be given, in every host. */
export interface HostOptions<ChecksOfTools = ChecksByName, Context = unknown>
  extends Pick<RecordRunOptions, 'history' | 'onEvent'> {
  /** The run's name on the record. By default, the name that the host has for the agent. */
  readonly agentName?: string | undefined;
  /** Checks for the tools, by name. They run after any that a tool has already. */
  readonly checks?: ChecksOfTools | undefined;
  /** Trusted values for checks and onrecord's tools. By default, the host's own context. */
  readonly context?: Context;
  /** For the host's own tools: `ignore` drops an undeclared key instead of refusing the call. */
  readonly unknownKeys?: ToolOptions['unknownKeys'];
  /** For each tool that has no `jsonForString` of its own. */
  readonly jsonForString?: ToolOptions['jsonForString'];
  /** Is given the final record, however the run ended. What it throws becomes a process warning. */
  readonly onRecord?: ((diagnostics: RunDiagnostics) => unknown) | undefined;
}

const HOST_KEYS: Keys<HostOptions> = {
  agentName: 1,
  checks: 1,
  context: 1,
  unknownKeys: 1,
  jsonForString: 1,
  onRecord: 1,
  history: 1,
  onEvent: 1,
};

/**
 * Options as a run reads them, with the history revived.
 * @throws TypeError for a mistake in them, now: hosts swallow what their callbacks throw.
 */
export function readOptions(given: HostOptions<object, unknown>): HostOptions {
  checkKeys('withRecord', given, HOST_KEYS);
  const options = given as HostOptions;
  requireChecks(options.checks ?? {});
  const { unknownKeys = 'refuse' } = options;
  if (unknownKeys !== 'refuse' && unknownKeys !== 'ignore') {
    throw new TypeError(`unknownKeys must be "refuse" or "ignore", not "${unknownKeys}".`);
  }
  refusesJsonForString(options.jsonForString);
  return { ...options, history: options.history?.map((saved) => reviveDiagnostics(saved)) };
}

/**
 * @param more The host can add tools later, so only what looks like a misspelling is a mistake.
 * @throws TypeError for a check that guards nothing, since its author believes that it does.
 */
export function requireCheckedTools({ checks = {} }: HostOptions, names: readonly string[], more = false): void {
  requireToolNames('checks', checks, names, more);
}

/** Whether a tool runs alone, for what it has itself or for a check from the options. */
export function isChecked(own: ToolSpec | undefined, name: string, { checks = {} }: HostOptions): boolean {
  return readsTheTurn({ checks: checksFor(name, checks) }) || runsAlone(own);
}

/** A tool under the host's name for it, with the checks that the options add. */
export function withChecks(spec: ToolSpec, name: string, { checks = {} }: HostOptions): ToolSpec {
  return withNamedChecks(spec, name, checks);
}

/** Hands over a final record. It never rejects, so that a failed save can't pass for a failed run. */
export async function deliver(diagnostics: RunDiagnostics, onRecord: HostOptions['onRecord']): Promise<void> {
  try {
    await onRecord?.(diagnostics);
  } catch (cause) {
    const warning = new Error(`onRecord of "${diagnostics.agentName}" threw: ${messageOf(cause)}`, { cause });
    process.emitWarning(Object.assign(warning, { name: 'OnrecordObserverWarning' }));
  }
}
