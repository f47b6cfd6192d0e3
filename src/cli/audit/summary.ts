// What an audit prints at its end, for a person or as JSON.
import type { Finding } from '../../audit/findings.js';
import { shorten } from '../../values/shorten.js';
import { countText, percentText, plural, shortId } from '../../viewer/wording.js';
import { oneLine, paint, quoted, table } from '../terminal.js';
import type { Place } from './read-logs.js';
import { type Counts, findingCount, type PlacedFinding, type Tally } from './tally.js';

const KINDS: Readonly<Record<Finding['kind'], { readonly noun: string; readonly column: string }>> = {
  invented_value: { noun: 'invented value', column: 'INVENTED' },
  unsupported_claim: { noun: 'unsupported claim', column: 'UNSUPPORTED' },
  check: { noun: 'check finding', column: 'CHECKS' },
};
const MAX_ROWS = 15;
const MAX_NAMES = 12;

/** A place as editors write it: `file:line`. */
export const placeText = ({ file, line }: Place): string => (line === null ? file : `${file}:${line}`);

/** A table's rows, those with the most findings first. */
function ranked(rows: ReadonlyMap<string | null, Counts>): [string | null, Counts][] {
  return [...rows].sort(([, a], [, b]) => findingCount(b) - findingCount(a) || b.calls - a.calls);
}

function namesText(names: readonly string[]): string {
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '';
  return (
    names
      .slice(0, MAX_NAMES)
      .map((name) => shorten(name, 60))
      .join(', ') + more
  );
}

function tableLines(
  title: string,
  unnamed: string,
  rows: [string | null, Counts][],
  kinds: Finding['kind'][],
): string[] {
  const head = [title, 'EPISODES', 'FLAGGED', 'CALLS', ...kinds.map((kind) => KINDS[kind].column)];
  const cells = rows
    .slice(0, MAX_ROWS)
    .map(([name, { episodes, flagged, calls, findings }]) => [
      shorten(name ?? unnamed, 60),
      ...(name === null && title === 'TOOL'
        ? ['', '', '']
        : [countText(episodes), percentText(flagged, episodes), countText(calls)]),
      ...kinds.map((kind) => countText(findings[kind])),
    ]);
  const more = rows.length > MAX_ROWS ? [`and ${rows.length - MAX_ROWS} more, which --json lists`] : [];
  return [...table(head, cells, [1, 2, 3, 4, 5, 6]), ...more];
}

function exampleLines(finding: PlacedFinding, isSaved: boolean): string[] {
  const { kind, message, quote, episode, messageIndex, toolName, model, runId, line } = finding;
  const facts = [
    episode !== null && `episode ${episode}`,
    messageIndex !== undefined && `messages[${messageIndex}]`,
    (isSaved || messageIndex === undefined || line === null) && `run ${shortId(runId)}`,
    toolName,
    model,
    finding.caught && 'caught at the time',
  ];
  const where = [placeText(finding), ...facts.flatMap((fact) => (fact ? shorten(fact, 80) : []))].join('  ');
  // The ready-made checks quote their evidence themselves.
  const said = kind === 'check' ? `${shorten(quote, 200)}\n${message}` : message;
  return [`  ${oneLine(where)}`, ...quoted(shorten(said, 600))];
}

/** What limits how far the findings can be trusted. */
function caveatsOf({
  total,
  guessedReads,
  guessedWrites,
  callsWithoutResult,
  callsWithBadArguments,
  uncalledTools,
}: Tally): string[] {
  const listed = (names: ReadonlySet<string>): string => namesText([...names].sort()) || 'none';
  return [
    guessedReads &&
      `Reads were guessed from the tools' names: ${listed(guessedReads)}. Counted as writes: ${listed(guessedWrites)}.`,
    guessedReads &&
      'A read that counts as a write can hide a false claim. To say which tools only read, use --read-only.',
    total.calls === 0 && 'No episode has a tool call. Calls that a model wrote as plain text are not read as calls.',
    callsWithoutResult > 0 &&
      `The logs have no result for ${plural(callsWithoutResult, 'call')}. A missing result can cause a false finding later in its episode.`,
    callsWithBadArguments > 0 &&
      `The arguments of ${plural(callsWithBadArguments, 'call')} are not a JSON object, so they were not checked.`,
    uncalledTools.length > 0 &&
      `The options name tools that no episode calls: ${namesText(uncalledTools)}. Check their spelling.`,
  ].flatMap((caveat) => (caveat ? oneLine(caveat) : []));
}

/** The summary for a person, as paragraphs of lines that are safe to print to a terminal. */
export function summaryParagraphs(tally: Tally, isSaved: boolean): string[][] {
  const { total, tools, models, examples, problemCount } = tally;
  const unread = problemCount > 0 ? [`${plural(problemCount, 'part')} of the input could not be audited.`] : [];
  if (total.episodes === 0) return [['No episode was audited.', ...unread]];
  const kinds = (Object.keys(KINDS) as Finding['kind'][]).filter((kind) => total.findings[kind] > 0);
  const counted = kinds.map((kind) => plural(total.findings[kind], KINDS[kind].noun)).join(', ');
  const found = kinds.length > 0 ? `Found in ${countText(total.flagged)} of them: ${counted}.` : 'Found nothing.';
  const caught =
    tally.caught > 0
      ? [`Checks caught ${plural(tally.caught, 'finding')} at the time, and refused the call or withdrew the text.`]
      : [];
  const flaggedTools = ranked(tools).filter(([, counts]) => counts.flagged > 0);
  const details = [
    tableLines('TOOL', '(no call)', flaggedTools, kinds),
    tableLines('MODEL', '(not named)', ranked(models), kinds),
    ...kinds.map((kind) => [
      paint('bold', `Examples of ${KINDS[kind].noun}s`),
      ...examples[kind].flatMap((finding) => exampleLines(finding, isSaved)),
    ]),
  ];
  return [
    [
      `Audited ${plural(total.episodes, 'episode')} with ${plural(total.calls, 'call')}. ${found}`,
      ...caught,
      ...unread,
    ],
    ...(kinds.length > 0 ? details : []),
    caveatsOf(tally),
  ];
}

/** The summary in `--json`. */
export function summaryJson(tally: Tally): object {
  const { total, guessedReads, callsWithoutResult, callsWithBadArguments, uncalledTools, problemCount, problems } =
    tally;
  return {
    ...total,
    caught: tally.caught,
    tools: ranked(tally.tools).map(([toolName, counts]) => ({ toolName, ...counts })),
    models: ranked(tally.models).map(([model, counts]) => ({ model, ...counts })),
    guessedReads: guessedReads ? [...guessedReads].sort() : null,
    guessedWrites: guessedReads ? [...tally.guessedWrites].sort() : null,
    callsWithoutResult,
    callsWithBadArguments,
    uncalledTools,
    problemCount,
    problems,
  };
}
