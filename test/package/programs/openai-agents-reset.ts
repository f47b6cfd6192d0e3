import type { Setting } from './clerk.js';
import { recordOf } from './openai-agents-run.js';

/** The outcome of a call whose connection drops, in a tool that the SDK made and so catches the errors of. */
export async function work(setting: Setting) {
  const sdk = await import('@openai/agents');
  const parameters = { type: 'object', properties: { orderId: {} }, required: [], additionalProperties: true } as const;
  const execute = async () => {
    throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
  };
  const tools = ['refund', 'findOrder'].map((name) =>
    sdk.tool({ name, description: name, parameters, strict: false, execute }),
  );
  return (await recordOf(sdk, tools, setting)).toolCalls[0].outcome;
}
