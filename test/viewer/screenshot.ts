// Makes docs/viewer.png: scripted models drive real agents, and Chromium photographs the viewer.
// After `npm run build`: npx tsx test/viewer/screenshot.ts
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Agent, attachMetric, Decimal, fail, requireSource, shape, tool } from 'onrecord';
import { storeRuns } from 'onrecord/store';
import { modelAt, startModelServer, type Turn } from '../support/model-server.js';
import { launchBrowser, startView } from './support.js';

const folder = process.argv[2] ?? mkdtempSync(join(tmpdir(), 'onrecord-screenshot-'));
const store = storeRuns({ path: join(folder, '.onrecord', 'runs.db') });

const order = shape.int64();
const orderId = '9007199254740993';
const findOrder = tool({
  name: 'findOrder',
  description: "Looks up a customer's latest order.",
  readOnly: true,
  parameters: shape.object({ email: shape.string() }),
  execute: () => setTimeout(180, { orderId: BigInt(orderId), total: new Decimal('149.90'), status: 'delivered' }),
});
const searchPolicies = tool({
  name: 'searchPolicies',
  description: 'Searches the policies.',
  parameters: shape.object({ query: shape.string(), limit: shape.int32() }),
  execute: () => setTimeout(320, ['Damaged goods are refunded in full within 30 days.']),
});
const bookPickup = tool({
  name: 'bookPickup',
  description: 'Books a courier.',
  parameters: shape.object({ orderId: order, day: shape.plainDate() }),
  execute: () => setTimeout(420, fail('No courier is free on that day.')),
});
const refund = tool({
  name: 'refund',
  description: 'Refunds lines of an order.',
  needsApproval: true,
  parameters: shape.object({
    orderId: order,
    amount: shape.decimal(),
    lines: shape.array(shape.int32()),
    reason: shape.enum(['damaged', 'late']),
    notify: shape.boolean(),
  }),
  execute: ({ amount }) => setTimeout(360, { refunded: amount, arrives: new Date('2027-01-04') }),
}).withCheck(requireSource());
const closeTicket = tool({
  name: 'closeTicket',
  description: 'Closes the ticket.',
  parameters: shape.object({ pickupBooked: shape.boolean() }),
  execute: () => setTimeout(140, attachMetric('queue', 'returns')),
}).withCheck(({ pickupBooked }, { toolCalls }) =>
  pickupBooked && !toolCalls.some((call) => call.toolName === 'bookPickup' && call.succeeded)
    ? { refuse: 'No call of bookPickup has succeeded.' }
    : undefined,
);

const call = (name: string, args: unknown): Turn => ({ calls: [{ name, args }] });
const turns = [
  call('findOrder', { email: 'ann@example.com' }),
  call('policies', { input: 'Is a cracked lamp refunded after 12 days?' }),
  call('searchPolicies', { query: 'damaged goods', limit: '3' }),
  { text: 'Yes, in full, within 30 days.' },
  call('bookPickup', { orderId, date: 'tomorrow' }),
  call('bookPickup', { orderId, day: '2027-01-02' }),
  call(
    'refund',
    `{\n  "orderId": ${orderId},\n  "amount": 149.90,\n  "lines": "[1, 2]",\n  "reason": "Damaged",\n  "notify": "true"\n}`,
  ),
  call('closeTicket', { pickupBooked: true }),
  call('closeTicket', { pickupBooked: false }),
  { text: 'I refunded 149.90. No courier was free, so the pickup is still to be booked.' },
];
const server = await startModelServer(({ index }) => {
  const usage = { input: 820 + 140 * index, output: 30 + ((index * 37) % 60), cached: index > 0 ? 768 : 0 };
  return setTimeout(380 + ((index * 290) % 520), { ...turns[index], usage });
});
const policies = new Agent({
  name: 'policies',
  model: modelAt(server.url, 'responses', 'gpt-5-mini'),
  tools: [searchPolicies],
});
const tools = [findOrder, policies.asTool({ description: 'Knows the policies.' }), bookPickup, refund, closeTicket];
const support = new Agent({
  name: 'support',
  model: server.model('responses'),
  instructions: 'Settle the ticket.',
  tools,
  prices: {
    'gpt-5': { input: '1.25', output: '10', cacheRead: '0.125' },
    'gpt-5-mini': { input: '0.25', output: '2', cacheRead: '0.025' },
  },
  approve: () => ({ approved: true, by: 'maria', reason: 'The photo shows the crack.' }),
});
const { diagnostics } = await support.run('This is ann@example.com. My lamp arrived cracked. Please refund it.');
await server.close();
store.close();

const [view, browser] = await Promise.all([startView(store.path), launchBrowser()]);
const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, deviceScaleFactor: 1.5 });
const step = diagnostics.toolCalls.find(({ toolName }) => toolName === 'refund')?.sequence;
await page.goto(`${view.url}#/runs/${diagnostics.runId}/${step}?arg=orderId`);
await page.locator('.sources a').waitFor();
await page.locator('.seen').waitFor();
await page.screenshot({ path: join(import.meta.dirname, '..', '..', 'docs', 'viewer.png') });
await browser.close();
view.stop();
if (!process.argv[2]) rmSync(folder, { recursive: true });
