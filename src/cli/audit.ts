import { resolve } from 'node:path';
import { importModule } from '../adapters/mcp/server/load-module.js';
import type { AuditOptions } from '../audit/audit.js';
import { type Judged, judgeRecord } from '../audit/judge-record.js';
import { AuditRules } from '../audit/rules.js';
import { storePath } from '../store/store.js';
import { messageOf } from '../values/errors.js';
import { plural } from '../viewer/wording.js';
import { Output } from './audit/output.js';
import { type LoggedEpisode, type Problem, readLogs } from './audit/read-logs.js';
import { EpisodeSaver } from './audit/save-episodes.js';
import { Tally } from './audit/tally.js';
import { readOptions, UsageError } from './command.js';
import { oneLine, STORE_HELP, STORE_OPTION } from './terminal.js';

/** Exit code 2 is for a mistake on the command line, as in every command. */
const EXIT = { clean: 0, findings: 1, incomplete: 3 } as const;
/** How long the sockets and timers of the user's module may keep the process alive once the audit has ended. */
const LINGER_MS = 1000;

/** The help of `onrecord audit`. */
export const help = `Usage: onrecord audit [files, folders or stores] [options]

Finds the ids that a model made up, and its claims of work that no tool call did. It reads
OpenAI, Anthropic and AI SDK messages, and onrecord's own records, from JSON or JSONL files,
which may be gzipped. With no path, it audits the store.

Options:
      --read-only <a,b> The tools that change nothing; may be repeated. Default: a guess by name
      --options <file>  A JavaScript or TypeScript module that exports \`auditOptions\`
      --json            Print every finding and the summary as JSON
      --save            Save each conversation and its findings in the store, for onrecord view
${STORE_HELP}

Exit code: 0 no findings, 1 findings, 2 a mistake in the command or its options,
3 some of the input could not be audited or saved.`;

async function optionsIn(path: string): Promise<AuditOptions> {
  const loaded = await importModule<{ auditOptions: AuditOptions }>(path);
  // A CommonJS module's exports are its default export.
  const options = loaded.auditOptions ?? loaded.default?.auditOptions;
  if (!options) throw new Error(`${path} exports no options. Add: export const auditOptions = { … }`);
  return options;
}

async function rulesFor(module: string | undefined, readOnly: readonly string[] | undefined): Promise<AuditRules> {
  const names = readOnly?.flatMap((list) => list.split(',')).flatMap((name) => name.trim() || []);
  try {
    return new AuditRules(module === undefined ? {} : await optionsIn(module), names);
  } catch (error) {
    throw new UsageError(messageOf(error), { cause: error });
  }
}

function judge({ episode, file, line }: LoggedEpisode, rules: AuditRules): Promise<Judged | Problem> {
  const what = episode.messageIndexes ? 'this episode' : `the run ${episode.record.runId}`;
  return judgeRecord(episode, rules).catch((error) => ({
    file,
    line,
    problem: `A check of ${what} threw: ${messageOf(error)}`,
  }));
}

function savedLines({ saved, kept }: EpisodeSaver, store: string | undefined): string[] {
  const view = `onrecord view${store === undefined ? '' : ` --store ${/^[\w./-]+$/.test(store) ? store : `"${store}"`}`}`;
  const left = `The store had ${plural(kept, 'run')} already, so their findings were not saved. To save them, use another --store.`;
  return [`Saved ${plural(saved, 'episode')}. To see them, run: ${view}`, ...(kept > 0 ? [left] : [])];
}

/** Runs `onrecord audit`. */
export async function run(args: readonly string[]): Promise<number> {
  const { values, positionals } = readOptions(args, {
    ...STORE_OPTION,
    'read-only': { type: 'string', multiple: true },
    options: { type: 'string' },
    json: { type: 'boolean' },
    save: { type: 'boolean' },
  });
  if (values.store === '') throw new UsageError('--store needs the path of a file.');
  const store = storePath(values.store);
  const readsStore = positionals.length === 0;
  const paths = readsStore ? [values.store ?? store] : positionals;
  if (values.save && paths.some((path) => resolve(path) === store))
    throw new UsageError("A store can't be saved into itself. Write: onrecord audit <store> --save --store <another>");
  if (!values.save && !readsStore && values.store !== undefined)
    throw new UsageError(
      'When you list files, --store only says where --save writes. Add --save, or list the store with the files to audit it.',
    );

  const output = new Output(values.json === true);
  let saver: EpisodeSaver | undefined;
  try {
    const rules = await rulesFor(values.options, values['read-only']);
    const tally = new Tally(rules);
    saver = values.save ? new EpisodeSaver(store) : undefined;
    for (const path of paths) {
      for await (const read of readLogs(path, readsStore)) {
        const judged = 'episode' in read ? await judge(read, rules) : read;
        if ('problem' in judged) {
          tally.addProblem(judged);
          output.problem(judged, tally);
        } else if ('episode' in read) {
          saver?.save(judged.record, read.episode.messageIndexes !== undefined);
          await output.findings(tally.add(read, judged));
        }
        output.progress(read.file, tally);
      }
    }
    await output.summary(tally, saver ? savedLines(saver, values.store) : []);
    return tally.problemCount > 0 ? EXIT.incomplete : tally.total.flagged > 0 ? EXIT.findings : EXIT.clean;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    // Any other command's failure exits with 1, which here means findings.
    output.clearProgress();
    console.error(`onrecord: ${oneLine(messageOf(error))}`);
    return EXIT.incomplete;
  } finally {
    saver?.close();
    if (values.options !== undefined) setTimeout(() => process.exit(), LINGER_MS).unref();
  }
}
