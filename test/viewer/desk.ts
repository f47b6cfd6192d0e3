import { Agent, requireEvidence, requireSource, shape, tool } from 'onrecord';
import { sqlitePlace } from '../conversations/support.js';
import { serve } from '../hosts/serve.js';

export const ORDER = '9007199254740993';

const calling = (name, args = {}, text = undefined) => ({ text, calls: [{ name, args }] });
const prices = { 'claude-sonnet-4-5': { input: '3', output: '15' }, 'gpt-5': { input: '1.25', output: '10' } };

const tools = {
  listOrders: tool({
    name: 'listOrders',
    readOnly: true,
    parameters: shape.object({ email: shape.string() }),
    execute: () => ({ orders: [{ id: BigInt(ORDER), item: 'Desk lamp', total: '149.90' }] }),
  }),
  readPolicy: tool({
    name: 'readPolicy',
    readOnly: true,
    maxResultChars: 400,
    execute: () => 'Damaged goods are refunded in full. '.repeat(100),
  }),
  refund: tool({
    name: 'refund',
    needsApproval: true,
    parameters: shape.object({ orderId: shape.int64(), reason: shape.string() }),
    execute: ({ orderId }) => ({ refunded: orderId }),
  }),
};

/**
 * Three chats of a refund desk, through Anthropic's and OpenAI's packages. Ann's has three runs: a look-up; a handoff, a
 * fallback, a shortened result and a pause; and the refund that Maria approved. Bob's still waits. Cy's has a false claim.
 */
export async function deskChats() {
  const refunding = (orderId) => calling('refund', `{"orderId":${orderId},"reason":"cracked"}`);
  const turns = [
    calling('listOrders', { email: 'ann@example.com' }, 'Let me look.'),
    { text: 'You have one order: a desk lamp for 149.90.' },
    calling('transfer_to_billing'),
    { status: 529, text: 'Overloaded' },
    calling('readPolicy'),
    refunding(ORDER),
    { text: 'I have refunded the lamp.' },
    calling('transfer_to_billing'),
    refunding(123456),
    refunding(777001),
    { text: 'I have cancelled your order.' },
  ];
  const server = await serve(({ index }) => ({ usage: { input: 1000, output: 100 }, ...turns[index] }));
  const shared = { model: server.model('anthropic'), maxRetries: 0, fallbackModels: [server.model('responses')] };
  const billing = new Agent({ ...shared, name: 'billing', tools: [tools.readPolicy, tools.refund] });
  const desk = new Agent({
    ...shared,
    name: 'desk',
    prices,
    tools: [tools.listOrders],
    handoffs: [billing],
    checks: { refund: requireSource() },
    checkAnswer: requireEvidence({ action: 'note' }),
  });
  const chats = sqlitePlace().open();
  const say = async (owner, ticket, ...request) => {
    const [input, options] = typeof request[0] === 'string' ? [[request[0]], {}] : [[], request[0]];
    const { diagnostics } = await chats
      .get(owner, `chat-${ticket}`)
      .run(desk, ...input, { ...options, metadata: { ticket } });
    return diagnostics;
  };
  const lookUp = await say('ann', 'T-1', 'Hello, this is ann@example.com. What did I order?');
  const paused = await say('ann', 'T-1', 'It arrived cracked. Please refund it.');
  const decision = { approved: true, by: 'maria', reason: 'The photo shows the crack.' };
  const resumed = await say('ann', 'T-1', { approvals: { [paused.pendingApprovals[0].approvalId]: decision } });
  const waits = await say('bob', 'T-2', 'Please refund my order #777001, it is cracked.');
  const claims = await say('cy', 'T-3', 'Cancel my order.');
  return { lookUp, paused, resumed, waits, claims };
}
