import type * as Sdk from '@openai/agents';
import type { RunDiagnostics } from 'onrecord';
import { withRecord } from 'onrecord/openai-agents';
import { OpenAI } from 'openai';
import { PROMPT, type Setting } from './clerk.js';

/** Runs an agent of the given copy of the SDK, and gives the record. */
export async function recordOf(sdk: typeof Sdk, tools: Sdk.Tool[], { modelUrl }: Setting) {
  sdk.setTracingDisabled(true);
  const model = new sdk.OpenAIChatCompletionsModel(new OpenAI({ baseURL: modelUrl, apiKey: 'test' }), 'scripted');
  const agent = new sdk.Agent({ name: 'clerk', model, tools });
  const records: RunDiagnostics[] = [];
  await withRecord(() => new sdk.Runner({ tracingDisabled: true }).run(agent, PROMPT), {
    onRecord: (record) => records.push(record),
  });
  return records[0];
}
