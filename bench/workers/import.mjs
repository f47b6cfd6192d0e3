// The time that a new process takes to import a framework.
// Usage: node [--cpu-prof] bench/workers/import.mjs <subject>
import assert from 'node:assert/strict';
import { loadPeer } from '../peers/load.mjs';

const withZod = (load) => async () => (await Promise.all([load(), loadPeer('zod')]))[0];
const IMPORTS = {
  onrecord: () => import('onrecord'),
  'onrecord-zod': withZod(() => import('onrecord')),
  ai: withZod(() => loadPeer('ai')),
  'openai-agents': withZod(() => loadPeer('@openai/agents')),
  langchain: withZod(() => loadPeer('langchain')),
};

const subject = process.argv[2];
assert(Object.hasOwn(IMPORTS, subject), `The subject is one of ${Object.keys(IMPORTS).join(', ')}.`);
const start = performance.now();
const { tool } = await IMPORTS[subject]();
const milliseconds = performance.now() - start;
assert.equal(typeof tool, 'function');
console.log(JSON.stringify({ milliseconds }));
