// Counts what an audit goes through. It keeps numbers and a few examples, so its size does not grow with the logs.
import { guessesReads } from '../../audit/audited-tools.js';
import type { Finding } from '../../audit/findings.js';
import { type Judged, lacksResult } from '../../audit/judge-record.js';
import { modelOf, openingModelOf } from '../../audit/models.js';
import type { AuditRules } from '../../audit/rules.js';
import { completionsOf, runsIn } from '../../diagnostics/record/walk-runs.js';
import type { LoggedEpisode, Place, Problem } from './read-logs.js';

/** A finding, with where it is in the logs. */
export interface PlacedFinding extends Finding, Place {
  /** The episode's `id`, if the log has one. */
  readonly episode: string | null;
}

/** The counts of one tool or model, or of everything. */
export interface Counts {
  episodes: number;
  /** The episodes with any finding. */
  flagged: number;
  calls: number;
  readonly findings: Record<Finding['kind'], number>;
}

const EXAMPLES_A_KIND = 3;
const MAX_PROBLEMS = 1000;

const noCounts = (): Counts => ({
  episodes: 0,
  flagged: 0,
  calls: 0,
  findings: { invented_value: 0, unsupported_claim: 0, check: 0 },
});

/** All the findings that some counts hold. */
export const findingCount = ({ findings }: Counts): number =>
  Object.values(findings).reduce((sum, count) => sum + count);

function countsIn(table: Map<string | null, Counts>, name: string | null): Counts {
  const counts = table.get(name) ?? noCounts();
  table.set(name, counts);
  return counts;
}

/** An audit's running totals. */
export class Tally {
  readonly total = noCounts();
  /** Under null, the findings that are about no call. */
  readonly tools = new Map<string | null, Counts>();
  /** Under null, the episodes that name no model. */
  readonly models = new Map<string | null, Counts>();
  readonly examples: Record<Finding['kind'], PlacedFinding[]> = {
    invented_value: [],
    unsupported_claim: [],
    check: [],
  };
  /** The tools that were taken for reads by their names. Undefined if nothing had to be guessed. */
  guessedReads: Set<string> | undefined;
  /** The tools that were taken for writes, because their names don't say that they read. */
  readonly guessedWrites = new Set<string>();
  /** The findings that a check caught during the run. */
  caught = 0;
  callsWithoutResult = 0;
  callsWithBadArguments = 0;
  problemCount = 0;
  /** The first of them. */
  readonly problems: Problem[] = [];
  readonly #rules: AuditRules;

  constructor(rules: AuditRules) {
    this.#rules = rules;
  }

  /** The tools that the options name and that no episode calls, which may be misspelled. */
  get uncalledTools(): string[] {
    return [...this.#rules.namedTools].filter((name) => !this.tools.has(name));
  }

  addProblem(problem: Problem): void {
    if (this.problemCount++ < MAX_PROBLEMS) this.problems.push(problem);
  }

  /** Counts an episode, and gives its findings with their places. */
  add({ episode, file, line, messageLines }: LoggedEpisode, { record, findings }: Judged): PlacedFinding[] {
    const [present, flagged] = [new Set([this.total]), new Set<Counts>()];
    const guesses = guessesReads(episode, this.#rules);
    for (const run of runsIn(record)) {
      let model = openingModelOf(run, episode.findRun);
      for (const entry of [...completionsOf(run), ...run.toolCalls].sort((a, b) => a.sequence - b.sequence)) {
        if ('model' in entry) {
          model = modelOf(entry);
          present.add(countsIn(this.models, model));
          continue;
        }
        for (const counts of this.#rowsOf(entry.toolName, model)) {
          counts.calls++;
          present.add(counts);
        }
        if (guesses) this.guessedReads ??= new Set();
        if (guesses) (entry.readOnly ? this.guessedReads : this.guessedWrites)?.add(entry.toolName);
        if (lacksResult(entry)) this.callsWithoutResult++;
        if (entry.arguments === undefined && episode.messageIndexes) this.callsWithBadArguments++;
      }
    }
    const placed = findings.map((finding): PlacedFinding => {
      for (const counts of this.#rowsOf(finding.toolName ?? null, finding.model)) {
        counts.findings[finding.kind]++;
        present.add(counts);
        flagged.add(counts);
      }
      return { ...finding, file, line: messageLines?.[finding.messageIndex ?? 0] ?? line, episode: episode.id ?? null };
    });
    for (const counts of present) counts.episodes++;
    for (const counts of flagged) counts.flagged++;
    this.caught += placed.filter(({ caught }) => caught).length;
    for (const finding of placed) this.#offer(finding);
    return placed;
  }

  #rowsOf(toolName: string | null, model: string | null): Counts[] {
    return [this.total, countsIn(this.tools, toolName), countsIn(this.models, model)];
  }

  /** Keeps the first few examples. If two are about the same tool, an example about a new tool replaces one of them. One that no check caught replaces one that was caught. */
  #offer(finding: PlacedFinding): void {
    const examples = this.examples[finding.kind];
    const firstOf = ({ toolName }: Finding): number => examples.findIndex((other) => other.toolName === toolName);
    if (examples.length === EXAMPLES_A_KIND) {
      if (finding.caught) return;
      const repeat = firstOf(finding) < 0 ? examples.findLastIndex((example, at) => firstOf(example) < at) : -1;
      const caught = examples.findLastIndex((example) => example.caught);
      if (caught < 0 && repeat < 0) return;
      examples.splice(caught < 0 ? repeat : caught, 1);
    }
    examples.push(finding);
  }
}
