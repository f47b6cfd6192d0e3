import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Program } from 'typescript/sync';
import { printModule } from './print/print-module.js';
import { compilerError, error, errorsIn, inOrder, type Problem, warning } from './problem.js';
import { Compiler, type ProgramRequest } from './project/compiler.js';
import { readText, stampOf, typeScriptIn } from './project/file-tree.js';
import {
  chooseExtension,
  type ExtensionChoice,
  type ImportExtension,
  outputImportsIn,
  specifierOf,
} from './project/import-extension.js';
import { compareOutput, outputOf, replaceOutput, sourcesOf } from './project/output-file.js';
import { findProjects, type Project, type Scope } from './project/projects.js';
import { mayHoldMarker } from './read/markers.js';
import { readModule } from './read/read-module.js';

/** An output that was written or removed; under `check`, one that should be. */
export interface Change {
  readonly file: string;
  readonly action: 'write' | 'remove';
}

/** What one run found and did. */
export interface Report {
  readonly tools: number;
  /** How many source files have an output. */
  readonly files: number;
  readonly changes: readonly Change[];
  readonly problems: readonly Problem[];
}

/** The result for one source file. It has no `text` if the file has an error, or no tools. */
interface Generated {
  readonly text?: string;
  /** The choice of import extension that the text was printed with. */
  readonly extensions?: ExtensionChoice;
  /** Every text that passes `--check`. Earlier releases left out the names of large types, and wrote `.js` more often. */
  readonly acceptedTexts?: () => string[];
  readonly tools: number;
  readonly problems: readonly Problem[];
}

/** What can be learned from a file's text, without the compiler. */
interface Scan {
  readonly stamp: string | undefined;
  readonly isMarked: boolean;
  /** It may declare types that other files use without importing it. */
  readonly isAmbient: boolean;
  readonly importsOutput: boolean;
  /** The extensions of the imports of outputs that remain at run time. */
  readonly outputImports: readonly ImportExtension[];
}

/** A tool's type may come from an output that is not written yet, so generation repeats, up to this many times. */
const MAX_ROUNDS = 4;

/** Generates the outputs of a scope. It can run many times, and reads again only what an edit can have changed. */
export class Generator {
  readonly #scope: Scope;
  readonly #importExtension: ImportExtension | undefined;
  readonly #compiler: Compiler;
  readonly #scans = new Map<string, Scan>();
  readonly #generated = new Map<string, Generated>();
  #projects: readonly Project[] = [];

  /** Without `importExtension`, each output's import follows the configuration of its project. */
  constructor(scope: Scope, importExtension?: ImportExtension) {
    this.#scope = scope;
    this.#importExtension = importExtension;
    this.#compiler = new Compiler(scope.cwd);
  }

  /** Brings the outputs up to date or, with `check`, only reports those that are not. A file with an error keeps its output. */
  run({ check = false } = {}): Report {
    const changes = new Map<string, Change>();
    for (let round = 1; ; round++) {
      const report = this.#round(check);
      for (const change of report.changes) changes.set(change.file, change);
      const feedsBack = [...this.#compiler.files].some((file) => this.#scans.get(file)?.importsOutput);
      if (check || report.changes.length === 0 || !feedsBack || round === MAX_ROUNDS) {
        return { ...report, changes: [...changes.values()] };
      }
    }
  }

  /** The projects of the last run, and every file of the user's that it read. */
  inputs(): { projects: readonly Project[]; files: string[] } {
    const files = this.#projects.flatMap(({ files, configFiles }) => [...files, ...configFiles]);
    return { projects: this.#projects, files: [...files, ...this.#compiler.files] };
  }

  /** Ends the compiler process. */
  close(): void {
    this.#compiler.close();
  }

  #round(check: boolean): Report {
    const { projects, problems } = findProjects(this.#compiler.api, this.#scope);
    this.#projects = projects;
    const usable = projects.filter((project) => project.problems.length === 0);
    const generated = this.#generate(usable);
    const changes: Change[] = [];

    const settle = (file: string, text: string | undefined, acceptedTexts?: () => string[]): void => {
      const state = compareOutput(file, text);
      if (state === 'foreign' && text !== undefined) {
        problems.push(
          error({ file }, 'onrecord did not write this file, so it was left as it is. Rename or delete it.'),
        );
      }
      if (state !== 'outdated') return;
      if (check && acceptedTexts?.().some((other) => compareOutput(file, other) === 'current')) return;
      try {
        if (!check) replaceOutput(file, text);
        changes.push({ file, action: text === undefined ? 'remove' : 'write' });
      } catch (cause) {
        problems.push(
          error({ file }, `This generated file could not be written or removed: ${(cause as Error).message}`),
        );
      }
    };

    const wanted = new Map<string, string>();
    for (const [source, { text, acceptedTexts, problems: own }] of generated) {
      const output = outputOf(source);
      const hasErrors = errorsIn(own).length > 0;
      problems.push(...own);
      if (text === undefined && !hasErrors) continue;
      const rival = wanted.get(output);
      wanted.set(output, source);
      if (rival)
        problems.push(
          error(
            { file: source },
            `This file and ${basename(rival)} would both generate ${basename(output)}. Rename one of them.`,
          ),
        );
      else if (!hasErrors) settle(output, text, acceptedTexts);
    }
    for (const output of leftOver(usable)) if (!wanted.has(output)) settle(output, undefined);
    for (const file of usable.flatMap((project) => [...project.files])) {
      if (isUnreadable(file) && this.#scan(file).isMarked) {
        problems.push(
          warning(
            { file },
            'This file was skipped, because tools are read only from .ts, .tsx, .mts and .cts source files. Move the tool to one, or use tool().',
          ),
        );
      }
    }
    const tools = [...generated.values()].reduce((sum, file) => sum + file.tools, 0);
    return { tools, files: wanted.size, changes, problems: inOrder(problems) };
  }

  #generate(projects: readonly Project[]): Map<string, Generated> {
    const requests = projects.flatMap((project): (ProgramRequest & { sources: string[] })[] => {
      const isSource = (file: string): boolean => !isUnreadable(file) && sourcesOf(file).length === 0;
      const sources = [...project.files].filter((file) => isSource(file) && this.#scan(file).isMarked);
      if (sources.length === 0) return [];
      // The program holds only what the tools can see, which in a large project is a small part of it.
      const ambient = [...project.included].filter((file) => this.#scan(file).isAmbient);
      return [{ project, sources, roots: [...new Set([...sources, ...ambient])] }];
    });
    const listing = [...new Set(projects.flatMap(({ included, files }) => [...included, ...files]))];
    const hadErrors = [...this.#generated.values()].some(({ problems }) => errorsIn(problems).length > 0);
    const { programs, isAffected } = this.#compiler.update(requests, listing, hadErrors);

    const generated = new Map<string, Generated>();
    for (const [index, { project, sources }] of requests.entries()) {
      const ownImports = new Set([...project.included].flatMap((file) => this.#scan(file).outputImports));
      for (const source of sources) {
        const extensions: ExtensionChoice = this.#importExtension
          ? [this.#importExtension]
          : chooseExtension(source, project, ownImports);
        const last = isAffected(index, source) ? undefined : this.#generated.get(source);
        const isCurrent = last && (!last.extensions || last.extensions.join() === extensions.join());
        generated.set(source, isCurrent ? last : generateFile(programs[index] as Program, source, extensions));
      }
    }
    this.#generated.clear();
    for (const [source, result] of generated) this.#generated.set(source, result);
    return generated;
  }

  #scan(file: string): Scan {
    const stamp = stampOf(file);
    const known = this.#scans.get(file);
    if (known && known.stamp === stamp) return known;
    const text = readText(file) ?? '';
    const isModule = /^\s*(?:import|export)\b/m.test(text);
    const importsOutput = /\.gen(?:\.[cm]?[jt]s)?['"]/.test(text);
    const scan = {
      stamp,
      isMarked: mayHoldMarker(text),
      isAmbient: /\.[cm]?tsx?$/.test(file) && (!isModule || /\bdeclare\s+(?:global|module)\b|<reference\b/.test(text)),
      importsOutput,
      outputImports: importsOutput ? outputImportsIn(text) : [],
    };
    this.#scans.set(file, scan);
    return scan;
  }
}

function isUnreadable(file: string): boolean {
  return !/\.[cm]?tsx?$/.test(file) || /\.d\.[cm]?ts$/.test(file);
}

function generateFile(program: Program, source: string, extensions: ExtensionChoice): Generated {
  const file = program.getSourceFile(source);
  if (!file) return { tools: 0, problems: [error({ file: source }, 'The compiler could not read this file.')] };
  const problems = program.getSyntacticDiagnostics(source).map((diagnostic) => compilerError(diagnostic, source));
  if (problems.length > 0) return { tools: 0, problems };

  const model = readModule(program.getProject().checker, file, problems);
  const tools = model.classes.reduce((sum, owner) => sum + owner.tools.length, model.tools.length);
  if (tools + model.outputs.length === 0 || errorsIn(problems).length > 0) {
    return { tools: 0, problems };
  }
  const print = (extension: ImportExtension, mayNameTypes: boolean): string =>
    printModule(model, specifierOf(source, extension), mayNameTypes);
  return {
    text: print(extensions[0], true),
    extensions,
    acceptedTexts: () => extensions.flatMap((extension) => [print(extension, true), print(extension, false)]),
    tools,
    problems,
  };
}

/** The files named like outputs whose source is gone, or is in scope and so would have claimed them. */
function leftOver(projects: readonly Project[]): string[] {
  const inScope = new Set(projects.flatMap(({ files }) => [...files]));
  // A tsconfig.json may exclude the outputs themselves, so the folders are searched.
  const nearby = [...new Set([...inScope].map((file) => dirname(file)))].flatMap(typeScriptIn);
  return nearby.filter((file) => {
    const sources = sourcesOf(file);
    return sources.length > 0 && sources.every((source) => inScope.has(source) || !existsSync(source));
  });
}
