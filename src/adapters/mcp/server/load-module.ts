import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../../values/errors.js';
import type { ServeHttpOptions } from './options.js';

/** What a module that is served exports. */
export interface ToolsModule {
  readonly tools: ServeHttpOptions['tools'];
  readonly serveOptions?: Partial<ServeHttpOptions>;
}

function findTsx(from: string): string | undefined {
  try {
    return createRequire(from).resolve('tsx');
  } catch {
    return undefined;
  }
}

/**
 * Imports a JavaScript or TypeScript module of the user's. For TypeScript it prefers the project's tsx to Node's
 * own type stripping, which does not find `x.ts` behind an import of `./x.js`.
 */
export async function importModule<Exports>(
  path: string,
): Promise<Partial<Exports> & { readonly default?: Partial<Exports> }> {
  const file = resolve(path);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    const fix = isAbsolute(path) ? 'Check the path.' : 'Give an absolute path, or one relative to the working folder.';
    throw new Error(`There is no file ${file}. ${fix}`);
  }
  const isTypeScript = /\.([cm]?ts|tsx)$/.test(file);
  const tsx = isTypeScript ? (findTsx(file) ?? findTsx(import.meta.url)) : undefined;
  if (tsx) await import(pathToFileURL(tsx).href);

  try {
    return await import(pathToFileURL(file).href);
  } catch (cause) {
    const code = String((cause as NodeJS.ErrnoException | undefined)?.code);
    const needsLoader = isTypeScript && !tsx && /EXTENSION|TYPESCRIPT|MODULE_NOT_FOUND/.test(code);
    const fix = needsLoader ? '\nTo load TypeScript, install a loader: npm install --save-dev tsx' : '';
    throw new Error(`Can't load ${path}: ${messageOf(cause)}${fix}`, { cause });
  }
}

/** Imports a module that exports `tools`. */
export async function loadToolsModule(path: string): Promise<ToolsModule> {
  const loaded = await importModule<ToolsModule>(path);
  // A CommonJS module's exports are its default export.
  const { tools, serveOptions } = loaded.tools === undefined ? (loaded.default ?? {}) : loaded;
  if (typeof tools !== 'object' || tools === null || Object.keys(tools).length === 0) {
    throw new Error(
      `${path} exports no tools. Serve the .gen file that \`onrecord generate\` writes, or add: export const tools = [ … ]`,
    );
  }
  return { tools, serveOptions };
}
