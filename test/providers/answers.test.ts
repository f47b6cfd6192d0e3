/** What of a reply without calls is the answer. */
import { Agent, shape } from 'onrecord';
import { replay, scriptedModel } from 'onrecord/testing';
import { describe, expect, test } from 'vitest';
import { lookUp, modes, orderTool, runIn, serve } from './harness.js';

describe.each(modes)('%s', (mode) => {
  test("Anthropic's pause_turn is sent back for the provider to go on from, also in a replay", async () => {
    const { server, model } = await serve('anthropic', [
      { text: 'Searching.', word: 'pause_turn' },
      { text: 'Found.' },
    ]);
    const agent = new Agent({ name: 'clerk', model });
    const { text, diagnostics } = await runIn(mode, agent, 'Go.');
    expect([text, diagnostics.refusedAnswers]).toEqual(['Found.', []]);
    expect(server.requests[1].body.messages.at(-1)).toMatchObject({
      role: 'assistant',
      content: [{ text: 'Searching.' }],
    });
    expect((await replay(diagnostics, agent)).difference).toBeNull();
  });

  test('a provider that only ever pauses meets maxSteps', async () => {
    const { model } = await serve('anthropic', () => ({ text: 'Searching.', word: 'pause_turn' }));
    const running = runIn(mode, new Agent({ name: 'clerk', model, maxSteps: 3 }), 'Go.');
    await expect(running).rejects.toMatchObject({ reason: 'max_steps' });
  });

  test("Anthropic's summary of the conversation goes back to it, and is no part of the answer", async () => {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: 'm', type: 'message', role: 'assistant', model: 'claude', usage };
    const content = [
      { type: 'compaction', content: 'So far.' },
      { type: 'text', text: 'Done.' },
    ];
    const events = [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: { type: 'compaction', content: null } },
      { type: 'content_block_delta', index: 0, delta: { type: 'compaction_delta', content: 'So far.' } },
      { type: 'content_block_stop', index: 0 },
      { type: 'content_block_start', index: 1, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index: 1, delta: { type: 'text_delta', text: 'Done.' } },
      { type: 'content_block_stop', index: 1 },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
    const sent = mode === 'run' ? [{ ...message, content, stop_reason: 'end_turn' }] : events;
    const recorded = sent.map((each) => JSON.stringify(each)).join('\n');
    const { server, model } = await serve('anthropic', [{ recorded }, { text: 'Again.' }]);
    const agent = new Agent({ name: 'clerk', model });
    const { text, messages } = await runIn(mode, agent, 'Go.');
    await agent.run([...messages, { role: 'user', content: 'More.' }]);
    expect(text).toBe('Done.');
    expect(server.requests[1].body.messages[1].content).toMatchObject(content);
  });

  test("OpenAI's commentary before a final answer is not decoded with it", async () => {
    const output = [
      ['commentary', 'At first I had {"total":1}.'],
      ['final_answer', '{"total":2}'],
    ].map(([phase, text], index) => {
      const content = [{ type: 'output_text', text, annotations: [] }];
      return { type: 'message', id: `msg_${index}`, role: 'assistant', phase, content };
    });
    const usage = { input_tokens: 1, output_tokens: 1 };
    const response = { id: 'r', created_at: 1, model: 'gpt-5', status: 'completed', output, usage };
    const events = [
      { type: 'response.created', response },
      ...output.flatMap((item, output_index) => [
        { type: 'response.output_item.added', output_index, item },
        { type: 'response.output_text.delta', output_index, item_id: item.id, delta: item.content[0].text },
        { type: 'response.output_item.done', output_index, item },
      ]),
      { type: 'response.completed', response },
    ];
    const recorded = (mode === 'run' ? [response] : events).map((each) => JSON.stringify(each)).join('\n');
    const { model } = await serve('openai responses', [{ recorded }]);
    const agent = new Agent({ name: 'clerk', model, output: shape.object({ total: shape.number() }) });
    expect(await runIn(mode, agent, 'Go.')).toMatchObject({ output: { total: 2 }, text: '{"total":2}' });
  });
});

test("a model's structuredOutputText is its typed answer, also in a replay", async () => {
  const model = scriptedModel([{ text: 'A draft: {"total":1}' }]);
  const generate = model.doGenerate.bind(model);
  model.doGenerate = async (options) => ({ ...(await generate(options)), structuredOutputText: '{"total":2}' });
  const agent = new Agent({ name: 'clerk', model, output: shape.object({ total: shape.number() }) });
  const { output, diagnostics } = await agent.run('Go.');
  expect([output, (await replay(diagnostics, agent)).difference]).toEqual([{ total: 2 }, null]);
});

test('a call that Groq rejected is refused in a replay too', async () => {
  const error = {
    message: 'Bad.',
    type: 'invalid_request_error',
    code: 'tool_use_failed',
    failed_generation: '{"name":"lookUp","order":"A"}',
  };
  const { model } = await serve('groq', [{ status: 400, error }, { calls: [lookUp('B')] }, { text: 'Done.' }]);
  const { tools, runs } = orderTool();
  const agent = new Agent({ name: 'clerk', model, tools });
  const { diagnostics } = await agent.run('Go.');
  expect([(await replay(diagnostics, agent)).difference, runs]).toEqual([null, ['B', 'B']]);
});

describe('a call in the text', () => {
  const call = '{"name": "lookUp", "arguments": {"order": "A"}}';

  async function answerTo(text: string, options: object = {}): Promise<string> {
    const { tools, runs } = orderTool();
    const model = scriptedModel([{ text }, { text: 'Done.' }]);
    const result = await new Agent({ name: 'clerk', model, tools, ...options }).run('Go.');
    expect(runs).toEqual([]);
    return result.text;
  }

  test.each([
    `<tool_call>${call}</tool_call>`,
    `Let me look.\n<tool_call>\n${call}`,
    '<tool_call>\n<function=lookUp>\n<parameter=order>A</parameter>\n</function>\n</tool_call>',
    '<tool_call>lookUp\n<arg_key>order</arg_key><arg_value>A</arg_value></tool_call>',
    '<function_calls><invoke name="lookUp"><parameter name="order">A</parameter></invoke></function_calls>',
    `[TOOL_CALLS] [${call}]`,
    '[TOOL_CALLS]lookUp[ARGS]{"order":"A"}',
    `<|python_tag|>${call}`,
    '<|channel|>commentary to=functions.lookUp <|constrain|>json<|message|>{"order":"A"}<|call|>',
    '<|tool_calls_section_begin|><|tool_call_begin|>functions.lookUp:0<|tool_call_argument_begin|>{"order":"A"}',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>lookUp\n```json\n{"order":"A"}\n```',
    '<tool_call>{"name": "noSuchTool", "arguments": {}}</tool_call>',
    call,
  ])('is sent back: %j', async (text) => {
    expect(await answerTo(text)).toBe('Done.');
  });

  test.each([
    'Qwen wraps a call in <tool_call> tags.',
    `It looks like this:\n\`\`\`\n<tool_call>${call}</tool_call>\n\`\`\``,
    'Write `<function=lookUp>` to call it.',
    'I called lookUp({"order": "A"}) and found it.',
    '{"name": "Ada", "parameters": {"order": "A"}}',
    'Another agent would write <function=other>{}</function> here.',
    '<p>Use the <b>lookUp</b> function.</p>',
  ])('is not seen in an answer such as %j', async (text) => {
    expect(await answerTo(text)).toBe(text);
  });

  test('is an answer from an agent that has no tools, or whose typed answer has that form', async () => {
    const output = shape.object({ name: shape.string(), arguments: shape.object({ order: shape.string() }) });
    expect(await answerTo(`<tool_call>${call}</tool_call>`, { tools: [] })).toContain(call);
    expect(await answerTo(call, { output })).toBe(call);
  });

  test('is withdrawn from a stream', async () => {
    const model = scriptedModel([{ text: call }, { text: 'Done.' }]);
    const withdrawn = [];
    const onEvent = (event) => event.type === 'answer-withdrawn' && withdrawn.push(event.text);
    await new Agent({ name: 'clerk', model, tools: orderTool().tools }).stream('Go.', { onEvent }).result;
    expect(withdrawn).toEqual([call]);
  });
});
