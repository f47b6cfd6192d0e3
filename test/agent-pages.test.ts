// Runs the opening example of each page about agents, and compares what it prints with what the page shows.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'node:util';
import { scriptedModel } from 'onrecord/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { callingWith } from './support/agents.js';
import { codeIn, examplesFolder, examplesIn } from './support/doc-blocks.js';

const root = join(import.meta.dirname, '..');

/** What each provider's model says in the page that is running. */
let scripts;
vi.mock('@ai-sdk/openai', () => ({ openai: (modelId) => scriptedModel(scripts.openai, { modelId }) }));
vi.mock('@ai-sdk/anthropic', () => ({ anthropic: (modelId) => scriptedModel(scripts.anthropic, { modelId }) }));

test.each([
  ['agents', { openai: [callingWith('findOrder', { orderId: 'W1001' }), 'Order W1001 has shipped.'] }],
  ['approvals', {}],
  ['context', {}],
  ['cost', { openai: [{ text: 'Hello.', usage: { input: 10, output: 5 } }] }],
  ['fallback', { anthropic: () => ({ error: { status: 529 } }), openai: ['Hello.'] }],
  ['handoffs', {}],
  ['providers', { anthropic: ['Hello! How can I help?'] }],
])('the first example of %s.md prints what the page shows', async (name, given) => {
  scripts = given;
  const page = join(root, 'docs', `${name}.md`);
  const [[, code]] = examplesIn(page);
  const [shown] = codeIn(page, 'text');
  const { folder, remove } = examplesFolder();
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(remove);
  onTestFinished(() => log.mockRestore());

  writeFileSync(join(folder, 'example.ts'), code);
  await import(join(folder, 'example.ts'));
  expect(log.mock.calls.map((line) => `${format(...line)}\n`).join('')).toBe(shown);
});
