import { Agent, shape, tool } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loops } from '../../test/hosts/loops.js';
import { serve } from '../../test/hosts/serve.js';
import { inSpan, startCollector } from './fixtures/collector.js';

describe.each(Object.entries(loops))('%s', (_, loop) => {
  test.each([false, true])('gives the same span tree as every other loop (streamed: %s)', async (streamed) => {
    onTestFinished(traceRuns());
    const { received } = await startCollector();
    const finder = new Agent({ name: 'finder', model: scriptedModel(['Found.'], { modelId: 'small' }) });
    const query = tool({
      name: 'query',
      parameters: shape.object({ id: shape.int32() }),
      execute: () => inSpan('SELECT', async () => (await finder.run('Find.')).text),
    });
    const server = await serve([{ calls: [{ name: 'query', args: { id: 1 } }] }, { text: 'Done.' }]);
    await inSpan('GET /chat', () => loop({ server, streamed, own: { query } }));

    const { outline, named } = await received();
    expect(outline).toEqual([
      'GET /chat',
      '  invoke_agent clerk',
      '    chat scripted-model',
      '    execute_tool query',
      '      SELECT',
      '        invoke_agent finder',
      '          chat small',
      '    chat scripted-model',
    ]);
    expect(named('invoke_agent clerk')[0].attributes).toMatchObject({ 'onrecord.run.total_tokens': 45 });
  });
});
