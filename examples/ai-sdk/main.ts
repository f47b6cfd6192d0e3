// The AI SDK's own tools, with unwrapping, a check and the record. Run it with `npx tsx examples/ai-sdk/main.ts`.
import { stepCountIs, streamText, tool } from 'ai';
import { requireSuccess } from 'onrecord';
import { withRecord } from 'onrecord/ai-sdk';
import { z } from 'zod';
import { editFiles, printRecord, startCarelessModel } from './script.js';

const server = await startCarelessModel();
const tools = {
  edit: tool({ inputSchema: z.object({ files: z.array(z.string()) }), execute: editFiles }),
  report: tool({ inputSchema: z.object({ fixed: z.boolean() }), execute: () => 'Noted.' }),
};

const result = streamText(
  withRecord(
    { model: server.model(), tools, prompt: 'Fix the cart.', stopWhen: stepCountIs(5) },
    { checks: { report: requireSuccess('edit', { when: ({ fixed }) => fixed }) }, onRecord: printRecord },
  ),
);

console.log(await result.text);
await server.close();
