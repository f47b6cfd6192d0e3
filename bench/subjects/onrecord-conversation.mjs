// onrecord with each run as the first turn of a new conversation, in a SQLite file.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openConversations } from 'onrecord/conversations';
import * as plain from './onrecord.mjs';

export { createTools } from './onrecord.mjs';

const folder = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const chats = openConversations({ path: join(folder, 'chats.db') });

function runnerFor(agent) {
  const chat = chats.get('ann', crypto.randomUUID());
  return { run: (input) => chat.run(agent, input), stream: (input) => chat.stream(agent, input) };
}

export function createAgent(workload) {
  const agent = plain.createAgent(workload, { runnerFor });
  return {
    ...agent,
    async outcome(result) {
      const saved = await chats.get('ann', result.diagnostics.conversation.chatId).messages();
      assert.equal(saved.length, 2 * workload.steps + 2);
      return agent.outcome(result);
    },
  };
}
