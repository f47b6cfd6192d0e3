import { plural } from '../viewer/wording.js';
import { readOptions, UsageError } from './command.js';
import { CONVERSATION_OPTIONS, conversationFrom } from './run-filters.js';
import { changing, print, STORE_HELP, STORE_OPTION } from './terminal.js';

/** The help of `onrecord delete`. */
export const help = `Usage: onrecord delete <run>... [options]
       onrecord delete --owner <id> [--chat <id>] [options]

Deletes stored runs with their sub-agents' runs, and leaves none of their text in the store's
files. <run> is an id, or the start of one. The later runs of a chat keep their own input, which
has the earlier messages: to remove those, delete the chat.

Options:
      --owner <id>      Delete the runs of every chat of this owner
      --chat <id>       With --owner: only of this chat
${STORE_HELP}`;

/** Runs `onrecord delete`. */
export function run(args: readonly string[]): number {
  const { values, positionals } = readOptions(args, { ...STORE_OPTION, ...CONVERSATION_OPTIONS });
  const conversation = conversationFrom(values);
  if (conversation ? positionals.length > 0 : positionals.length === 0 || positionals.includes(''))
    throw new UsageError('Give either the ids of runs, or --owner. `onrecord runs` lists them.');
  return changing(values.store, (store, reader) => {
    const deleted = store.delete(conversation ?? positionals.map((start) => reader.resolve(start)));
    return print([`Deleted ${plural(deleted, 'run')}.`]);
  });
}
