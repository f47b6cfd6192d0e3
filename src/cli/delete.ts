import { plural } from '../viewer/wording.js';
import { readOptions, UsageError } from './command.js';
import { CONVERSATION_OPTIONS, conversationFrom } from './run-filters.js';
import { changing, print, STORE_HELP, STORE_OPTION } from './terminal.js';

/** The help of `onrecord delete`. */
export const help = `Usage: onrecord delete <run>... [options]
       onrecord delete --owner <id> [--chat <id>] [options]

Deletes stored runs and their sub-runs, and erases their text from the store's files.
<run> is a run's id, or the start of the id.

A chat's later runs contain its earlier messages. To erase a message, delete the whole chat.

Options:
      --owner <id>      Delete the runs of all this owner's chats
      --chat <id>       With --owner, delete only this chat's runs
${STORE_HELP}`;

/** Runs `onrecord delete`. */
export function run(args: readonly string[]): number {
  const { values, positionals } = readOptions(args, { ...STORE_OPTION, ...CONVERSATION_OPTIONS });
  const conversation = conversationFrom(values);
  if (conversation ? positionals.length > 0 : positionals.length === 0 || positionals.includes(''))
    throw new UsageError('Give either the ids of runs, or --owner, but not both. `onrecord runs` lists the ids.');
  return changing(values.store, (store, reader) => {
    const deleted = store.delete(conversation ?? positionals.map((start) => reader.resolve(start)));
    return print([`Deleted ${plural(deleted, 'run')}.`]);
  });
}
