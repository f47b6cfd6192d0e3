import { existsSync, realpathSync } from 'node:fs';
import type { Redactor } from '../redaction/redaction.js';

// Rules outlive the store that brought them: closing one must not let the next write secrets in clear.
const byFile = new Map<string, Redactor>();

/** The redactor of all this process's writes to a file, by whichever store or link, with `rules` added to it. */
export function redactorFor(path: string, rules: Redactor): Redactor {
  // On a full disk the file may not exist yet.
  const file = existsSync(path) ? realpathSync.native(path) : path;
  const shared = byFile.get(file) ?? byFile.get(path) ?? rules;
  shared.include(rules);
  byFile.set(file, shared);
  return shared;
}
