// Replays saved records in a new folder. Run: npx tsx examples/coding/replay.ts records.json ["Other instructions."]
import { readFileSync } from 'node:fs';
import { type JsonValue, reviveHistory } from 'onrecord';
import { replay, scriptedModel } from 'onrecord/testing';
import { openWorkspace } from './coder.js';

const [, , file = 'records.json', instructions] = process.argv;
const records = reviveHistory(JSON.parse(readFileSync(file, 'utf8')));

const withoutDurations = (value: JsonValue): JsonValue =>
  typeof value === 'string' ? value.replace(/[\d.]+ ms/g, '… ms') : value;

const { folder, coder, close } = await openWorkspace();
try {
  const agent = coder({ model: scriptedModel([]), ...(instructions && { instructions }) });
  for (const [index, record] of records.entries()) {
    const { difference, diagnostics } = await replay(record, agent, {
      history: records.slice(0, index),
      replace: { [String(record.metadata?.folder)]: folder },
      normalize: withoutDurations,
      compareRequests: true,
    });
    console.log(difference?.message ?? `Run ${index + 1}: no difference. Calls: ${diagnostics.toolCalls.length}.`);
    if (!difference) continue;
    process.exitCode = 1;
    break;
  }
} finally {
  await close();
}
