// LangChain's own tools, with unwrapping, a check and the record. Run it with `npx tsx examples/langchain/main.ts`.
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { requireSuccess } from 'onrecord';
import { withRecord } from 'onrecord/langchain';
import { z } from 'zod';
import { editFiles, printRecord, startCarelessModel } from '../ai-sdk/script.js';

const server = await startCarelessModel();
const model = new ChatOpenAI({ model: 'scripted', apiKey: 'none', configuration: { baseURL: server.url } });
const tools = [
  tool(editFiles, { name: 'edit', schema: z.object({ files: z.array(z.string()) }) }),
  tool(() => 'Noted.', { name: 'report', schema: z.object({ fixed: z.boolean() }) }),
];

const agent = withRecord(createAgent({ model, tools }), {
  checks: { report: requireSuccess('edit', { when: ({ fixed }) => fixed === true }) },
  onRecord: printRecord,
});

const { messages } = await agent.invoke({ messages: 'Fix the cart.' });
console.log(messages.at(-1)?.text);
await server.close();
