import { API, type Program, type Snapshot } from 'typescript/sync';
import { optionsForReading } from './compiler-options.js';
import { isInPackage, stampOf } from './file-tree.js';
import type { Project } from './projects.js';

/** A project and the files its program starts from. */
export interface ProgramRequest {
  readonly project: Project;
  readonly roots: readonly string[];
}

/** The compiler process, and the programs it keeps between runs so that an edit costs little. */
export class Compiler {
  readonly api: API;
  #snapshot: Snapshot | undefined;
  #programs: Program[] = [];
  #settings = '';
  /** The stamp of each of the user's files in the programs, from before the compiler read it where we knew of it. */
  #stamps = new Map<string, string | undefined>();
  /** For each program, the files that a file imports; `null` for a file whose declarations are global. */
  #imports: Map<string, readonly string[] | null>[] = [];

  constructor(cwd: string) {
    this.api = new API({ cwd });
  }

  /** The files that the programs hold, packages aside. */
  get files(): Iterable<string> {
    return this.#stamps.keys();
  }

  /**
   * Brings the programs up to date, one for each request. `listing` names all files in scope: when it changes, an
   * import may resolve differently. Gives a test for whether a file may now read differently than in the last run.
   */
  update(
    requests: readonly ProgramRequest[],
    listing: readonly string[],
    hadErrors: boolean,
  ): { programs: readonly Program[]; isAffected(program: number, file: string): boolean } {
    const createPrograms = requests.map(({ project, roots }) => ({
      rootFiles: roots,
      compilerOptions: optionsForReading(project.options),
      options: { projectReferences: project.references },
    }));
    const settings = JSON.stringify([createPrograms, listing]);
    const stamps = new Map([...listing, ...this.files].map((file) => [file, stampOf(file)]));
    const changed = [...this.files].filter((file) => stamps.get(file) !== this.#stamps.get(file));
    const previous = this.#snapshot;
    // The fix for an error may be in no file that we know: a package installed, a missing file made.
    const isSameSet = settings === this.#settings && changed.every((file) => stamps.get(file));
    const canUpdate = previous && isSameSet && !(hadErrors && changed.length === 0);
    if (canUpdate && changed.length === 0) return { programs: this.#programs, isAffected: () => false };

    // A file that was global before the edit affects everything, even if it no longer is.
    const wasGlobal = canUpdate && this.#programs.some((_, index) => this.#hasGlobal(index, changed));
    if (canUpdate) {
      const snapshot = previous.update({ fileNotifications: { changed }, ensurePrograms: true });
      this.#programs = this.#programs.map(({ id }) => snapshot.getProgram(id) as Program);
      this.#snapshot = snapshot;
      for (const imports of this.#imports) for (const file of changed) imports.delete(file);
    } else {
      const fileNotifications = previous && { invalidateAll: true };
      this.#snapshot = this.api.createSnapshot({ createPrograms, fileNotifications });
      this.#programs = [...(this.#snapshot.operation.createdPrograms ?? [])];
      this.#imports = requests.map(() => new Map());
    }
    previous?.dispose();
    this.#settings = settings;
    const files = this.#programs.flatMap((program) => program.getSourceFileNames());
    const own = files.filter((file) => stamps.has(file) || !isInPackage(file));
    this.#stamps = new Map(own.map((file) => [file, stamps.get(file) ?? stampOf(file)]));

    const affectsAll = !canUpdate || wasGlobal || this.#programs.some((_, index) => this.#hasGlobal(index, changed));
    const targets = new Set(changed);
    return {
      programs: this.#programs,
      isAffected: (program, file) => affectsAll || this.#reaches(program, file, targets, new Set()),
    };
  }

  /** Ends the compiler process. */
  close(): void {
    this.api.close();
  }

  #hasGlobal(program: number, files: readonly string[]): boolean {
    return files.some((file) => this.#importsOf(program, file) === null);
  }

  #reaches(program: number, file: string, targets: ReadonlySet<string>, seen: Set<string>): boolean {
    if (targets.has(file)) return true;
    if (seen.has(file)) return false;
    seen.add(file);
    return (this.#importsOf(program, file) ?? []).some((next) => this.#reaches(program, next, targets, seen));
  }

  #importsOf(index: number, file: string): readonly string[] | null {
    const known = this.#imports[index]?.get(file);
    if (known !== undefined) return known;
    const program = this.#programs[index] as Program;
    const source = program.getSourceFile(file);
    const isGlobal = source && (!source.externalModuleIndicator || source.moduleAugmentations.length > 0);
    const imports = (source?.imports ?? [])
      .map((specifier) => program.getResolvedModuleFromModuleSpecifier(specifier as never)?.resolvedFileName)
      .filter((name) => name !== undefined)
      .filter((name) => this.#stamps.has(name));
    this.#imports[index]?.set(file, isGlobal ? null : imports);
    return isGlobal ? null : imports;
  }
}
