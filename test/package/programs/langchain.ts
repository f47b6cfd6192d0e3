import { ChatOpenAI } from '@langchain/openai';
import { createAgent } from 'langchain';
import { toLangChainTools, withRecord } from 'onrecord/langchain';
import { callsIn, PROMPT, type Setting, tools } from './clerk.js';

export async function work({ modelUrl }: Setting) {
  const model = new ChatOpenAI({ model: 'scripted', apiKey: 'test', configuration: { baseURL: modelUrl } });
  const records = [];
  const agent = withRecord(createAgent({ model, tools: toLangChainTools(tools) }), {
    onRecord: (record) => records.push(record),
  });
  await agent.invoke({ messages: PROMPT });
  return records.flatMap(callsIn);
}
