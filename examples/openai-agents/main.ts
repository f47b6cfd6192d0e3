// The OpenAI Agents SDK's own tools, with unwrapping, a check and the record.
// Run it with `npx tsx examples/openai-agents/main.ts`.
import { Agent, OpenAIProvider, Runner, tool } from '@openai/agents';
import { requireSuccess } from 'onrecord';
import { withRecord } from 'onrecord/openai-agents';
import { z } from 'zod';
import { editFiles, printRecord, startCarelessModel } from '../ai-sdk/script.js';

const server = await startCarelessModel();
const modelProvider = new OpenAIProvider({ baseURL: server.url, apiKey: 'none' });
const runner = new Runner({ modelProvider, tracingDisabled: true });
const agent = new Agent({
  name: 'reviewer',
  tools: [
    tool({
      name: 'edit',
      description: 'Edit files.',
      parameters: z.object({ files: z.array(z.string()) }),
      execute: editFiles,
    }),
    tool({
      name: 'report',
      description: 'Report the outcome.',
      parameters: z.object({ fixed: z.boolean() }),
      execute: () => 'Noted.',
    }),
  ],
});

const result = await withRecord(() => runner.run(agent, 'Fix the cart.'), {
  checks: { report: requireSuccess('edit', { when: ({ fixed }) => fixed === true }) },
  onRecord: printRecord,
});

console.log(result.finalOutput);
await server.close();
