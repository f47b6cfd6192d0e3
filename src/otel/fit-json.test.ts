import { shape, tool } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { expect, onTestFinished, test, vi } from 'vitest';
import { agentWith, callingWith } from '../../test/support/agents.js';
import { startCollector } from './fixtures/collector.js';

const LONG = '"Grüße" 😀\n'.repeat(400);

async function exportedUnder(limit: number) {
  vi.stubEnv('OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT', String(limit));
  onTestFinished(() => void vi.unstubAllEnvs());
  const { received } = await startCollector();
  onTestFinished(traceRuns({ content: true }));
  const save = tool({ name: 'save', parameters: shape.object({ note: shape.string() }), execute: () => LONG });
  const calls = [1, 2, 3].map((count) => callingWith('save', { note: count + LONG }));
  await agentWith([...calls, LONG], [save]).run('Save it.');
  const { spans } = await received();
  const names = ['gen_ai.input.messages', 'gen_ai.output.messages', 'gen_ai.tool.call.arguments'];
  const texts = spans.flatMap(({ attributes }) => names.flatMap((name) => attributes[name] ?? []));
  expect(texts).toHaveLength(13);
  for (const text of texts) expect(() => JSON.parse(text)).not.toThrow();
  const last = spans.findLast(({ name }) => name.startsWith('chat'));
  return JSON.parse(last.attributes['gen_ai.input.messages']);
}

test("under the SDK's length limit, long texts are shortened and the messages stay JSON", async () => {
  const messages = await exportedUnder(4096);
  expect(messages).toHaveLength(7);
  expect(messages[0].parts).toEqual([{ type: 'text', content: 'Save it.' }]);
  expect(messages.at(-1).parts[0].response).toMatch(/^"Grüße".{200,}…$/s);
});

test('where that is not enough, the earliest messages are left out, and a note says so', async () => {
  const messages = await exportedUnder(600);
  expect(messages[0].parts[0].content).toBe(`[${8 - messages.length} earlier message(s) left out]`);
  expect(messages.at(-1).role).toBe('tool');
});

test('a limit that no message fits gives an empty list', async () => {
  expect(await exportedUnder(20)).toEqual([]);
});
