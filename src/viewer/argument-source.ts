// Where one of a call's arguments came from.
import { joinPath } from '../arguments/readers/reading.js';
import { findSource } from '../checks/sources/source-index.js';
import { leavesIn, printPath, stepsOf } from '../checks/trail/leaves.js';
import { Story } from '../checks/trail/story.js';
import { Trail } from '../checks/trail/trail.js';
import { originFrom } from '../diagnostics/record/objections.js';
import { REDACTION_MARK, type ValueSource } from '../diagnostics/record/types.js';
import { toPlainText } from '../values/plain-json.js';
import type { CallInContext } from './call-in-context.js';
import type { Place } from './pauses.js';
import { argumentsOf } from './steps.js';
import { shortId } from './wording.js';

/** A source, for a person. */
export interface SourceView extends Place, Pick<ValueSource, 'path'> {
  readonly text: string;
  /** The value among the words around it, if it is spelled there as in the call. */
  readonly excerpt?: readonly [before: string, value: string, after: string] | undefined;
}

/** The sources of a value, or why it has none. */
export interface ArgumentSources {
  readonly sources: readonly SourceView[];
  readonly note: string;
}

const AROUND = 80;

function excerptOf(value: string, source: ValueSource, trail: Trail): SourceView['excerpt'] {
  const wanted = new RegExp(
    `(?<![\\p{L}\\p{N}])${value.slice(0, 200).replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}(?![\\p{L}\\p{N}])`,
    'iu',
  );
  for (const from of trail.index(Story).happenings) {
    if (from.kind !== source.kind || from.run.runId !== source.runId) continue;
    if ('toolName' in from && (from.toolCallId !== source.toolCallId || from.sequence !== source.sequence)) continue;
    const text = leavesIn(from.text).find(
      ({ path, text }) => printPath(path) === source.path && wanted.test(text),
    )?.text;
    const { 0: found, index = 0 } = wanted.exec(text ?? '') ?? {};
    if (text === undefined || found === undefined) continue;
    const end = index + found.length;
    const before = (index > AROUND ? '…' : '') + text.slice(Math.max(0, index - AROUND), index);
    return [before, found, text.slice(end, end + AROUND) + (text.length > end + AROUND ? '…' : '')];
  }
  return undefined;
}

/** @param path The value's place in the arguments, as a `ValueView` has it. */
export function sourcesOf({ call, run, before, gap }: CallInContext, path: string): ArgumentSources {
  const [args, original] = argumentsOf(call, run).map((value) =>
    leavesIn(toPlainText(value)).find(
      (leaf) => leaf.type !== 'key' && stepsOf(leaf.path).reduce<string>(joinPath, '') === path,
    ),
  );
  if (!args) return { sources: [], note: 'A value of this type is not traced.' };
  const recorded = call.check?.sources?.filter(({ argument }) => argument === printPath(args.path)) ?? [];
  if (recorded.length === 0 && REDACTION_MARK.test(args.text))
    return { sources: [], note: "The value is hidden by redaction, so it can't be traced." };

  const trail = Trail.of(before);
  const found = recorded.length > 0 ? recorded : [findSource(args.text, trail) ?? []].flat();
  const sources = found.map((source): SourceView => {
    const { runId, sequence = null } = source;
    const excerpt = source.whole ? undefined : excerptOf(args.text, source, trail);
    return { runId, sequence, path: source.path, text: `From ${originFrom(before, source, shortId)}`, excerpt };
  });
  const notes = [
    call.check?.verdict === 'corrected' && original?.text !== args.text && 'A check set this value.',
    recorded.length > 0 && 'requireSource found this when the call was checked.',
    found.length === 0 &&
      'No source on record: it is not in what the user said, the instructions or an earlier result.',
    found.length === 0 &&
      "The model may have made it up or worked it out. A run's context is not stored, and was not searched.",
    recorded.length === 0 && gap,
  ];
  return { sources, note: notes.filter(Boolean).join(' ') };
}
