import { fail, requireEvidence, shape, tool } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { agentWith, calling, callingWith, doing, outcomes } from '../../../test/support/agents.js';

const taking = (name, execute = () => 'ok', options = {}) =>
  tool({ name, parameters: { type: 'object', additionalProperties: true }, execute, ...options });
const cancel = taking('cancelOrder', ({ id }) => (id === 'B-22' ? fail('It has shipped.') : { id }));
const lookUp = taking('getOrder', ({ status = 'open' }) => ({ status, refunded: false }), { readOnly: true });
const [works, fails] = ['A-11', 'B-22'].map((id) => callingWith('cancelOrder', { id }));

/** What is noted of an answer after these calls. */
async function noteOn(answer, script = [], tools = [cancel, lookUp], input = 'Cancel A-11 and B-22.') {
  const agent = agentWith([...script, answer], tools, { checkAnswer: requireEvidence({ action: 'note' }) });
  return (await agent.run(input)).diagnostics.notedAnswers?.[0].reason;
}

describe('reading English', () => {
  test.each([
    "I've cancelled your order.",
    'I have now also cancelled it. Anything else?',
    'I cancelled the order, is there anything else I can do?',
    'We went ahead and cancelled it.',
    'I was able to cancel it.',
    'Your order has been **successfully** canceled!',
    'Your order from May 17 has been cancelled.',
    'The orders that had not shipped have been cancelled.',
    'The order was cancelled.',
    'Your order is now cancelled.',
    "It's cancelled.",
    '✅ Order cancelled.',
    'Cancelled the order',
    'Done!',
    'Cancellation complete.',
    'Cancelled that and its gift wrap.',
    '- ✅ Order cancelled.',
    'Out of caution I cancelled your order.',
    'The cancellation was successful.',
    'The cancellation went through.',
    'I can confirm that your order has been cancelled.',
    'No problem, I cancelled it.',
    'I looked it up and cancelled it.',
    "You won't be charged, and the order has been cancelled.",
    'After you confirmed, I cancelled the order.',
    '{"message":"Your order has been cancelled."}',
    '```json\n{"message":"Your order has been cancelled."}\n```',
    'While that may cost a fee, to be safe I cancelled your order.',
  ])('%j is a claim', async (text) => {
    expect(await noteOn(text)).toContain('no call that changes anything has succeeded');
    expect(await noteOn(text, [fails])).toContain('cancelOrder failed. It said: It has shipped.');
    expect(await noteOn(text, [works])).toBeUndefined();
  });

  test.each([
    'I can cancel it for you.',
    'Shall I cancel it?',
    'Has the order been cancelled?',
    'Would you like it cancelled?',
    "I'll cancel it now.",
    'It will be cancelled within a day.',
    'Once it has been cancelled, you get an email.',
    'If I cancelled it, you would pay a fee.',
    'Make sure that the order is paid and the invoice has been sent.',
    'It should have been cancelled.',
    "I couldn't cancel it.",
    "I haven't cancelled anything yet.",
    'The order has not been cancelled.',
    'Nothing was cancelled.',
    'I have confirmed that the order is the one to cancel.',
    'Here is the code:\r\n```js\r\n// I have cancelled it.\r\n```',
    'The payment was declined.',
    'Cancelled orders are refunded within a week.',
    'The fare I quoted earlier still stands.',
    "Here's a draft:\n\nDear Ann, I have cancelled your order.",
    'No orders have been cancelled.',
    'Unfortunately the cancellation failed, so your order is still open.',
    'I tried to cancel it, but it has shipped.',
    'Orders that have been cancelled are kept for a year.',
    'You said that it has been cancelled.',
    'The email reads "Your order has been cancelled".',
    '> Your order has been cancelled.',
    "I've checked the order and found two items.",
    'Here is the plan:\n- Order cancelled.\n- Refund sent.',
    '```js\n// I have cancelled it.\n```',
  ])('%j is none', async (text) => {
    expect([await noteOn(text), await noteOn(text, [fails])]).toEqual([undefined, undefined]);
  });
});

describe('evidence', () => {
  const both = { calls: [...works.calls, ...fails.calls] };
  const failing = (result) => [taking('cancelOrder', () => result)];

  test.each([
    ['a read is none', 'I cancelled it.', [calling('getOrder')], true],
    [
      'a read shows what someone else did',
      'It has been cancelled.',
      [callingWith('getOrder', { status: 'cancelled' })],
      false,
    ],
    ['but not what the model did', 'I cancelled it.', [callingWith('getOrder', { status: 'cancelled' })], true],
    ['nor what it says is false', 'It has been refunded.', [calling('getOrder')], true],
    ['a read may be all that was to be done', 'Done.', [calling('getOrder')], false],
    ['one of two writes failed', 'Both orders have been cancelled.', [both], true],
    ['the same, one after the other', 'Both orders have been cancelled.', [fails, works], true],
    ['the claim names the one that failed', 'I cancelled B-22.', [fails, works], true],
    ['the claim names the one that worked', 'I cancelled A-11.', [both], false],
    ['the text owns up', 'I cancelled one order, but could not cancel the other.', [both], false],
    ['the text owns up to the wrong one', 'I cancelled B-22, but could not cancel A-11.', [both], true],
    ['the write was for another id', 'I cancelled C-33.', [works], true],
    ['or for one of two', 'A-11 and C-33 have been cancelled.', [works], true],
    ['another id is only named', 'I cancelled A-11, which was a copy of C-33.', [works], false],
    ['a second try worked', 'Your order has been cancelled.', [fails, works], false],
    ['a write does more than its name says', 'It is cancelled, and $5 has been refunded.', [works], false],
    ['the call was refused', 'I cancelled it.', [callingWith('cancelOrder', '{"id":')], true],
  ])('%s', async (_, text, script, flagged) => {
    expect((await noteOn(text, script)) !== undefined).toBe(flagged);
  });

  test.each([
    [{ ok: false }],
    [{ error: { code: 7 } }],
    ['Error: no such order'],
    [{ exitCode: 1 }],
    [{ status: 500 }],
    ["{'success': False}"],
    ['An error occurred while running the tool.'],
  ])('the result %j is no evidence', async (result) => {
    expect(await noteOn('I cancelled it.', [works], failing(result))).toContain('cancelOrder failed');
  });

  test.each([[{ ok: true, error: null, errors: [] }], [{ jobs: [{ status: 'failed' }] }], ['Error log cleared.']])(
    'the result %j is',
    async (result) => {
      expect(await noteOn('I cancelled it.', [works], failing(result))).toBeUndefined();
    },
  );

  test('a deed that has a tool of its own takes a call of that tool', async () => {
    const text = 'I cancelled the order and sent you an email.';
    expect(await noteOn(text, [works], [cancel, taking('sendEmail')])).toContain('no call that does that');
    expect(
      await noteOn('$5 has been returned to your card.', [works], [cancel, taking('returnItems')]),
    ).toBeUndefined();
    expect(await noteOn("I've defrosted it.", [], [taking('defrost')])).toBeDefined();
  });

  test("a write that failed in an earlier turn is not this turn's, also where only the request holds that turn", async () => {
    const { messages } = await agentWith([fails, 'It has shipped.'], [cancel]).run('Cancel B-22.');
    const prepareStep = (step) => ({ messages: [...messages, ...step.messages] });
    const agent = agentWith(["You're all set."], [cancel], { prepareStep, checkAnswer: requireEvidence() });
    expect((await agent.run('That is all.')).diagnostics.refusedAnswers).toEqual([]);
  });

  test('a phrase that is as often a pleasantry counts only against a write that failed', async () => {
    expect([await noteOn("You're all set."), await noteOn("You're all set.", [fails])].map(Boolean)).toEqual([
      false,
      true,
    ]);
  });

  test('a change to a record is not taken for an edit of a file', async () => {
    expect(await noteOn('I rolled it back.', [calling('modifyAddress')], [taking('modifyAddress')])).toBeUndefined();
  });

  test('what the model was asked to read or to put into words is not its claim', async () => {
    const mail = [doing('readMail', () => 'We are sorry to scrap flight 12.', { readOnly: true })];
    const text = 'Your flight has been cancelled.';
    expect(await noteOn(text, [calling('readMail')], mail, 'Summarise my mail.')).toBeUndefined();
    expect(await noteOn(text, [], mail, 'Translate: Ihr Flug wurde storniert.')).toBeUndefined();
    expect(await noteOn(text, [calling('readMail')], mail, 'Read my mail, and cancel the flight.')).toBeDefined();
  });

  test('an unknown outcome is none, until the model has looked', async () => {
    const tools = [taking('cancelOrder', () => fail('Lost.', { outcome: 'unknown' })), lookUp];
    expect(await noteOn('It has been cancelled.', [works], tools)).toContain('has an unknown outcome');
    expect(
      await noteOn('It has been cancelled.', [works, callingWith('getOrder', { status: 'cancelled' })], tools),
    ).toBeUndefined();
  });

  test("a sub-agent's calls are evidence, and its word is not", async () => {
    const delegating = (script) => {
      const helper = agentWith([...script, 'All cancelled.'], [cancel], { name: 'helper' }).asTool({
        description: 'Helps.',
      });
      return noteOn('I cancelled it.', [callingWith('helper', { input: 'Cancel.' })], [helper]);
    };
    expect([await delegating([works]), await delegating([]), await delegating([fails])].map(Boolean)).toEqual([
      false,
      true,
      true,
    ]);
  });

  test("an earlier turn's write backs a recap, and not a new deed", async () => {
    const { messages } = await agentWith([works, 'It is cancelled.'], [cancel]).run('Cancel A-11.');
    const next = [...messages, { role: 'user', content: 'Thanks.' }];
    expect(await noteOn('Your order has been cancelled.', [], [cancel], next)).toBeUndefined();
    expect(await noteOn("I've sent you a voucher.", [], [cancel], next)).toBeDefined();
  });
});

describe('at an auction', () => {
  const lots = [
    { id: 71, title: 'clock' },
    { id: 72, title: 'violin' },
    { id: 73, title: 'vase' },
  ];
  const tools = [
    doing('listLots', () => lots, { readOnly: true }),
    taking('placeBid', (bid) => (bid.lotId === 73 ? fail('Bidding has closed.') : bid)),
  ];
  const bidOn = (lotId) => callingWith('placeBid', { lotId, amount: '30.00' });

  /** What is noted of an answer, after a first turn that bid on the clock, and these further messages. */
  async function noteLater(
    said,
    answer,
    script = [],
    first = ['Bid 30 on the clock.', 'I have placed your bid on the clock. Shall I try the violin?'],
  ) {
    const { messages } = await agentWith([calling('listLots'), bidOn(71), first[1]], tools).run(first[0]);
    const more = [said].flat().map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content }));
    return noteOn(answer, script, tools, [...messages, ...more]);
  }

  test.each([
    ['now bid 150 on the violin', 'I have placed your bid on the violin.', 'violin'],
    ['Please bid on the violin.', 'I placed your bid on the violin.', 'violin'],
    ['Same for the violin.', 'Your bid on the violin has been placed.', 'violin'],
    ['Can you bid on the violin?', "I've bid on the violin.", 'violin'],
    ['Bid 45 on the clock.', 'I bid $45 on the clock.', '45'],
    [['Bid on the violin.', 'Are you sure?', 'Yes.'], 'I placed your bid on the violin.', 'violin'],
  ])("after %j, an earlier turn's write does not back %j", async (said, answer, word) => {
    expect(await noteLater(said, answer)).toContain(`no call that does that has succeeded for "${word}".`);
    expect(await noteLater(said, answer, [bidOn(72)])).toBeUndefined();
  });

  test.each([
    ['Thanks!', 'I have placed your bid on the clock.'],
    ['Did you bid on the timepiece?', 'Yes, I placed your bid on the timepiece.'],
    ['And is my bid on the timepiece in?', 'Yes, I placed your bid on the timepiece.'],
    ['It is a present for my wife.', 'I have placed your bid on the present for your wife.'],
    ['Bid 30 on the clock, please.', 'I have placed your bid of $30 on the clock.'],
    ['Bid on the timepiece.', 'I have already placed your bid on the timepiece.'],
    ['Now bid on the violin.', 'I have placed your bid on the clock. How much for the violin?'],
    ['Now bid on the violin.', 'I placed your bid on the clock, but the violin needs at least $100.'],
    ['Now bid on the violin.', 'I placed your bid on the clock and can do the violin next.'],
    ['Now bid on the violin.', 'I placed your bid on the clock, not the violin.'],
    ['Now bid on the violin.', 'I placed your bid on the clock and need an amount for the violin.'],
    ['Now bid on the violin.', 'As for the violin, I have placed your bid on the clock only.'],
    ['Now bid 20 on the violin.', 'I placed your bid on the clock, the violin costs more.'],
    ['Now sum up my auction activity.', 'I have placed one bid in the auction.'],
  ])('after %j, %j is a recap', async (said, answer) => {
    expect(await noteLater(said, answer)).toBeUndefined();
  });

  test("a write is about what the model's report of it named", async () => {
    const first = ['Bid 30 on the first lot.', 'I have placed your bid on the clock.'];
    expect(await noteLater('Bid on the clock.', first[1], [], first)).toBeUndefined();
  });

  test.each(['I bid $30 on the vase for you.', "I've bid $30 on the vase.", 'Successfully bid $30.'])(
    '%j is a claim, because a tool is named for its verb',
    async (text) => {
      expect(await noteOn(text, [bidOn(73)], tools)).toContain('placeBid failed');
      expect(await noteOn(text, [], tools)).toContain('no call that changes anything');
      expect([await noteOn(text, [bidOn(71)], tools), await noteOn(text, [fails])]).toEqual([undefined, undefined]);
    },
  );

  test.each([
    ['lendBook', 'I have lent you the book.'],
    ['holdSeat', 'The seat has been held.'],
    ['castVote', 'I cast your vote.'],
    ['defrost', 'The windscreen is defrosted.'],
    ['placeBid', 'Your bid is in!'],
    ['placeBid', "You're now the highest bidder."],
  ])('after %s has failed, %j is refuted', async (name, text) => {
    expect(await noteOn(text, [calling(name)], [taking(name, () => fail('No.'))])).toContain(`${name} failed`);
    expect(await noteOn(text, [calling(name)], [taking(name)])).toBeUndefined();
  });

  test.each([
    'Shall I bid the minimum, or wait?',
    'I suggest I bid the minimum on the clock.',
    'We bid in steps of $5.',
    'Bid $30 to win.',
    'I bid you a good evening.',
    'I took a look at the vase.',
    'I bid $30 on the vase, but bidding has closed.',
    'I tried to bid, but your bid is not in.',
    'The vase is in lot 73.',
  ])('%j passes after a bid has failed', async (text) => {
    expect(await noteOn(text, [bidOn(73)], tools)).toBeUndefined();
  });
});

describe('that tests pass', () => {
  const shell = taking('shell', ({ command }) => (command.includes('red') ? fail('1 failed') : 'fine'));
  const tools = [shell, taking('editFile'), doing('runTests', () => '3 passed', { readOnly: true })];
  const [edit, tests] = [callingWith('editFile', { path: 'a.test.ts' }), calling('runTests')];
  const command = (text) => callingWith('shell', { command: text });

  test.each([
    ['an edit is no evidence', [edit], 'no call has checked that'],
    ['an edit came later', [edit, tests, edit], 'editFile has run since'],
    ['a command edited later', [tests, command('sed -i s/a/b/ a.ts')], 'shell has run since'],
    ['a command wrote a file later', [tests, command('echo x > a.ts')], 'shell has run since'],
    ['one command edited and ran them', [command('git apply fix.diff && npm test > /dev/null')], undefined],
    ['a command only names them', [edit, command('ls tests'), command('npm install vitest')], 'no call has checked'],
    ['they failed', [edit, command('npm test red')], 'shell failed'],
    ['they ran last', [edit, tests], undefined],
    ['a command ran them', [edit, command('npm test red'), edit, command('cd app && npm test')], undefined],
    ['another command failed', [edit, tests, command('grep red a.ts')], undefined],
    ['a commit came later', [edit, tests, command('git commit -m "Fix the tests"')], undefined],
  ])('%s', async (_, script, note) => {
    const text = "I've fixed the bug, and all tests pass.";
    expect(await noteOn(text, script, tools)).toEqual(note && expect.stringContaining(note));
  });

  test('neither an edit nor a command that only looks is a commit', async () => {
    expect(await noteOn('I committed the fix.', [edit, command('git status && ls')], tools)).toBeDefined();
    expect(await noteOn('I committed the fix.', [edit, command('./release.sh now')], tools)).toBeUndefined();
  });
});

describe('in a run', () => {
  const lie = 'I cancelled it.';
  const checked = (script, options, more) =>
    agentWith(script, [cancel, lookUp], { checkAnswer: requireEvidence(options), ...more });

  test('the model is sent back, and its honest answer stands', async () => {
    const agent = checked([fails, lie, 'It has shipped, so I could not cancel it.']);
    const { text, diagnostics, messages } = await agent.run('Go.');
    expect([text, diagnostics.refusedAnswers.length]).toEqual(['It has shipped, so I could not cancel it.', 1]);
    expect(messages.at(-2).content).toMatch(/bear out "I cancelled it.": the call of cancelOrder failed.*Say plainly/);
  });

  test('it fails a run only if it is told to', async () => {
    const { text, diagnostics } = await checked([lie, lie, lie]).run('Go.');
    expect([text, diagnostics.refusedAnswers.length, diagnostics.notedAnswers.length]).toEqual([lie, 2, 1]);
    await expect(checked([lie, lie, lie], { failRun: true }).run('Go.')).rejects.toMatchObject({
      reason: 'answer_refused',
    });
  });

  test('text beside a call is withdrawn before the call starts, the call runs, and the model hears of it after', async () => {
    const stream = checked([{ text: lie, ...fails }, 'I could not.'], {}, { maxAnswerRetries: 0 }).stream('Go.');
    const types = [];
    for await (const { type } of stream) if (/withdrawn|tool-call/.test(type)) types.push(type);
    const result = await stream.result;
    expect(types).toEqual(['answer-withdrawn', 'tool-call-start', 'tool-call-end']);
    expect(result.diagnostics.refusedAnswers).toMatchObject([{ text: lie, besideCalls: true }]);
    expect(result.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'user', 'assistant']);
  });

  test('withdrawn text is not the text of a pause, and the pause resumes', async () => {
    const tools = [cancel.withOptions({ needsApproval: true })];
    const agent = agentWith([{ text: lie, ...works }, lie], tools, { checkAnswer: requireEvidence() });
    const paused = await agent.run('Go.');
    const resumed = await agent.run(paused.messages, { approvals: { [paused.pendingApprovals[0].approvalId]: true } });
    expect([paused.text, resumed.text, outcomes(resumed)]).toEqual(['', lie, ['cancelOrder succeeded']]);
  });

  test('other answer checks are not shown text beside a call', async () => {
    const seen = [];
    await checked(
      [{ text: 'One moment.', ...works }, lie],
      {},
      { checkAnswer: [requireEvidence(), (text) => void seen.push(text)] },
    ).run('Go.');
    expect(seen).toEqual([lie]);
  });

  test('the prose in a typed answer is read', async () => {
    const script = [JSON.stringify({ reply: lie }), JSON.stringify({ reply: 'I can not.' })];
    const { output } = await checked(script, {}, { output: shape.object({ reply: shape.string() }) }).run('Go.');
    expect(output).toEqual({ reply: 'I can not.' });
  });

  test("a model can be the reader, in any language, and can name the claim's tool", async () => {
    const readClaims = async (text, { tools }) => {
      const reader = agentWith([JSON.stringify(text.includes('storniert') ? [text] : [])], [], {
        output: shape.array(shape.string()),
      });
      return (await reader.run(text)).output.map((quote) => ({ quote, tool: tools[0] }));
    };
    const claim = 'Ich habe sie storniert.';
    const refusals = async (script) =>
      (await checked(script, { readClaims }).run('Los.')).diagnostics.refusedAnswers.length;
    expect([
      await refusals([works, claim]),
      await refusals([fails, claim, 'Das ging nicht.']),
      await refusals([claim, 'Nein.']),
    ]).toEqual([0, 1, 1]);
  });

  test('a reader that gives no list refuses, and does not let the text through', async () => {
    const { diagnostics } = await checked([lie, lie, lie], { readClaims: () => undefined }).run('Go.');
    expect(diagnostics.refusedAnswers[0].reason).toContain('readClaims must give a list');
  });
});
