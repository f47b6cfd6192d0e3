// How durable runs reach the store and the process's observers. Both read the journal, so a replay never shows.

import type { RunEventBody } from '../diagnostics/live/events.js';
import { Audience } from '../diagnostics/live/observers.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import type { JournaledRun } from '../journal/journaled-run.js';
import type { RunStore } from '../store/store.js';
import { messageOf } from '../values/errors.js';
import { groupBy } from '../values/group-by.js';

const SAVE_EVERY_MS = 1000;

/** Saves runs to a store as they go on. A failure is a warning, and the next save makes up for it. */
export class Saver {
  readonly #store: Pick<RunStore, 'save'> | undefined;
  readonly #due = new Map<JournaledRun, NodeJS.Timeout>();

  constructor(store: Pick<RunStore, 'save'> | undefined) {
    this.#store = store;
  }

  /** Saves it within a second, with whatever else has happened by then. */
  soon(root: JournaledRun): void {
    if (this.#store && !this.#due.has(root))
      this.#due.set(root, setTimeout(() => this.now(root), SAVE_EVERY_MS).unref());
  }

  now(root: JournaledRun): void {
    clearTimeout(this.#due.get(root));
    this.#due.delete(root);
    try {
      this.#store?.save(root.diagnostics);
    } catch (error) {
      process.emitWarning(`A durable run was not saved. ${messageOf(error)}`, 'OnrecordStoreWarning');
    }
  }
}

/** Emits all the events of a finished run to observers, with the recorded times. */
export function retell(run: RunDiagnostics, audience = new Audience(undefined, []), depth = 0): void {
  if (audience.observers.length === 0) return;
  const { runId, parentRunId, agentName } = run;
  const tell = (body: RunEventBody): void =>
    audience.tell(Object.freeze({ ...body, runId, parentRunId, agentName, depth }));
  const subRunsOf = groupBy(run.subRuns, ({ parentSequence }) => parentSequence);
  const callsOf = groupBy(run.toolCalls, ({ callerSequence }) => callerSequence ?? null);
  const tellInside = (caller: number | null): void => {
    const steps = [...(caller === null ? run.chatCompletions : []), ...(callsOf.get(caller) ?? [])];
    for (const step of steps.sort((a, b) => a.sequence - b.sequence)) {
      const { sequence, startedAt } = step;
      if ('model' in step) {
        tell({ type: 'completion-start', sequence, startedAt, model: step.model, provider: step.provider });
        tell({ type: 'completion-end', completion: step });
        continue;
      }
      const { id, toolName, rawArguments } = step;
      tell({ type: 'tool-call-start', sequence, startedAt, id, toolName, rawArguments });
      tellInside(sequence);
      tell({ type: 'tool-call-end', call: step });
    }
    for (const subRun of subRunsOf.get(caller) ?? []) retell(subRun, audience, depth + 1);
    subRunsOf.delete(caller);
  };
  tell({ type: 'run-start', diagnostics: run });
  tellInside(null);
  // These were started by the checks of a call that then waited, and so has another sequence.
  for (const subRun of [...subRunsOf.values()].flat()) retell(subRun, audience, depth + 1);
  tell({ type: 'run-end', diagnostics: run });
}
