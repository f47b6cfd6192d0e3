import { type Body, pieces, type Reply, resultText, textOf, type WireFormat, wordOf } from './wire-format.js';

const incompleteReasons: Partial<Record<Reply['finish'], string>> = {
  length: 'max_output_tokens',
  'content-filter': 'content_filter',
};

function itemsOf({ id, reasoning, signature, text, calls, native = [] }: Reply): Body[] {
  const summary = [{ type: 'summary_text', text: reasoning }];
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    ...(reasoning === undefined
      ? []
      : [{ type: 'reasoning', id: `rs_${id}`, status: 'completed', encrypted_content: signature, summary }]),
    ...native,
    ...(text === undefined
      ? []
      : [{ type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content }]),
    ...calls.map((call, index) => ({
      type: 'function_call',
      id: `fc_${id}_${index}`,
      status: 'completed',
      call_id: call.id,
      name: call.name,
      arguments: call.args,
    })),
  ];
}

function responseOf(reply: Reply): Body {
  const { usage } = reply;
  const word = wordOf(reply, incompleteReasons) ?? 'completed';
  // This API says it in two fields: a status, and the reason why a reply is incomplete. xAI has more statuses.
  const status = /^(?:completed|failed|incomplete|stop|tool_calls|function_call)$/.test(word) ? word : 'incomplete';
  return {
    id: `resp_${reply.id}`,
    object: 'response',
    created_at: 1,
    model: reply.model,
    status,
    incomplete_details: word === status ? null : { reason: word },
    ...(status === 'failed' && { error: { type: 'server_error', code: 'server_error', message: 'It failed.' } }),
    output: itemsOf(reply),
    ...(usage && {
      usage: {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: usage.cached ?? 0, cache_write_tokens: usage.written },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: usage.reasoning ?? 0 },
        total_tokens: usage.input + usage.output,
      },
    }),
  };
}

function deltasOf(item: Body): Body[] {
  const deltas = (type: string, text: string, place: object) =>
    pieces(text).map((delta) => ({ type, delta, ...place }));
  if (item.type === 'function_call') return deltas('response.function_call_arguments.delta', item.arguments, {});
  if (item.type === 'message') return deltas('response.output_text.delta', item.content[0].text, { content_index: 0 });
  if (item.type !== 'reasoning') return [];
  return [
    { type: 'response.reasoning_summary_part.added', summary_index: 0, part: { ...item.summary[0], text: '' } },
    ...deltas('response.reasoning_summary_text.delta', item.summary[0].text, { summary_index: 0 }),
    { type: 'response.reasoning_summary_part.done', summary_index: 0, part: item.summary[0] },
  ];
}

/** OpenAI's Responses API. */
export const responses: WireFormat = {
  path: /\/responses/,

  read({ tools = [], input }) {
    const ofType = (type: string) => input.filter((item: Body) => item.type === type);
    return {
      tools: tools.map(({ type: _, parameters, ...rest }: Body) => ({ ...rest, schema: parameters })),
      userTexts: input.filter((item: Body) => item.role === 'user').map((item: Body) => textOf(item.content)),
      toolCalls: ofType('function_call').map((call: Body) => ({
        id: call.call_id,
        name: call.name,
        args: JSON.parse(call.arguments),
      })),
      toolResults: ofType('function_call_output').map((item: Body) => ({
        id: item.call_id,
        text: resultText(item.output),
      })),
    };
  },

  whole: (reply) => JSON.stringify(responseOf(reply)),

  events(reply) {
    const response = responseOf(reply);
    const opening = {
      ...response,
      status: 'in_progress',
      error: null,
      incomplete_details: null,
      output: [],
      usage: null,
    };
    const empty: Body = { function_call: { arguments: '' }, message: { content: [] }, reasoning: { summary: [] } };
    return [
      { type: 'response.created', response: opening },
      ...response.output.flatMap((item: Body, output_index: number) => [
        {
          type: 'response.output_item.added',
          output_index,
          item: { ...item, status: 'in_progress', ...empty[item.type] },
        },
        ...deltasOf(item).map((event) => ({ ...event, output_index, item_id: item.id })),
        { type: 'response.output_item.done', output_index, item },
      ]),
      { type: `response.${/incomplete|failed/.test(response.status) ? response.status : 'completed'}`, response },
    ].map((event, sequence_number) => JSON.stringify({ ...event, sequence_number }));
  },
};
