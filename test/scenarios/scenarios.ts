/**
 * What must come out the same on every route. `calls` is what a local run records, written out so that all routes can't
 * be wrong together. `story` is any more of it that matters. `told` is something that the last request holds.
 * `hosts: false` marks what belongs to our own loop.
 */

import { anthropic } from '@ai-sdk/anthropic';
import { tool as aiTool } from 'ai';
import {
  Agent,
  attachMetric,
  callsTo,
  fail,
  inFlightDiagnostics,
  requireEvidence,
  requireSource,
  requireSuccess,
  shape,
  tool,
} from 'onrecord';
import { expect } from 'vitest';
import { z } from 'zod';
import { doing } from '../support/agents.js';
import { anthropicSearch } from '../support/provider-calls.js';

const ID = 9007199254740993n;
const never = () => new Promise(() => {});
const turn = (...calls) => ({ calls: calls.map((call) => (typeof call === 'string' ? { name: call } : call)) });
const refunding = (id) => ({ name: 'refund', args: `{"id":${id}}` });
const asking = { name: 'helper', args: { input: 'Do it.' } };
const LONG = 'word '.repeat(2000);
const reading = { name: 'read_tool_result', args: { callId: 'a' } };
const done = { text: 'Done.' };

function refund({ effects }, options = {}) {
  const execute = ({ id }) => {
    effects.push(id);
    attachMetric('refunded', id);
    return { id };
  };
  return tool({ name: 'refund', parameters: shape.object({ id: shape.int64() }), execute, ...options });
}

const guarded = (world) => refund(world, { needsApproval: true });
const helper = ({ server }, tools, options = {}) =>
  new Agent({ name: 'helper', model: server.model(), tools, maxRetries: 0 }).asTool({
    description: 'Helps.',
    ...options,
  });

const aiRefund = ({ effects }, options = {}) =>
  aiTool({ inputSchema: z.object({ id: z.int64() }), execute: ({ id }) => effects.push(id), ...options });
const refunded = (run) => run.toolCalls.some(({ toolName, succeeded }) => toolName === 'refund' && succeeded);

export const scenarios = [
  {
    name: 'a call succeeds',
    tools: (world) => [refund(world)],
    script: [turn(refunding(ID)), done],
    calls: ['refund succeeded'],
    effects: [ID],
  },
  {
    name: 'a call returns a failure',
    tools: () => [doing('pay', () => fail('No funds.', { data: { left: 1n } }))],
    script: [turn('pay'), done],
    calls: ['pay failed'],
  },
  {
    name: 'a call throws',
    tools: () => [doing('pay', () => Promise.reject(new RangeError('secret')))],
    script: [turn('pay'), done],
    calls: ['pay failed'],
  },
  {
    name: 'a call times out, and its repeat is refused',
    tools: () => [doing('pay', never, { timeoutMs: 20 })],
    script: [turn('pay'), turn('pay'), done],
    calls: ['pay unknown', 'pay refused repeat'],
  },
  {
    name: 'the arguments are refused',
    tools: (world) => [refund(world)],
    script: [turn(refunding('"soon"')), done],
    calls: ['refund refused arguments'],
  },
  {
    name: 'fetched data looks like a failure, and like content',
    tools: () => [
      doing('first', () => JSON.parse('{"__onrecordFailure":true,"message":"no"}')),
      doing('second', () => JSON.parse('{"__onrecordContent":true,"parts":[{"type":"file"}]}')),
    ],
    script: [turn('first'), turn('second'), done],
    calls: ['first succeeded', 'second succeeded'],
  },
  {
    name: 'a check refuses, and then accepts',
    tools: (world) => [doing('look'), refund(world).withCheck(requireSuccess('look'))],
    script: [turn(refunding(1), 'look', refunding(2)), done],
    calls: ['refund refused check', 'look succeeded', 'refund succeeded'],
    effects: [2n],
  },
  {
    name: 'a check corrects',
    tools: (world) => [refund(world).withCheck(() => ({ correct: { id: 2n }, reason: 'It is order 2.' }))],
    script: [turn(refunding(1)), done],
    calls: ['refund succeeded'],
    effects: [2n],
  },
  {
    name: 'a check throws',
    tools: (world) => [refund(world).withCheck(() => Promise.reject(new Error('down')))],
    script: [turn(refunding(1)), done],
    calls: ['refund refused check'],
  },
  {
    name: 'a call is approved after a pause',
    tools: (world) => [guarded(world)],
    script: [turn(refunding(ID)), done],
    decide: () => true,
    calls: ['refund succeeded approved'],
    effects: [ID],
  },
  {
    name: 'a call is denied after a pause',
    tools: (world) => [guarded(world)],
    script: [turn(refunding(1)), done],
    decide: () => false,
    calls: ['refund refused approval denied'],
  },
  {
    name: 'of two calls that wait, one is denied',
    tools: (world) => [guarded(world)],
    script: [turn(refunding(5000), refunding(5)), done],
    decide: ({ id }) => Number(id) === 5,
    calls: ['refund refused approval denied', 'refund succeeded approved'],
    effects: [5n],
  },
  {
    name: 'an approval rule reads the record',
    tools: (world) => [
      refund(world, { needsApproval: () => callsTo(inFlightDiagnostics.current, 'refund').length > 0 }),
    ],
    script: [turn(refunding(1)), turn(refunding(2)), done],
    decide: () => false,
    calls: ['refund succeeded', 'refund refused approval denied'],
    effects: [1n],
  },
  {
    name: "a check's ask is approved",
    tools: (world) => [refund(world).withCheck(() => ({ ask: 'It is a lot.' }))],
    script: [turn(refunding(ID)), done],
    decide: () => true,
    calls: ['refund succeeded approved'],
    effects: [ID],
    story: { calls: [{ check: { verdict: 'accepted', asks: ['It is a lot.'] } }] },
  },
  {
    name: "a check's ask is denied",
    tools: (world) => [refund(world).withCheck(() => ({ ask: 'It is a lot.' }))],
    script: [turn(refunding(1)), done],
    decide: () => false,
    calls: ['refund refused approval denied'],
    story: { calls: [{ check: { asks: ['It is a lot.'] } }] },
  },
  {
    name: 'an id without a source is put to someone',
    options: { checks: { '*': requireSource({ action: 'ask' }) } },
    tools: (world) => [refund(world)],
    script: [turn(refunding(ID)), done],
    decide: () => true,
    calls: ['refund succeeded approved'],
    effects: [ID],
  },
  {
    name: "a proof from before a pause is the same turn's",
    tools: (world) => [doing('look'), guarded(world).withCheck(requireSuccess('look', { history: false }))],
    script: [turn('look'), turn(refunding(1)), done],
    decide: () => true,
    calls: ['look succeeded', 'refund succeeded approved'],
    effects: [1n],
  },
  {
    name: 'a check only notes',
    tools: (world) => [refund(world).withCheck(() => ({ note: 'It is a lot.' }))],
    script: [turn(refunding(1)), done],
    calls: ['refund succeeded'],
    effects: [1n],
    story: { calls: [{ check: { verdict: 'accepted', notes: ['It is a lot.'] } }] },
  },
  {
    name: 'one check covers every tool',
    options: { checks: { '*': (_, { toolCalls }) => (toolCalls.length === 0 ? undefined : { refuse: 'Just one.' }) } },
    tools: (world) => [doing('look'), refund(world)],
    script: [turn('look', refunding(1), 'look'), done],
    calls: ['look succeeded', 'refund refused check', 'look refused check'],
  },
  {
    name: 'a result is a failure by failsWhen',
    tools: () => [doing('pay', () => ({ ok: false }), { failsWhen: ({ ok }) => !ok })],
    script: [turn('pay'), done],
    calls: ['pay failed'],
    story: { calls: [{ result: { ok: false }, resultText: '{"ok":false}' }] },
  },
  {
    name: 'a read times out, and is repeated',
    tools: ({ effects }) => [
      doing('look', () => effects.push('look') > 1 || never(), { timeoutMs: 20, readOnly: true }),
    ],
    script: [turn('look'), turn('look'), done],
    calls: ['look unknown', 'look succeeded'],
    effects: ['look', 'look'],
    story: { calls: [{ readOnly: true }, { readOnly: true }] },
  },
  {
    name: 'a hook approves one call and denies another',
    hosts: false,
    options: { approve: ({ arguments: { id } }) => id === 1n || { approved: false, reason: 'Too much.' } },
    tools: (world) => [guarded(world)],
    script: [turn(refunding(1), refunding(2)), done],
    calls: ['refund succeeded approved', 'refund refused approval denied'],
    effects: [1n],
  },
  {
    name: 'a call waits behind a pause',
    hosts: false,
    tools: (world) => [guarded(world), doing('notify', () => world.effects.push('notify'))],
    script: [turn(refunding(1), 'notify', 'missing'), done],
    decide: () => true,
    calls: ['missing refused unknown_tool', 'refund succeeded approved', 'notify succeeded'],
    effects: [1n, 'notify'],
  },
  {
    name: 'the budget of calls is spent',
    hosts: false,
    options: { budget: { toolCalls: 1 } },
    tools: (world) => [refund(world)],
    script: [turn(refunding(1), refunding(2))],
    calls: ['refund succeeded', 'refund refused stopped'],
    effects: [1n],
    errorType: 'budget',
  },
  {
    name: 'a sub-agent spends the budget of tokens',
    hosts: false,
    options: { budget: { tokens: 40 } },
    tools: (world) => [helper(world, [refund(world)])],
    script: [turn(asking), turn(refunding(1)), done],
    calls: ['helper succeeded', 'helper: refund succeeded'],
    effects: [1n],
    errorType: 'budget',
  },
  {
    name: 'an answer is sent back',
    options: { checkAnswer: (answer) => (answer === 'Done.' ? undefined : { refuse: 'Say it plainly.' }) },
    tools: () => [],
    script: [{ text: 'Perhaps.' }, done],
    calls: [],
    story: { refusedAnswers: [{ text: 'Perhaps.', reason: 'Say it plainly.' }], tokens: 30 },
  },
  {
    name: 'an answer is refused with no try left',
    options: { checkAnswer: () => ({ refuse: 'No.' }), maxAnswerRetries: 1 },
    tools: () => [],
    script: [done, done],
    calls: [],
    errorType: 'answer_refused',
  },
  {
    name: 'a claim beside a call is withdrawn',
    options: { checkAnswer: requireEvidence() },
    tools: (world) => [refund(world)],
    script: [{ text: 'I have refunded your order.', ...turn(refunding(1)) }, { text: 'I have refunded your order.' }],
    calls: ['refund succeeded'],
    effects: [1n],
    story: { refusedAnswers: [{ besideCalls: true }], end: { outputResponse: 'I have refunded your order.' } },
  },
  {
    name: 'the run is aborted during a call',
    tools: ({ abort }) => [doing('pay', () => never(abort()))],
    script: [turn('pay'), done],
    calls: ['pay unknown'],
    errorType: 'aborted',
  },
  {
    name: 'a sub-agent answers',
    tools: (world) => [helper(world, [refund(world)])],
    script: [turn(asking), turn(refunding(ID)), { text: 'Refunded.' }, done],
    calls: ['helper succeeded', 'helper: refund succeeded'],
    effects: [ID],
  },
  {
    name: 'a sub-agent fails',
    tools: (world) => [helper(world, [refund(world)])],
    script: [turn(asking), turn(refunding(1)), { status: 400 }, done],
    calls: ['helper failed', 'helper: refund succeeded'],
    effects: [1n],
  },
  {
    name: 'a sub-agent waits for two approvals in turn',
    hosts: false,
    tools: (world) => [helper(world, [guarded(world)], { canPause: true })],
    script: [turn(asking), turn(refunding(ID)), turn(refunding(2)), { text: 'Refunded one.' }, done],
    decide: ({ id }) => Number(id) !== 2,
    calls: ['helper succeeded', 'helper: refund succeeded approved', 'helper: refund refused approval denied'],
    effects: [ID],
  },
  {
    name: 'a long result is shortened, and read after a pause',
    hosts: false,
    tools: (world) => [doing('dump', () => LONG, { maxResultChars: 500 }), guarded(world)],
    script: [turn({ name: 'dump', id: 'a' }), turn(refunding(1), reading), done],
    decide: () => true,
    calls: ['dump succeeded', 'refund succeeded approved', 'read_tool_result succeeded'],
    effects: [1n],
    story: { requests: [{}, { results: 1 }, { results: 1 }] },
  },
  {
    name: 'a result is read as prepareStep showed it',
    hosts: false,
    tools: () => [doing('dump', () => LONG)],
    options: {
      maxResultChars: 500,
      prepareStep: ({ messages }) => ({ messages: JSON.parse(JSON.stringify(messages).replaceAll('word', 'mask')) }),
    },
    script: [turn({ name: 'dump', id: 'a' }), turn(reading), done],
    calls: ['dump succeeded', 'read_tool_result succeeded'],
    story: { calls: [{}, { resultText: expect.stringContaining('mask mask') }] },
  },
  {
    name: 'a request is refused for its size',
    hosts: false,
    tools: () => [doing('dump', () => LONG)],
    script: [turn('dump'), { status: 413, text: 'Request too large.' }, done],
    calls: ['dump succeeded'],
    story: { requests: [{}, { tooLarge: true }, { results: 1 }] },
  },
  {
    name: 'old steps are summarised',
    hosts: false,
    tools: () => [doing('note', undefined, { parameters: shape.object({ text: shape.string() }) })],
    options: ({ server }) => ({ contextWindow: { tokens: 9000, summaryModel: server.model('chat', 'small') } }),
    script: ({ model, index }) => {
      if (model === 'small') return { text: 'Notes were taken.' };
      return index < 5 ? turn({ name: 'note', args: { text: LONG.slice(3000) } }) : done;
    },
    calls: Array(5).fill('note succeeded'),
    story: { below: { end: { agentName: 'summary' }, tokens: 15 }, tokens: 105 },
  },
  {
    name: 'a fallback answers, and the run stays with it',
    hosts: false,
    tools: (world) => [refund(world)],
    options: ({ server }) => ({ fallbackModels: [server.model('anthropic')] }),
    script: [turn(refunding(1)), { status: 503 }, turn(refunding(2)), done],
    calls: ['refund succeeded', 'refund succeeded'],
    effects: [1n, 2n],
    story: { requests: [undefined, undefined, 1, 1].map((fallback) => ({ fallback })) },
  },
  {
    name: 'the model is stuck',
    hosts: false,
    tools: (world) => [refund(world)],
    script: () => turn(refunding('"soon"')),
    calls: Array(5).fill('refund refused arguments'),
    errorType: 'max_steps',
    story: { end: { errorDetail: 'stuck' } },
  },
  {
    name: "a handoff's receiver pauses",
    hosts: false,
    tools: () => [doing('look')],
    options: (world) => ({
      handoffs: [new Agent({ name: 'billing', model: world.server.model(), tools: [guarded(world)] })],
      checks: { refund: requireSuccess('look') },
    }),
    script: [turn('transfer_to_billing', 'look'), turn(refunding(ID)), done],
    decide: () => true,
    calls: ['look succeeded', 'transfer_to_billing succeeded', 'refund succeeded approved'],
    effects: [ID],
    story: { handoffs: ['clerk to billing'], end: { activeAgent: 'billing' }, tokens: 45 },
  },
  {
    name: 'handoffs go round in a circle',
    hosts: false,
    tools: () => [],
    options: ({ server }) => {
      const billing = new Agent({ name: 'billing', model: server.model(), handoffs: () => [billing] });
      return { handoffs: [billing], maxHandoffs: 1 };
    },
    script: () => turn('transfer_to_billing'),
    calls: ['transfer_to_billing succeeded', 'transfer_to_billing failed'],
    errorType: 'max_steps',
    story: { end: { errorDetail: 'handoffs' } },
  },
  {
    name: 'an AI SDK tool is checked, and approved after a pause',
    hosts: false,
    tools: (world) => ({ refund: aiRefund(world, { needsApproval: async ({ id }) => id > 5n }), look: doing('look') }),
    options: { checks: { refund: requireSuccess('look') } },
    script: [turn(refunding(1), 'look', refunding(2), refunding(ID)), done],
    decide: () => true,
    calls: ['refund refused check', 'look succeeded', 'refund succeeded', 'refund succeeded approved'],
    effects: [2n, ID],
  },
  {
    name: 'an AI SDK tool from prepareStep shows the model an image',
    hosts: false,
    tools: () => [],
    options: ({ server, effects }) => {
      const image = { type: 'file', mediaType: 'image/png', data: { type: 'data', data: new Uint8Array([1, 2, 3]) } };
      const shoot = aiTool({
        inputSchema: z.object({}),
        execute: (_, { messages }) => ({ shots: effects.push(messages) }),
        toModelOutput: () => ({ type: 'content', value: [{ type: 'text', text: 'Here.' }, image] }),
      });
      return { model: server.model('anthropic'), prepareStep: () => ({ tools: { shoot } }) };
    },
    script: [turn('shoot'), done],
    calls: ['shoot succeeded'],
    effects: [[{ role: 'user', content: 'Go.' }]],
    told: /"tool_result".*Here\..*"type":"image".*"data":"AQID"/,
    story: { calls: [{ result: { shots: 1 }, resultText: 'Here.\n[image/png]' }] },
  },
  {
    name: "the provider's search is the source of an id",
    hosts: false,
    tools: (world) => ({ search: anthropic.tools.webSearch_20250305(), refund: refund(world) }),
    options: ({ server }) => ({ model: server.model('anthropic'), checks: { refund: requireSource() } }),
    script: [{ native: anthropicSearch('Order 48213'), ...turn(refunding(48213)) }, done],
    calls: ['search succeeded', 'refund succeeded'],
    effects: [48213n],
    story: {
      calls: [
        { providerExecuted: true, readOnly: true, arguments: { query: 'orders' } },
        { check: { sources: [{ kind: 'result', toolName: 'search', sequence: 1 }] } },
      ],
    },
  },
  {
    name: "the provider's result comes after a pause",
    hosts: false,
    tools: (world) => ({ search: anthropic.tools.webSearch_20250305(), refund: guarded(world) }),
    options: ({ server }) => ({ model: server.model('anthropic') }),
    script: [
      { native: anthropicSearch('Rates').slice(0, 1), ...turn(refunding(1)) },
      { native: anthropicSearch('Rates').slice(1), ...done },
    ],
    decide: () => true,
    calls: ['refund succeeded approved', 'search succeeded'],
    effects: [1n],
  },
  {
    name: 'stopWhen ends the run at its last step',
    hosts: false,
    tools: (world) => [doing('look'), refund(world)],
    options: { stopWhen: refunded, maxSteps: 2 },
    script: [turn('look'), turn(refunding(1), 'look')],
    calls: ['look succeeded', 'refund succeeded', 'look succeeded'],
    effects: [1n],
    story: { end: { status: 'succeeded', endedBy: 'stopWhen', outputResponse: null }, tokens: 30 },
  },
  {
    name: 'stopWhen ends the run after a pause',
    hosts: false,
    tools: (world) => [guarded(world)],
    options: { stopWhen: refunded },
    script: [turn(refunding(1))],
    decide: () => true,
    calls: ['refund succeeded approved'],
    effects: [1n],
    story: { end: { status: 'succeeded', endedBy: 'stopWhen' }, tokens: 15 },
  },
  {
    name: 'the text at a stopWhen is refused',
    hosts: false,
    tools: (world) => [refund(world)],
    options: { stopWhen: refunded, checkAnswer: () => ({ refuse: 'No.' }) },
    script: [{ text: 'All paid.', ...turn(refunding(1)) }],
    calls: ['refund succeeded'],
    effects: [1n],
    story: { end: { endedBy: 'stopWhen' }, refusedAnswers: [{ text: 'All paid.', besideCalls: true }] },
  },
  {
    name: 'stopWhen throws',
    hosts: false,
    tools: () => [doing('look')],
    options: { stopWhen: () => Promise.reject(new Error('down')) },
    script: [turn('look')],
    calls: ['look succeeded'],
    errorType: 'internal',
  },
  {
    name: "a receiver's stopWhen ends the run, and a sub-agent's its own",
    hosts: false,
    tools: () => [],
    options: (world) => {
      const model = world.server.model();
      const below = new Agent({ name: 'helper', model, tools: [refund(world)], stopWhen: refunded });
      const tools = [below.asTool({ description: 'Helps.' })];
      return { handoffs: [new Agent({ name: 'billing', model, tools, stopWhen: () => true })] };
    },
    script: [turn('transfer_to_billing'), turn(asking), turn(refunding(1))],
    calls: ['transfer_to_billing succeeded', 'helper succeeded', 'helper: refund succeeded'],
    effects: [1n],
    story: { end: { endedBy: 'stopWhen' }, below: { end: { endedBy: 'stopWhen' } } },
  },
];
