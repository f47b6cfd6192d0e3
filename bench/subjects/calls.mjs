// The calls that decoders are timed on. Each has its texts, the values meant, and its schema in each notation.
import { shape as s } from 'onrecord';
import { z } from '../peers/zod.mjs';
import { argumentsText, SEARCH } from './workload.mjs';

const STATUSES = ['open', 'paid', 'sent'];
const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const [string, integer, number, boolean] = ['string', 'integer', 'number', 'boolean'].map((type) => ({ type }));

/** Texts that differ from each other, and are flat, as text from a socket is. */
const samples = (length, make) =>
  Array.from({ length }, (_, index) => make(index)).map(({ text, meant }) => ({
    text: Buffer.from(text).toString(),
    meant,
  }));

const search = {
  shape: s.object({
    query: s.string(),
    page: s.int(),
    status: s.enum(STATUSES),
    includeArchived: s.boolean(),
    tags: s.array(s.string()),
    maxPrice: s.number(),
  }),
  zod: SEARCH.parameters,
  json: object({
    query: string,
    page: integer,
    status: { enum: STATUSES },
    includeArchived: boolean,
    tags: { type: 'array', items: string },
    maxPrice: number,
  }),
};

const quoteValues = (values) =>
  Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)]),
  );

/** The calls, by name. `zodAlone` is the schema that Zod needs to read a call without our unwrapping. */
export const CALLS = {
  typical: {
    ...search,
    samples: () => samples(100, (page) => ({ text: argumentsText(page), meant: JSON.parse(argumentsText(page)) })),
  },
  stringified: {
    ...search,
    zodAlone: search.zod.extend({
      page: z.coerce.number().int(),
      includeArchived: z.stringbool(),
      tags: z.preprocess((text) => JSON.parse(text), z.array(z.string())),
      maxPrice: z.coerce.number(),
    }),
    samples: () =>
      samples(100, (page) => {
        const meant = JSON.parse(argumentsText(page));
        return { text: JSON.stringify(quoteValues(meant)), meant };
      }),
  },
  '64-bit': {
    shape: s.object({ channelId: s.int64(), messageId: s.int64(), text: s.string(), notify: s.boolean() }),
    zod: z.object({
      channelId: z.coerce.bigint(),
      messageId: z.coerce.bigint(),
      text: z.string(),
      notify: z.boolean(),
    }),
    json: object({ channelId: integer, messageId: integer, text: string, notify: boolean }),
    samples: () =>
      samples(100, (index) => {
        const [channelId, messageId] = [811234567890123457n, 1311234567890123457n + 2n * BigInt(index)];
        const text = 'The lamp was sent on Monday, and should arrive by Friday.';
        return {
          text: `{"channelId":${channelId},"messageId":${messageId},"text":"${text}","notify":true}`,
          meant: { channelId, messageId, text, notify: true },
        };
      }),
  },
  '1 MB': {
    shape: s.object({ searches: s.array(search.shape) }),
    zod: z.object({ searches: z.array(search.zod) }),
    json: object({ searches: { type: 'array', items: search.json } }),
    samples: () =>
      samples(1, () => {
        const text = `{"searches":[${Array.from({ length: 6500 }, (_, page) => argumentsText(page))}]}`;
        return { text, meant: JSON.parse(text) };
      }),
  },
};
