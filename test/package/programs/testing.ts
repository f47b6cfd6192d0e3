import { replay } from 'onrecord/testing';
import { callsIn, clerk, PROMPT, tools } from './clerk.js';

export async function work() {
  const { diagnostics } = await clerk().run(PROMPT);
  const { difference } = await replay(JSON.stringify(diagnostics), tools);
  return { calls: callsIn(diagnostics), difference };
}
