import { existsSync, readFileSync } from 'node:fs';
import { OpenRun } from '../../src/diagnostics/live/open-run.js';

/** The record of a run that has ended, in a conversation if one is given. It sends `request`, or else its input. */
export function runOf({ conversation, request, ...options }, work = (_run) => {}) {
  const run = new OpenRun({ agentName: 'chat', ...options }, { conversation });
  run.within(() => work(run));
  const response = { role: 'assistant', content: 'Done.' };
  run.startCompletion({ model: 'm', requestMessages: request ?? options.inputMessages }).succeed({ response });
  return run.end();
}

/** A chat up to the user's message of a turn. Each message holds `<name number>` many times. */
export function chatOf(name, turns, repeats = 30) {
  return Array.from({ length: 2 * turns - 1 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `<${name} ${index}>`.repeat(repeats),
  }));
}

/** All the bytes of a store's files, as text. */
export function bytesOf(path) {
  return [path, `${path}-wal`].map((file) => (existsSync(file) ? readFileSync(file, 'latin1') : '')).join();
}

export const agentsIn = (store, query) => store.list(query).map(({ agentName }) => agentName);
