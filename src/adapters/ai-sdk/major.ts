// Which major of the AI SDK is in use. The adapter is written for ai 7, and `ai-6/` holds all that ai 6 needs besides.
import { type LanguageModel, wrapLanguageModel } from 'ai';
import { installedVersion, isOlder } from '../host/version.js';

/** The oldest release that passes our tests. Before it, the chat client drops an approval's descriptor, which says what would run. */
const OLDEST_6 = '6.0.274';

let specification: string | undefined;
let checked = false;

/** The model specification of the `ai` that was imported. Unlike its package.json, this can be read in a bundle too. */
function specificationInUse(): string {
  const model = { specificationVersion: 'v3' } as Exclude<LanguageModel, string>;
  specification ??= wrapLanguageModel({ model, middleware: {} }).specificationVersion;
  return specification;
}

/** Whether the AI SDK in use is ai 6. */
export function isAi6(): boolean {
  return specificationInUse() === 'v3';
}

/** @throws Error if the AI SDK in use is ai 5, or a release of ai 6 that is too old. */
export function refuseOldAi(caller: string): void {
  if (checked) return;
  const isAi5 = specificationInUse() === 'v2';
  const version = isAi5 || isAi6() ? installedVersion('ai') : undefined;
  if (isAi5 || isOlder(version, OLDEST_6)) {
    const fix = isAi5
      ? 'npm install ai@6 (or ai@latest), and upgrade your @ai-sdk packages with it'
      : 'npm install ai@6';
    throw new Error(`${caller} needs ai ${OLDEST_6} or later, and found ${version ?? 'ai 5'}. Run: ${fix}`);
  }
  checked = true;
}
