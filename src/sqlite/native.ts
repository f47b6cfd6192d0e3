import type Module from 'node:module';
import type * as Sqlite from '@photostructure/sqlite';
import type Koffi from 'koffi';
import { messageOf } from '../values/errors.js';

interface NativePackages {
  readonly '@photostructure/sqlite': typeof Sqlite;
  readonly koffi: typeof Koffi;
}

/**
 * Loads a package that holds a binary. A bundler, such as that of Next.js, would follow an import and move the package
 * away from its binary, so this is written in a form that bundlers leave alone.
 */
export function loadNative<Name extends keyof NativePackages>(name: Name): NativePackages[Name] {
  const { createRequire } = Reflect.apply(process.getBuiltinModule, process, ['node:module']) as typeof Module;
  try {
    // A CommonJS bundle has no `import.meta`.
    return createRequire(import.meta.url ?? __filename)(name);
  } catch (cause) {
    const fix =
      'If your program is bundled, deploy this package beside it in node_modules. See "The driver" in onrecord/docs/store-file.md';
    throw new Error(`the package ${name} did not load: ${messageOf(cause).split('\n')[0]}. ${fix}`, { cause });
  }
}
