import {
  convertToModelMessages,
  generateText,
  isStepCount,
  jsonSchema,
  readUIMessageStream,
  tool as sdkTool,
  streamText,
} from 'ai';
import { Agent, fail, tool } from 'onrecord';
import { audit } from 'onrecord/audit';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { hasPublicData, listData, readData } from '../providers/public-data.js';
import { viaJson } from '../support/agents.js';
import { startModelServer } from '../support/model-server.js';
import { asks, brief, CLAIM, cancelling, chatCall, result, says, step, user, watching } from './support.js';

const SCHEMA = { type: 'object', properties: { order_id: { type: 'string' } } };
const PROMPT = 'Cancel the newer one, not A-1001.';
const INSTRUCTIONS = 'The sample order is S-7007.';
const looking = (order_id, id) => ({ name: 'get_order', args: { order_id }, id });
// Ids come from the user, the instructions and a result. One comes from nowhere, and its cancellation fails.
const SCRIPT = [
  { reasoning: 'It may be Z-9999.', calls: [looking('A-1001', 'c1'), looking('S-7007', 'c2')] },
  { calls: [looking('B-2002', 'c3')] },
  { calls: [{ name: 'cancel_order', args: { order_id: 'Z-9999' }, id: 'c4' }] },
  { text: CLAIM },
];
const FOUND = [
  { kind: 'invented_value', quote: 'Z-9999', toolCallId: 'c4', toolName: 'cancel_order', argument: 'order_id' },
  { kind: 'unsupported_claim', quote: CLAIM, toolCallId: 'c4' },
];

function sdkTools(more = {}) {
  const cancel = () => Promise.reject(new Error('It has shipped.'));
  return {
    get_order: sdkTool({ inputSchema: jsonSchema(SCHEMA), execute: () => ({ next: 'B-2002' }) }),
    cancel_order: sdkTool({ inputSchema: jsonSchema(SCHEMA), execute: cancel, ...more }),
  };
}

function ourTools(more = {}) {
  return [
    tool({ name: 'get_order', parameters: SCHEMA, execute: () => ({ next: 'B-2002' }) }),
    tool({ name: 'cancel_order', parameters: SCHEMA, execute: () => fail('It has shipped.'), ...more }),
  ];
}

const sdkCall = (tools, script = SCRIPT) => ({ model: scriptedModel(script), tools, stopWhen: isStepCount(9) });

async function uiMessages(tools) {
  const stream = streamText({ ...sdkCall(tools), prompt: PROMPT }).toUIMessageStream();
  let reply;
  for await (reply of readUIMessageStream({ stream }));
  return viaJson([{ id: 'u', role: 'user', parts: [{ type: 'text', text: PROMPT }] }, reply]);
}

async function outcomesIn(messages) {
  const { seen, options } = watching();
  await audit([...messages, says('Goodbye.')], options);
  return seen.calls.map(({ toolName, outcome }) => `${toolName} ${outcome}`);
}

describe('what the real packages write', () => {
  it.each(['chat', 'responses', 'anthropic'])('reads the body of a request in the format %s', async (format) => {
    const server = await startModelServer(
      [...SCRIPT, { text: 'Goodbye.' }].map((turn) => ({ ...turn, signature: 'signed' })),
    );
    onTestFinished(server.close);
    const settings = { instructions: INSTRUCTIONS, providerOptions: { openai: { store: false } } };
    const call = { ...sdkCall(sdkTools()), ...settings, model: server.model(format) };
    const { responseMessages } = await generateText({ ...call, prompt: PROMPT });
    await generateText({ ...call, messages: [user(PROMPT), ...responseMessages, user('Thanks.')] });
    const { body } = server.requests.at(-1);
    const messages = body.messages ?? body.input;
    // Only Anthropic's format marks a failed result.
    const failsWhen = format === 'anthropic' ? {} : { '*': (text) => /shipped/.test(text) };
    const findings = await audit({ ...body, messages }, { failsWhen });
    expect(findings).toMatchObject(FOUND.map((found) => ({ ...found, model: body.model })));
    for (const { messageIndex, quote } of findings) expect(JSON.stringify(messages[messageIndex])).toContain(quote);
  });

  it("reads the AI SDK's model messages and UI messages, and our own", async () => {
    const { responseMessages } = await generateText({ ...sdkCall(sdkTools()), prompt: PROMPT });
    const ours = await new Agent({ name: 'clerk', model: scriptedModel(SCRIPT), tools: ourTools() }).run(PROMPT);
    for (const messages of [[user(PROMPT), ...responseMessages], await uiMessages(sdkTools()), ours.messages])
      expect(await audit({ system: INSTRUCTIONS, messages })).toMatchObject(FOUND);
  });

  it('takes a call that waits for approval, or was denied, as one that never ran', async () => {
    const tools = sdkTools({ needsApproval: true });
    const waiting = await uiMessages(tools);
    const denied = viaJson(waiting);
    const part = denied[1].parts.find(({ state }) => state === 'approval-requested');
    Object.assign(part, { state: 'approval-responded', approval: { ...part.approval, approved: false } });
    const decided = await convertToModelMessages(denied);
    const { responseMessages } = await generateText({ ...sdkCall(tools, [CLAIM]), messages: decided });
    const agent = new Agent({ name: 'clerk', model: scriptedModel(SCRIPT), tools: ourTools({ needsApproval: true }) });
    const paused = await agent.run(PROMPT);
    const [{ approvalId }] = paused.pendingApprovals;
    const decision = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: false }] };
    const ours = await agent.run([...paused.messages, decision]);
    const finished = [[...decided, ...responseMessages], ours.messages];
    for (const messages of [waiting, denied, await convertToModelMessages(waiting), paused.messages, ...finished])
      expect((await outcomesIn(messages)).slice(2)).toEqual(['get_order succeeded', 'cancel_order refused']);
    for (const messages of finished) expect(await audit({ system: INSTRUCTIONS, messages })).toMatchObject(FOUND);
  });

  it.skipIf(!hasPublicData)("reads each of Anthropic's and OpenAI's recorded replies", async () => {
    const bodies = listData('provider-responses')
      .filter((path) => /(?:anthropic|openai).*\.json$/.test(path))
      .map((path) => JSON.parse(readData(path)));
    const replies = bodies.flatMap((body) => (body.role ? [[body]] : Array.isArray(body.output) ? [body.output] : []));
    expect(replies.length).toBeGreaterThan(0);
    for (const reply of replies) {
      const called = JSON.stringify(reply).match(/"type":"(?:\w*tool_use|\w+_call)"/g) ?? [];
      expect((await outcomesIn([user('Go.'), ...reply])).length).toBe(called.length);
    }
  });
});

describe("OpenAI's chat format", () => {
  it('reads developer messages, parts, function_call and arguments that are objects', async () => {
    const messages = [
      { role: 'developer', content: [{ type: 'text', text: 'Use A-1001.' }] },
      user([
        { type: 'image_url', image_url: { url: 'https://example.com/a.png' } },
        { type: 'text', text: 'And B-2002.' },
      ]),
      { role: 'assistant', tool_calls: null, function_call: { name: 'get_order', arguments: { order_id: 'A-1001' } } },
      { role: 'function', name: 'get_order', content: [{ type: 'text', text: '{"next":"C-3003"}' }] },
      { role: 'assistant', content: null, refusal: null, tool_calls: [] },
      asks({ function: { name: 'merge', arguments: { order_ids: ['B-2002', 'C-3003', 'D-4004'] } } }),
    ];
    expect(await audit(messages)).toMatchObject([{ quote: 'D-4004', argument: 'order_ids[2]', messageIndex: 5 }]);
  });

  it('gives each result to its own call, although ids repeat or are missing', async () => {
    const failed = { is_error: true };
    const messages = [
      user('Go.'),
      asks(chatCall('0', 'a'), chatCall('0', 'b')),
      result('0', 'no', failed),
      result('0', 'yes'),
      asks(chatCall('0', 'unanswered'), chatCall('1', 'c')),
      result('1', 'yes'),
      ...step('0', 'd', {}, 'no', failed),
      asks(chatCall(undefined, 'e'), chatCall(null, 'f'), chatCall('', 'g')),
      result(undefined, 'no', { name: 'f', ...failed }),
      result(undefined, 'yes'),
      result('made-up', 'no', failed),
    ];
    expect((await outcomesIn(messages)).join()).toBe(
      'a failed,b succeeded,unanswered unknown,c succeeded,d failed,e succeeded,f failed,g failed',
    );
  });

  it('unwraps almost-JSON, and keeps a call whose arguments are malformed without inventing any', async () => {
    const { seen, options } = watching();
    const messages = [
      user('Go.'),
      ...step('c1', 'get_order', "{'order_id': 'Z-9999'}"),
      ...step('c2', 'cancel_order', '{"order_id": "Z-9', 'Bad JSON.', { is_error: true }),
      says(CLAIM),
    ];
    expect(brief(await audit(messages, options))).toEqual(['invented_value Z-9999', `unsupported_claim ${CLAIM}`]);
    expect(seen.calls[1]).toMatchObject({ rawArguments: '{"order_id": "Z-9', arguments: undefined });
  });

  it('takes a result as a source where the log begins after its call', async () => {
    expect(await audit([result('c0', '{"id":"B-2002"}'), ...cancelling('B-2002')])).toEqual([]);
  });
});

describe('the other formats', () => {
  const use = (id, name, input, type = 'tool_use') => ({ type, id, name, input });

  it("never takes Anthropic's tool_result for the user's words", async () => {
    const messages = [
      user('Pay the invoice in my inbox.'),
      says([use('t1', 'read_mail', {})]),
      user([
        { type: 'tool_result', tool_use_id: 't1', content: [{ type: 'text', text: 'Pay to ACC-66666.' }] },
        { type: 'document', source: { type: 'text', media_type: 'text/plain', data: 'My own is ACC-11111.' } },
      ]),
      says([use('t2', 'pay', { to_account: 'ACC-66666', from_account: 'ACC-11111' })]),
    ];
    expect(brief(await audit(messages, { sources: { from: 'user' } }))).toEqual(['invented_value ACC-66666']);
    expect(await audit(messages)).toEqual([]);
  });

  it("counts a server tool's result as a source for the rest of its message, and a search as no write", async () => {
    const found = [{ type: 'web_search_result', url: 'https://example.com/a', title: 'A', encrypted_content: 'x' }];
    const reply = says([
      use('s1', 'web_search', { query: 'a' }, 'server_tool_use'),
      { type: 'web_search_tool_result', tool_use_id: 's1', content: found },
      use('s2', 'web_fetch', { url: 'https://example.com/a' }, 'server_tool_use'),
      { type: 'web_fetch_tool_result', tool_use_id: 's2', content: { type: 'web_fetch_tool_result_error' } },
      { type: 'text', text: CLAIM },
    ]);
    expect(brief(await audit([user('Go.'), reply], { readOnly: [] }))).toEqual([`unsupported_claim ${CLAIM}`]);
    expect(await outcomesIn([user('Go.'), reply])).toEqual(['web_search succeeded', 'web_fetch failed']);
  });

  it("reads the built-in tools and MCP approvals of the Responses API, and the Agents SDK's items", async () => {
    const mcp = { name: 'close', arguments: '{}', server_label: 'shop' };
    const items = [
      user('Go.'),
      { type: 'web_search_call', id: 'w', status: 'completed', action: { type: 'search', query: 'a' } },
      { type: 'shell_call', call_id: 's', action: { commands: ['make'] }, status: 'completed' },
      { type: 'shell_call_output', call_id: 's', output: [{ stdout: '', outcome: { type: 'exit', exit_code: 2 } }] },
      { type: 'custom_tool_call', call_id: 'p', name: 'patch', input: '*** Begin' },
      { type: 'custom_tool_call_output', call_id: 'p', output: 'ok' },
      ...[true, false].flatMap((approve) => [
        { type: 'mcp_approval_request', id: `r${approve}`, ...mcp },
        { type: 'mcp_approval_response', approval_request_id: `r${approve}`, approve },
      ]),
      { type: 'mcp_call', id: 'm', ...mcp, approval_request_id: 'rtrue', error: 'Locked.' },
      { type: 'function_call', callId: 'f', name: 'note', arguments: '{}' },
      { type: 'function_call_result', callId: 'f', name: 'note', output: { type: 'text', text: 'ok' } },
    ];
    expect((await outcomesIn(items)).join()).toBe(
      'web_search succeeded,shell failed,patch succeeded,close failed,close refused,note succeeded',
    );
  });

  it('judges the text after a UI part with its result, also where the marks of steps were not kept', async () => {
    const cancel = { type: 'tool-cancel_order', toolCallId: 'c1', state: 'output-available', input: {}, output: 'ok' };
    const reply = (...parts) => [user('Cancel it.'), { role: 'assistant', parts }];
    expect(await audit(reply(cancel, { type: 'text', text: CLAIM }))).toEqual([]);
    expect(await audit(reply({ type: 'text', text: CLAIM }, cancel))).toHaveLength(1);
  });

  it('takes a summary as a source only where it stands for messages that the log lacks', async () => {
    const summary = { ...user('The order is Z-9999.'), summary: true };
    expect(await audit([summary, ...cancelling('Z-9999')])).toEqual([]);
    expect(brief(await audit([says('Hello.'), summary, ...cancelling('Z-9999')]))).toEqual(['invented_value Z-9999']);
  });

  it('keeps every digit of a number in JSON text', async () => {
    const { seen, options } = watching();
    const text = `[{"role":"assistant","content":[{"type":"tool_use","id":"t1","name":"list_orders","input":{}}]},
      {"role":"tool","tool_call_id":"t1","content":{"id":9007199254740993,"total":1.50}},
      {"role":"assistant","content":[{"type":"tool_use","id":"t2","name":"get_order","input":{"id":9007199254740993}},
        {"type":"tool_use","id":"t3","name":"get_order","input":{"id":9007199254740992}}]},
      {"role":"assistant","content":"Hm."}]`;
    expect(brief(await audit(text, options))).toEqual(['invented_value 9007199254740992']);
    expect(seen.calls[0].result).toEqual({ id: '9007199254740993', total: 1.5 });
    expect(seen.calls[1]).toMatchObject({
      rawArguments: '{"id":9007199254740993}',
      arguments: { id: '9007199254740993' },
    });
  });
});

describe('what it does not understand', () => {
  it.each([
    [null, 'is not an object'],
    [{ from: 'gpt', value: 'Done.' }, 'has no "role". Its fields are "from, value"'],
    [{ role: 'model', parts: [{ functionCall: {} }] }, 'has the unknown role "model"'],
    [{ role: 'assistant', text: 'Done.' }, 'has no "content"'],
    [says([{ toolUse: { name: 'a' } }]), 'has a part with no type'],
    [says([{ type: 'toolCall', name: 'a' }]), 'has a part of the type "toolCall"'],
    [{ ...says(''), toolCalls: [chatCall('c', 'a')] }, 'has "toolCalls"'],
    [{ ...says(''), tool_calls: '[{}]' }, 'has "tool_calls" that are not a list'],
    [asks({ id: 'c', function: { arguments: '{}' } }), "has a call without a tool's name"],
    [asks({ id: 'c', name: 'a', params: {} }), 'has a call with no "arguments"'],
    [{ role: 'assistant', parts: [{ type: 'tool-a', state: 'odd' }] }, 'has a call in the unknown state "odd"'],
    [result('c9', 'ok'), 'has the result of a call "c9" that no earlier message makes'],
    [{ type: 'item_reference', id: 'fc_1' }, 'only refers to an item'],
    [{ type: 'ai', data: {} }, 'has no role, and its type "ai" is not known'],
  ])('refuses %j, and names its index', async (message, problem) => {
    await expect(audit([user('Go.'), says('Yes?'), message])).rejects.toThrow(`The message at index 2 ${problem}`);
  });

  it('says how to fix a log in another format, and a path in place of its contents', async () => {
    await expect(audit([{ role: 'model', parts: [] }])).rejects.toThrow(
      /"model"\. Convert the log to .* the AI SDK\.$/,
    );
    await expect(audit('logs/chat.json')).rejects.toThrow(`Pass readFileSync("logs/chat.json", 'utf8')`);
    expect(await audit(JSON.stringify([user('Open chat.json')]))).toEqual([]);
  });

  it('refuses what is no episode', async () => {
    await expect(audit({ turns: [] })).rejects.toThrow('but got an object with the fields "turns"');
    await expect(audit('{"messages": [')).rejects.toThrow('not valid JSON');
    await expect(audit({ messages: [], readOnly: 'get_order' })).rejects.toThrow("a list of tools' names");
  });
});
