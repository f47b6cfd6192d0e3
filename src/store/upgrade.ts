import type { Database } from './database.js';
import { putLabels } from './labels.js';
import { STORE_VERSION, VERSION_2 } from './schema.js';
import { StoreError } from './store-error.js';
import { pauseLabelsOnFile, settlePauses } from './waiting.js';

/**
 * Whether the file has this release's layout, as opposed to version 1. Another process can change that at any time.
 * @throws StoreError if a later release has upgraded it since it was opened.
 */
export function isUpgraded(db: Database): boolean {
  const version = db.all<{ user_version: number }>('PRAGMA user_version')[0]?.user_version ?? 0;
  if (version <= STORE_VERSION) return version === STORE_VERSION;
  throw new StoreError('newer', db.path, `its format is version ${version}, and this release reads ${STORE_VERSION}`);
}

/**
 * Upgrades a version 1 file to this release's layout, without changing any record. The caller opens the transaction.
 */
export function upgrade(db: Database): void {
  if (isUpgraded(db)) return;
  for (const statement of VERSION_2) db.run(statement);
  const labels = pauseLabelsOnFile(db);
  for (const [run, own] of labels) putLabels(db, run, own);
  settlePauses(db, [...labels.values()].flat());
}
