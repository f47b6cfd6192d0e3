import { openStore, storeRuns } from 'onrecord/store';
import { callsIn, clerk, PROMPT, type Setting } from './clerk.js';

export async function work({ id }: Setting) {
  const recorder = storeRuns({ path: `${id}.db` });
  const { diagnostics } = await clerk().run(PROMPT);
  recorder.close();
  const store = openStore(`${id}.db`);
  const calls = callsIn(store.get(diagnostics.runId));
  store.close();
  return calls;
}
