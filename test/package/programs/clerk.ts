// What the programs share. Each of the others uses one entry as a user would, and is run on every runtime.
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Agent, type RunDiagnostics } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { tools } from './orders.gen.js';

export { tools };

/** Where the servers that the test has started are, and a name that no other run of a program has. */
export interface Setting {
  id: string;
  modelUrl: string;
  mcpUrl: string;
  postgresUrl: string;
  temporalAddress: string;
}

export const PROMPT = 'Refund order 9007199254740993.';
export const ARGS = '{"orderId":9007199254740993}';
const CALLS = ['refund', 'findOrder', 'refund'];

/** The model tries a refund, which is refused, looks the order up, and tries again. */
export const turnAfter = (results: number) =>
  results < CALLS.length ? { calls: [{ name: CALLS[results], args: ARGS }] } : { text: 'Done.' };

export const scripted = () => scriptedModel([0, 1, 2, 3].map(turnAfter));
export const modelAt = (baseURL: string) => createOpenAICompatible({ name: 'scripted', baseURL })('scripted');
export const clerk = (options = {}) => new Agent({ name: 'clerk', model: scripted(), tools, ...options });
export const callsIn = (record: RunDiagnostics) =>
  record.toolCalls.map((call) => `${call.toolName} ${call.arguments?.orderId} ${call.outcome}`);
