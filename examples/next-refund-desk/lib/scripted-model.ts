// A stand-in for a model, with two faults that real ones have. Each reply is a function of the conversation alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { wrapLanguageModel } from 'ai';
import { type ScriptedRequest, type ScriptedTurn, scriptedModel } from 'onrecord/testing';
import type { Order } from './orders';

const MADE_UP_ID = 'A-9999';
const FALSE_CLAIM = "Good news! I've refunded your order in full, and the money is on its way to your card.";

type Message = ScriptedRequest['prompt'][number];

function textOf(message: Message | undefined): string {
  if (!Array.isArray(message?.content)) return '';
  return message.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

const listOrders: ScriptedTurn = { calls: [{ name: 'listOrders' }] };
const refund = (orderId: string, amount: string): ScriptedTurn => ({
  calls: [{ name: 'refund', args: { orderId, amount } }],
});

function afterLookup(wish: string, orders: Order[]): ScriptedTurn {
  const order = orders.find(({ item, orderId }) => wish.includes(item) || wish.includes(orderId.toLowerCase()));
  if (!order || !wish.includes('refund')) {
    return `Your orders are: ${orders.map(({ item }) => item).join(', ')}. Say "refund" and name one of them.`;
  }
  if (Number(order.balance) === 0) return 'There is nothing left to refund on that order.';
  return refund(order.orderId, /\$(\d+(?:\.\d+)?)/.exec(wish)?.[1] ?? order.balance);
}

function reply({ prompt, toolResults }: ScriptedRequest): ScriptedTurn {
  // requireEvidence answers the false claim in a user message, which the browser never sees.
  if (textOf(prompt.at(-2)) === FALSE_CLAIM) {
    return 'Sorry, I take that back. The refund failed, and no money was sent.';
  }
  const wish = textOf(prompt.findLast(({ role }) => role === 'user')).toLowerCase();
  const result = prompt.at(-1)?.role === 'tool' ? toolResults.at(-1) : undefined;

  // The first fault: in a hurry, it makes up an order id.
  if (!result) return wish.includes('quick') ? refund(MADE_UP_ID, '34.50') : listOrders;
  if (result.name === 'listOrders') return afterLookup(wish, JSON.parse(result.text));
  if (!result.isError) {
    const { orderId, refunded } = JSON.parse(result.text);
    return `I've refunded $${refunded} on order ${orderId}.`;
  }
  if (result.text.includes(MADE_UP_ID)) return listOrders;
  if (/denied/i.test(result.text)) return "All right, I won't refund it.";
  if (/may or may not/.test(result.text)) return "I can't tell whether the bank paid, so I won't send it again.";
  // The second fault: it reports a refund that failed as a success.
  return wish.includes('gift card') ? FALSE_CLAIM : "I couldn't make that refund.";
}

/** The script, slowed down to the pace of a real model. */
export const demoModel = wrapLanguageModel({
  model: scriptedModel(reply),
  middleware: {
    wrapStream: async ({ doStream }) => {
      const { stream } = await doStream();
      const slowly = new TransformStream({
        transform: async (part, controller) => controller.enqueue(await sleep(50, part)),
      });
      return { stream: stream.pipeThrough(slowly) };
    },
  },
});
