import { completionToJson } from '../diagnostics/record/entries.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { findRun } from '../diagnostics/record/walk-runs.js';
import { toMarkdown } from '../diagnostics/transcript.js';
import type { StoredTree } from '../store/read-run.js';
import { callInContext } from '../viewer/call-in-context.js';
import { detailsOf } from '../viewer/details.js';
import { outlineOf } from '../viewer/outline.js';
import { withPauses } from '../viewer/pauses.js';
import { seenBy } from '../viewer/seen.js';
import { findStep } from '../viewer/steps.js';
import { harmless } from '../viewer/wording.js';
import { readOptions, UsageError } from './command.js';
import { detailLines, outlineLines, seenLines } from './show-lines.js';
import { print, printJson, reading, STORE_HELP, STORE_OPTION } from './terminal.js';

/** The help of `onrecord show`. */
export const help = `Usage: onrecord show <run> [step] [options]

Shows a stored run with its steps, sub-agents and tokens. <run> is a run's id, or the start of
the id.

[step] is a number from the STEP column, and shows that step alone. For a tool call, you see the
arguments as sent and as decoded, the result, and what the tool could see.

Options:
      --json            Print the run or the step as JSON. reviveDiagnostics reads a run's JSON
      --markdown        Print the whole run as a transcript
${STORE_HELP}`;

const MESSAGES_SHOWN = 5;

function stepJson(tree: StoredTree, sequence: number): unknown {
  const step = findStep(tree, tree.record.runId, sequence)?.step;
  // The saved form has a request as its difference from an earlier one. Print it whole, so that it can be read alone.
  return step && 'tokens' in step ? { ...completionToJson(step), requestMessages: step.requestMessages } : step;
}

/** Runs `onrecord show`. */
export function run(args: readonly string[]): number {
  const flag = { type: 'boolean' } as const;
  const { values, positionals } = readOptions(args, { ...STORE_OPTION, json: flag, markdown: flag });
  const [start, step, extra] = positionals;
  if (!start) throw new UsageError("Give a run's id. `onrecord runs` lists them.");
  if (extra !== undefined || !/^\d+$/.test(step ?? '0'))
    throw new UsageError("After the run's id, give at most one step number, as in `onrecord show 750fe9b7 2`.");
  if (values.markdown && (values.json || step))
    throw new UsageError("--markdown can't be combined with --json or a step number.");

  return reading(values.store, (reader) => {
    const runId = reader.resolve(start);
    const whole = withPauses(reader.db, reader.tree(runId));
    const tree = { ...whole, record: findRun(whole.record, runId) as RunDiagnostics };
    const sequence = step === undefined ? null : Number(step);
    const details = detailsOf(tree, runId, sequence, MESSAGES_SHOWN);
    if (!details) throw new Error(`Run ${runId} has no step ${step}. Leave out the number to list its steps.`);
    if (values.json) return printJson(sequence === null ? tree.record : stepJson(tree, sequence));
    if (values.markdown) return print(harmless(toMarkdown(tree.record).trimEnd()).split(/\r?\n/));
    const seen = details.kind === 'call' ? seenLines(seenBy(callInContext(reader, runId, sequence as number))) : [];
    return print([...detailLines(details, tree.record), ...(sequence === null ? outlineLines(outlineOf(tree)) : seen)]);
  });
}
