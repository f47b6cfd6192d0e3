import { execFileSync } from 'node:child_process';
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

/** The arguments for a process that opens a store's file as `db`, with the driver of the first release, and runs some code. */
export const withFile = (path, code) => ['-e', `const db = new (require('libsql'))(process.argv[1]); ${code}`, path];

/** Runs SQL on a store's file from another process, and then gives the rows of `query`. */
export function execute(path, sql, query = 'SELECT 1') {
  const [first, second] = [sql, query].map((text) => JSON.stringify(text));
  const code = `db.exec(${first}); console.log(JSON.stringify(db.prepare(${second}).all())); db.close();`;
  return JSON.parse(execFileSync(process.execPath, withFile(path, code), { encoding: 'utf8' }));
}

export const agentsIn = (store, query) => store.list(query).map(({ agentName }) => agentName);
