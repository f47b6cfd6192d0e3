import { existsSync, realpathSync } from 'node:fs';
import type { Redactor } from '../redaction/redaction.js';

// Rules belong to the file, not to the store object. Closing one store must not let another write secrets unredacted.
const byFile = new Map<string, Redactor>();

/** Returns the one redactor that this process uses for a file, even through a symbolic link, and adds `rules` to it. */
export function redactorFor(path: string, rules: Redactor): Redactor {
  // On a full disk the file may not exist yet.
  const file = existsSync(path) ? realpathSync.native(path) : path;
  const shared = byFile.get(file) ?? byFile.get(path) ?? rules;
  shared.include(rules);
  byFile.set(file, shared);
  return shared;
}
