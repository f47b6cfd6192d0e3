// The agent's tools: plain methods. `onrecord generate` reads their signatures and comments, and writes review.gen.ts.
import { callsTo, type Failure, fail, type Int32, inFlightDiagnostics } from 'onrecord';
import { ISSUES, type Issue, type Project } from './project.js';

/** What became of an issue. */
export interface Decision {
  readonly issueId: Int32;
  readonly action: 'applied' | 'rejected';
  /** Why it is not what the model claimed. */
  readonly correction?: string;
}

/** One review of one project. */
export class Review {
  readonly decisions = new Map<Int32, Decision>();
  readonly #project: Project;

  constructor(project: Project) {
    this.#project = project;
  }

  /**
   * List the open issues.
   * @agentFunction
   */
  listIssues(): readonly Issue[] {
    return ISSUES;
  }

  /**
   * Read files of the project.
   * @agentFunction
   * @param paths The files, as the issues name them.
   */
  readFiles(paths: string[]): string {
    return paths.map((path) => `--- ${path}\n${this.#project.read(path) ?? 'There is no such file.'}`).join('\n');
  }

  /**
   * Replace a piece of text in a file.
   * @agentFunction
   * @param issueId The issue that this edit fixes.
   * @param path The file, as the issue names it.
   * @param find The exact text to replace. It must occur once.
   * @param replace The text to put in its place.
   */
  findReplace(issueId: Int32, path: string, find: string, replace: string): string | Failure {
    const text = this.#project.read(path);
    if (text === undefined) return fail(`There is no file ${path}.`);
    const pieces = text.split(find);
    if (pieces.length !== 2)
      return fail(`That text occurs ${pieces.length - 1} times in ${path}. Nothing was changed.`);
    this.#project.write(path, pieces.join(replace));
    return `Edited ${path} for issue ${issueId}.`;
  }

  /**
   * Record what was done about an issue.
   * @agentFunction
   * @param issueId The issue's number.
   * @param action Whether its fix was applied.
   */
  recordDecision(issueId: Int32, action: 'applied' | 'rejected'): Decision {
    // The model's word is not taken for it. The record of the run so far says what really happened.
    const edits = callsTo(inFlightDiagnostics.current, this.findReplace);
    const edited = edits.some((edit) => edit.succeeded && edit.arguments.issueId === issueId);

    const decision: Decision =
      action === 'applied' && !edited
        ? { issueId, action: 'rejected', correction: `No edit for issue ${issueId} has succeeded.` }
        : { issueId, action };
    this.decisions.set(issueId, decision);
    return decision;
  }
}
