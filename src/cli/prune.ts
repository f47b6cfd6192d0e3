import { plural } from '../viewer/wording.js';
import { readOptions, UsageError } from './command.js';
import { changing, print, STORE_HELP, STORE_OPTION } from './terminal.js';

/** The help of `onrecord prune`. */
export const help = `Usage: onrecord prune --older-than <days> [options]

Deletes the stored runs that have had no activity for <days> days, and shrinks the file.
Runs that are being recorded or are waiting for approval are kept.

Options:
      --older-than <days>
                        A number of days, such as 30 or 30d
      --include-waiting Also delete runs that are waiting for approval
${STORE_HELP}`;

/** Runs `onrecord prune`. */
export function run(args: readonly string[]): number {
  const { values, positionals } = readOptions(args, {
    ...STORE_OPTION,
    'older-than': { type: 'string' },
    'include-waiting': { type: 'boolean' },
  });
  if (positionals.length > 0)
    throw new UsageError(
      'prune takes only options, such as --older-than 30d. To delete one run, use `onrecord delete <run>`.',
    );
  const [, days] = /^(\d+(?:\.\d+)?)d?$/.exec(values['older-than'] ?? '') ?? [];
  if (days === undefined) throw new UsageError('Give an age in days, such as --older-than 30d.');
  return changing(values.store, (store) => {
    const deleted = store.prune({ olderThanDays: Number(days), includeWaiting: values['include-waiting'] });
    return print([`Deleted ${plural(deleted, 'run')}.`]);
  });
}
