import { generateText, stepCountIs, streamText } from 'ai';
import { Agent, tool } from 'onrecord';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { traceRuns } from 'onrecord/otel';
import { scriptedModel } from 'onrecord/testing';
import { expect, onTestFinished, test } from 'vitest';
import { inSpan, startCollector } from './fixtures/collector.js';

test.each(Object.entries({ generateText, streamText }))(
  "a run of the AI SDK's %s gives the same tree as an agent's",
  async (_, host) => {
    onTestFinished(traceRuns());
    const { received } = await startCollector();
    const finder = new Agent({ name: 'finder', model: scriptedModel(['Found.']) });
    const query = tool({ name: 'query', execute: () => inSpan('SELECT', () => finder.run('Find.').then(() => 'ok')) });
    const tools = toAiSdkTools({ query });
    const model = scriptedModel([{ calls: [{ name: 'query' }] }, 'Done.']);
    const options = withRecord({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(2) }, { agentName: 'clerk' });
    const result = await inSpan('GET /chat', () => host(options));
    await result.consumeStream?.();
    expect((await received()).outline).toEqual([
      'GET /chat',
      '  invoke_agent clerk',
      '    chat scripted',
      '    execute_tool query',
      '      SELECT',
      '        invoke_agent finder',
      '          chat scripted',
      '    chat scripted',
    ]);
  },
);
