import { partsOf, textOf } from '../diagnostics/record/messages.js';
import { objectionsToText } from '../diagnostics/record/objections.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { runsIn } from '../diagnostics/record/walk-runs.js';
import { lastAskedIn } from '../store/rows.js';
import { foldCase } from '../values/fold-case.js';
import { toPlainText } from '../values/plain-json.js';
import { rowsOf } from './outline.js';
import type { Place, ShownTree } from './pauses.js';
import { argumentsOf, objectionsToStep, type Step, stepsOf } from './steps.js';

type Texts = readonly (string | null | undefined)[];

function textsOf(step: Step, run: RunDiagnostics): Texts {
  if ('toolName' in step) {
    const ended = 'state' in step ? [] : [step.resultText, step.errorMessage];
    const reasons = objectionsToStep(step, run).map(({ reason }) => reason);
    // Decoded too, since the text as sent may spell a letter as an escape.
    const decoded = toPlainText(argumentsOf(step, run)[0]);
    return [step.id, step.rawArguments, decoded, ...ended, ...reasons, step.approval?.reason, step.approval?.by];
  }
  if ('state' in step) return [];
  const said = (step.response ? partsOf(step.response) : []).map((part) => ('text' in part ? part.text : ''));
  return [...said, step.errorMessage, ...objectionsToText(run, step.sequence).map(({ reason }) => reason)];
}

/** The rows of a tree that hold some text, in what the row shows or anywhere in its arguments, result or reply. */
export function placesHolding(tree: ShownTree, search: string): Place[] {
  const wanted = foldCase(search);
  const whole = new Map<string | number, Texts>();
  for (const run of runsIn(tree.record)) {
    const asked = lastAskedIn(run.inputMessages);
    whole.set(run.runId, [asked?.content && textOf(asked), run.outputResponse, run.errorMessage]);
    for (const step of stepsOf(run, tree.open)) whole.set(step.sequence, textsOf(step, run));
  }
  return rowsOf(tree.record, tree).flatMap(({ runId, sequence, name, state, marks, note }) => {
    const texts = [name, state, ...marks, note, ...(whole.get(sequence ?? runId) ?? [])];
    return texts.some((text) => typeof text === 'string' && foldCase(text).includes(wanted)) ? { runId, sequence } : [];
  });
}
