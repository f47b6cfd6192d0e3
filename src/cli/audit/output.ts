// Where an audit's words go: findings and the summary to stdout, problems and progress to stderr.
import { claimStdout } from '../../adapters/mcp/server/claim-stdout.js';
import { shorten } from '../../values/shorten.js';
import { harmless, plural } from '../../viewer/wording.js';
import { oneLine } from '../terminal.js';
import type { Problem } from './read-logs.js';
import { placeText, summaryJson, summaryParagraphs } from './summary.js';
import { findingCount, type PlacedFinding, type Tally } from './tally.js';

const PROGRESS_MS = 100;
const CLEAR_LINE = '\r\x1b[K';
/** Without a limit, a file in the wrong format would scroll the first problem out of sight. */
const PROBLEMS_ON_A_TERMINAL = 20;

/** Prints an audit as it goes. Whatever the user's own code prints goes to stderr, so that stdout stays whole. */
export class Output {
  readonly #json: boolean;
  readonly #write = claimStdout();
  readonly #onTerminal = process.stderr.isTTY === true;
  #hasFindings = false;
  #progressAt = performance.now();
  #showsProgress = false;

  constructor(json: boolean) {
    this.#json = json;
    // A reader such as `head` may leave early. The audit goes on, for its exit code.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }

  /** Resolves when the reader has taken them, so that a slow one does not fill the memory. */
  async findings(findings: readonly PlacedFinding[]): Promise<void> {
    if (!this.#json || findings.length === 0) return;
    const lines = findings.map((finding) => harmless(JSON.stringify(finding)));
    await this.#write(`${this.#hasFindings ? ',' : '{"findings":['}\n${lines.join(',\n')}`);
    this.#hasFindings = true;
  }

  problem(problem: Problem, { problemCount }: Tally): void {
    const surplus = this.#onTerminal ? problemCount - PROBLEMS_ON_A_TERMINAL : 0;
    if (surplus > 1) return;
    this.clearProgress();
    if (surplus === 1) console.error('There are more problems. To get them all, send stderr to a file.');
    else console.error(oneLine(`${placeText(problem)}: ${shorten(problem.problem, 500)}`));
  }

  progress(file: string, { total }: Tally): void {
    // The line would overwrite JSON that goes to the same terminal.
    if (!this.#onTerminal || (this.#json && process.stdout.isTTY)) return;
    if (performance.now() - this.#progressAt < PROGRESS_MS) return;
    const text = oneLine(`${plural(total.episodes, 'episode')}, ${plural(findingCount(total), 'finding')}  ${file}`);
    process.stderr.write(CLEAR_LINE + shorten(text, (process.stderr.columns || 80) - 2));
    this.#progressAt = performance.now();
    this.#showsProgress = true;
  }

  clearProgress(): void {
    if (this.#showsProgress) process.stderr.write(CLEAR_LINE);
    this.#showsProgress = false;
  }

  /** @param saved What to say of the store, if the episodes were saved. */
  summary(tally: Tally, saved: readonly string[]): Promise<void> {
    this.clearProgress();
    if (this.#json) {
      for (const line of saved) console.error(oneLine(line));
      const summary = harmless(JSON.stringify(summaryJson(tally)));
      return this.#write(`${this.#hasFindings ? '\n' : '{"findings":['}],\n"summary":${summary}}\n`);
    }
    const paragraphs = [...summaryParagraphs(tally, saved.length > 0), saved.map(oneLine)];
    return this.#write(`${paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`);
  }
}
