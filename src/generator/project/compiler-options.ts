import { type CompilerOptions, ModuleKind, ModuleResolutionKind, ScriptTarget } from 'typescript/sync';
import { absolute } from './file-tree.js';

/** A parsed tsconfig.json also holds these, which the compiler's types leave out. */
export type ParsedOptions = CompilerOptions & { baseUrl?: string; pathsBasePath?: string };

/**
 * A project's options, whichever TypeScript they were written for, as the bundled compiler needs them to see the same
 * types. It has dropped `baseUrl`, `node10` and `classic`, and no longer loads every `@types` package unasked.
 */
export function optionsForReading(parsed: ParsedOptions): CompilerOptions {
  const { baseUrl, pathsBasePath, paths: aliases = {}, ...options } = parsed;
  const base = baseUrl ?? pathsBasePath ?? '.';
  const paths = Object.fromEntries(
    Object.entries(aliases).map(([alias, targets]) => [alias, targets.map((target) => absolute(base, target))]),
  );
  if (baseUrl !== undefined) paths['*'] ??= [`${baseUrl}/*`];

  const { module = ModuleKind.None, moduleResolution: resolution } = options;
  const resolvesAsNode =
    resolution === ModuleResolutionKind.Node16 ||
    resolution === ModuleResolutionKind.NodeNext ||
    (resolution === undefined && module >= ModuleKind.Node16 && module <= ModuleKind.NodeNext);
  return {
    ...options,
    ...(resolvesAsNode ? {} : { module: ModuleKind.Preserve, moduleResolution: ModuleResolutionKind.Bundler }),
    paths,
    target: ScriptTarget.ESNext,
    types: options.types ?? ['*'],
    // Without it `string | null` reads as `string`.
    strictNullChecks: true,
    noErrorTruncation: false,
    traceResolution: false,
  };
}
