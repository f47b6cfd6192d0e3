import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { API, CompilerOptions, Diagnostic } from 'typescript/sync';
import { compilerError, error, type Problem } from '../problem.js';
import type { ParsedOptions } from './compiler-options.js';
import { absolute, foldersUnder, nearestFile, typeScriptIn } from './file-tree.js';

/** Which files to generate for. */
export interface Scope {
  readonly cwd: string;
  /** Files and folders. With none: all that the tsconfig.json includes, or all under `cwd` if there is none. */
  readonly paths: readonly string[];
  /** A tsconfig.json or its folder, instead of the nearest one. */
  readonly project?: string;
}

/** One tsconfig.json, or the lack of one. */
export interface Project {
  readonly folder: string;
  /** The tsconfig.json, and those that it extends by a relative path. */
  readonly configFiles: readonly string[];
  readonly options: CompilerOptions;
  readonly references: ReturnType<API['parseConfigFile']>['projectReferences'];
  /** All that the configuration includes. */
  readonly included: ReadonlySet<string>;
  /** Those files in scope that are read with these options. */
  readonly files: Set<string>;
  /** What keeps the configuration from being read. */
  readonly problems: readonly Problem[];
}

/** Faults after which the options are not the ones meant: broken JSON, and a base that is missing or circular. */
const isFatal = (code: number): boolean => code < 2000 || [5014, 5083, 5092, 6053, 18000].includes(code);

/** Sorts the files in scope into their projects, following project references. */
export function findProjects(api: API, scope: Scope): { projects: Project[]; problems: Problem[] } {
  const known = new Map<string, Project>();
  const problems: Problem[] = [];
  const cwd = absolute(scope.cwd);

  /** The project of a config file, then those it references. */
  function family(configFile: string, members = new Set<Project>()): Project[] {
    const project = known.get(configFile) ?? load(api, configFile);
    known.set(configFile, project);
    if (members.has(project)) return [];
    members.add(project);
    for (const { path } of project.references ?? []) family(configFileAt(path), members);
    return [...members];
  }

  function assign(file: string): void {
    const configFile = chosen ?? nearestFile(dirname(file), 'tsconfig.json');
    if (!configFile) {
      looseFiles.add(file);
      return;
    }
    const candidates = family(configFile);
    // A file that a project and one it references both include is built by the latter.
    const referenced = candidates.slice(1).find(({ included }) => included.has(file));
    (referenced ?? candidates[0])?.files.add(file);
  }

  const looseFiles = new Set<string>();
  const given = scope.project === undefined ? undefined : configFileAt(absolute(cwd, scope.project));
  const chosen = given ?? (scope.paths.length === 0 ? nearestFile(cwd, 'tsconfig.json') : undefined);

  if (chosen && scope.paths.length === 0) {
    for (const file of family(chosen).flatMap(({ included }) => [...included])) assign(file);
  } else {
    for (const path of (scope.paths.length > 0 ? scope.paths : ['.']).map((path) => absolute(cwd, path))) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory()) foldersUnder(path).flatMap(typeScriptIn).forEach(assign);
      else if (!stats) problems.push(error({ file: path }, 'There is no such file or folder.'));
      else if (/\.(?:[cm]?ts|tsx)$/.test(path)) assign(path);
      else problems.push(error({ file: path }, 'This is not a TypeScript file. For a tsconfig.json, use --project.'));
    }
  }
  const projects = [...known.values(), ...(looseFiles.size > 0 ? [looseProject(api, cwd, looseFiles)] : [])];
  return { projects, problems: [...problems, ...projects.flatMap((project) => project.problems)] };
}

/** The project of the files that have no tsconfig.json. A jsconfig.json, if there is one, says how imports resolve. */
function looseProject(api: API, cwd: string, files: Set<string>): Project {
  const jsconfig = nearestFile(cwd, 'jsconfig.json');
  const found = jsconfig === undefined ? undefined : load(api, jsconfig);
  const { module, moduleResolution, allowImportingTsExtensions, baseUrl, paths, pathsBasePath }: ParsedOptions =
    found?.options ?? {};
  const resolution = { module, moduleResolution, allowImportingTsExtensions, baseUrl, paths, pathsBasePath };
  return {
    folder: cwd,
    configFiles: found?.configFiles ?? [],
    options: { ...resolution, noEmit: true },
    references: [],
    included: files,
    files,
    problems: [],
  };
}

function load(api: API, configFile: string): Project {
  const project = { folder: dirname(configFile), configFiles: [configFile], files: new Set<string>() };
  if (!existsSync(configFile)) {
    const problems = [
      error(
        { file: configFile },
        'There is no such file. Check the path in --project, or in "references" of tsconfig.json.',
      ),
    ];
    return { ...project, options: {}, references: [], included: new Set(), problems };
  }
  const { options, fileNames, projectReferences, errors } = api.parseConfigFile(configFile);
  const configs = withBases(api, configFile);
  // The parser recovers from broken JSON without a word; only reading the file reports it.
  const faults = [...configs.values(), ...errors].filter((fault) => fault !== undefined);
  const problems = faults.filter(({ code }) => isFatal(code)).map((fault) => compilerError(fault, configFile));
  const configFiles = [...configs.keys()];
  return { ...project, configFiles, options, references: projectReferences, included: new Set(fileNames), problems };
}

/** A config file and those that it extends by a relative path, each with its syntax error, if any. */
function withBases(api: API, configFile: string, found = new Map<string, Diagnostic | undefined>()): typeof found {
  if (found.has(configFile)) return found;
  const { config, error: fault } = api.readConfigFile(configFile);
  found.set(configFile, fault);
  for (const base of [(config as { extends?: unknown } | null)?.extends].flat()) {
    if (typeof base !== 'string' || !base.startsWith('.')) continue;
    const path = absolute(dirname(configFile), base);
    withBases(
      api,
      statSync(path, { throwIfNoEntry: false })?.isFile() ? path : path.replace(/(\.json)?$/, '.json'),
      found,
    );
  }
  return found;
}

function configFileAt(path: string): string {
  return path.endsWith('.json') ? path : absolute(path, 'tsconfig.json');
}
