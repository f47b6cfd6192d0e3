import { audit } from 'onrecord/audit';
import { ARGS } from './clerk.js';

export async function work() {
  const call = { id: 'a', type: 'function', function: { name: 'refund', arguments: ARGS } };
  const findings = await audit([
    { role: 'user', content: 'Refund my order.' },
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: 'Refunded.' },
  ]);
  return findings.map(({ kind, quote }) => `${kind} ${quote}`);
}
