import { generateText, isStepCount } from 'ai';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { callsIn, modelAt, PROMPT, type Setting, tools } from './clerk.js';

export async function work({ modelUrl }: Setting) {
  const records = [];
  const options = { model: modelAt(modelUrl), tools: toAiSdkTools(tools), prompt: PROMPT, stopWhen: isStepCount(5) };
  await generateText(withRecord(options, { onRecord: (record) => records.push(record) }));
  return records.flatMap(callsIn);
}
