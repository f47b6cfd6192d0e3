// The size of a long conversation, and the time of its turns. docs/conversations.md gives the method.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, requireEvidence, requireSource, shape, tool } from 'onrecord';
import { openConversations } from 'onrecord/conversations';
import { scriptedModel } from 'onrecord/testing';

const LENGTHS = process.env.BENCH_QUICK ? [10, 20] : [50, 500, 5000];
const TIMED = 9;

const prose = (turn, length) => `Turn ${turn} is about a parcel that came late. `.repeat(30).slice(0, length);
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

const findOrder = tool({
  name: 'findOrder',
  parameters: shape.object({ orderId: shape.int64() }),
  readOnly: true,
  execute: ({ orderId }) => ({ orderId, notes: prose(orderId, 900) }),
});

let turn = 0;

/** A scripted model keeps its requests, so each turn has a new one. */
function agentFor(options) {
  const call = { name: 'findOrder', args: { orderId: 70_000 + turn } };
  const model = scriptedModel([{ calls: [call] }, prose(turn, 900)]);
  return new Agent({ name: 'desk', instructions: prose(0, 500), model, tools: [findOrder], ...options });
}

async function timeTurn(chats, options) {
  turn++;
  const start = performance.now();
  await chats.get('ann', 'chat').run(agentFor(options), `Order ${70_000 + turn}. ${prose(turn, 400)}`);
  return performance.now() - start;
}

async function timeTurns(chats, options) {
  const times = [];
  while (times.length < TIMED) times.push(await timeTurn(chats, options));
  return median(times);
}

const folder = mkdtempSync(join(tmpdir(), 'onrecord-bench-'));
const path = join(folder, 'chats.db');
console.log('| Turns | Messages, MB | File, MB | A turn, ms | With both default checks, ms | First in a process, ms |');
console.log('|---:|---:|---:|---:|---:|---:|');
for (const length of LENGTHS) {
  let chats = openConversations({ path });
  while (turn < length - TIMED) await timeTurn(chats);
  const warm = await timeTurns(chats);
  const messages = JSON.stringify(await chats.get('ann', 'chat').messages()).length;
  await chats.close();
  const { size } = statSync(path);
  chats = openConversations({ path });
  const cold = await timeTurn(chats);
  const checked = await timeTurns(chats, { checks: { '*': requireSource() }, checkAnswer: requireEvidence() });
  await chats.close();
  const figures = [(messages / 1e6).toFixed(2), (size / 1e6).toFixed(2), ...[warm, checked, cold].map(Math.round)];
  console.log(`| ${length.toLocaleString('en')} | ${figures.join(' | ')} |`);
}
rmSync(folder, { recursive: true });
