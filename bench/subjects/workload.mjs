// What every agent is given to do: one tool, and a model that calls it a set number of times and then answers.
import { z } from '../peers/zod.mjs';

export const INSTRUCTIONS = 'You look up orders.';
export const PROMPT = 'Find my orders.';
export const INPUT_TOKENS = 100;
export const OUTPUT_TOKENS = 20;

/** What the model says in its answer and, when streamed, before each call too. */
export const DELTAS = ['Here is ', 'what I ', 'have found ', 'so far.'];
export const TEXT = DELTAS.join('');

/** The tool, less its function. */
export const SEARCH = {
  name: 'searchOrders',
  description: 'Search the orders of a customer.',
  parameters: z.object({
    query: z.string(),
    page: z.number().int(),
    status: z.enum(['open', 'paid', 'sent']),
    includeArchived: z.boolean(),
    tags: z.array(z.string()),
    maxPrice: z.number(),
  }),
};

/** The arguments of a step's call as text, about 150 bytes. No two steps of a run send the same. */
export const argumentsText = (step) =>
  `{"query":"blue ceramic table lamp with a shade","page":${step},"status":"open","includeArchived":false,"tags":["lighting","home","sale"],"maxPrice":149.99}`;

const calls = [];

/** The call of a step, counted from 0. It is made once, so that making it is not timed. */
export function callAt(step) {
  calls[step] ??= { id: `call_${step}`, text: JSON.stringify(JSON.parse(argumentsText(step))) };
  return calls[step];
}

/** The tool's function. */
export const search = ({ page, tags }) => ({ page, found: tags.length, first: 'order-1042' });

/** The model's answer. It gives the right one only if the last message it was sent holds the last call's result. */
export function answerTo(lastMessage) {
  if (!JSON.stringify(lastMessage).includes('order-1042')) throw new Error("The model was not sent the tool's result.");
  return TEXT;
}

/** A stream whose parts have all arrived. */
export function streamOf(parts) {
  return new ReadableStream({
    start(controller) {
      for (const part of parts) controller.enqueue(part);
      controller.close();
    },
  });
}
