// A route handler for `useChat`, in the form that Next.js, Hono and others take: a Request in, a Response out.
import { convertToModelMessages, createUIMessageStreamResponse, safeValidateUIMessages } from 'ai';
import { Agent, type LanguageModel, requireKnownValue, shape, tool } from 'onrecord';
import { toUIMessageStream } from 'onrecord/ai-sdk';

const findOrder = tool({
  name: 'findOrder',
  description: "Find the customer's last order.",
  execute: () => ({ orderId: 9007199254740993n, total: '19.90' }),
});

const refund = tool({
  name: 'refund',
  description: 'Refund an order.',
  parameters: shape.object({ orderId: shape.int64(), amount: shape.decimal() }),
  needsApproval: true,
  execute: ({ orderId, amount }) => `Refunded ${amount.toFixed(2)} on order ${orderId}.`,
}).withCheck(requireKnownValue('orderId'));

/** The handler for `POST /api/chat`. */
export function chatRoute(model: LanguageModel): (request: Request) => Promise<Response> {
  const agent = new Agent({ name: 'support', model, tools: [findOrder, refund] });
  // The client can write anything into its messages, so checks read these records instead.
  // Keep them in a database, under the signed-in user as well as the chat.
  const records = new Map<string, string[]>();

  return async (request) => {
    const body = (await request.json().catch(() => null)) as { id?: unknown; messages?: unknown } | null;
    const chat = await safeValidateUIMessages({ messages: body?.messages });
    if (typeof body?.id !== 'string' || !chat.success) return new Response('Expected a chat.', { status: 400 });

    const history = records.get(body.id) ?? [];
    records.set(body.id, history);
    const messages = await convertToModelMessages(chat.data.filter(({ role }) => role !== 'system'));
    // A closed tab must not cut a refund in half.
    const run = agent.stream(messages, { history, onLeave: 'finish' });
    const stream = toUIMessageStream(run, { onRecord: (record) => history.push(JSON.stringify(record)) });
    return createUIMessageStreamResponse({ stream });
  };
}
