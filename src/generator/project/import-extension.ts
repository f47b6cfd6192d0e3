import { basename, dirname } from 'node:path';
import { ModuleKind, ModuleResolutionKind } from 'typescript/sync';
import { quote } from '../source-text.js';
import { nearestFile, readText } from './file-tree.js';
import { outputOf } from './output-file.js';
import type { Project } from './projects.js';

/** The ways in which an output can import `x.ts`: as `./x.js`, `./x.ts` or `./x`. */
export const importExtensions = ['js', 'ts', 'none'] as const;
export type ImportExtension = (typeof importExtensions)[number];

/** The extension to write, followed by any other that also passes `--check`. */
export type ExtensionChoice = readonly [ImportExtension, ...ImportExtension[]];

/** The path by which an output imports its source. */
export function specifierOf(source: string, extension: ImportExtension): string {
  const name = basename(source);
  if (extension === 'ts') return `./${name}`;
  // TypeScript never resolves a path without an extension to an .mts or .cts file.
  if (extension === 'none' && /\.tsx?$/.test(name)) return `./${name.replace(/\.tsx?$/, '')}`;
  return `./${name.replace(/\.([cm]?)tsx?$/, '.$1js')}`;
}

/** The extensions with which a file's text imports outputs. An import of types alone never runs, so it is skipped. */
export function outputImportsIn(text: string): ImportExtension[] {
  const code = text.replace(/\b(?:import|export)\s+type\s[^;'"=]*['"][^'"]*['"]/g, '');
  const imports = code.matchAll(/\b(?:from|import|require)[\s(]*['"][^'"\n]*\.gen(?:\.([jt]s))?['"]/g);
  return [...imports].map(([, extension = 'none']) => extension as ImportExtension);
}

/**
 * Chooses how the output of `source` imports it. `ownImports` holds the extensions with which the project's own code
 * imports outputs.
 *
 * Node needs `.js` in an ES module. Turbopack and Jest can't find `x.ts` from `./x.js`, so elsewhere the extension is
 * left out. The exception is a project that sets `bundler` and still runs tsc's output in Node.
 */
export function chooseExtension(
  source: string,
  { options }: Project,
  ownImports: ReadonlySet<ImportExtension>,
): ExtensionChoice {
  if (options.allowImportingTsExtensions || options.rewriteRelativeImportExtensions) return ['ts'];
  const isBundled =
    options.moduleResolution === ModuleResolutionKind.Bundler ||
    (options.moduleResolution === undefined && options.module === ModuleKind.Preserve);
  const isEsm = isInEsmPackage(source);
  if (isEsm && !isBundled) return ['js'];

  const usesJs = ownImports.has('js') && !ownImports.has('none');
  const { module = ModuleKind.None } = options;
  const compilesToEsm = isEsm || isBundled || (module >= ModuleKind.ES2015 && module <= ModuleKind.ESNext);
  const mayRunInNode = compilesToEsm && !options.noEmit && !options.emitDeclarationOnly;
  const keepsJs = mayRunInNode && readText(outputOf(source))?.includes(` from ${quote(specifierOf(source, 'js'))};`);
  return usesJs || keepsJs ? ['js', 'none'] : ['none', 'js'];
}

function isInEsmPackage(file: string): boolean {
  const manifest = nearestFile(dirname(file), 'package.json');
  try {
    return manifest !== undefined && JSON.parse(readText(manifest) ?? '').type === 'module';
  } catch {
    // The package manager reports a broken package.json. Until it is repaired, `.js` is the choice that Node accepts.
    return true;
  }
}
