// Runs the code blocks of docs/recipes.md as they stand. Only the model is replaced.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { captureDiagnostics, sourceOf } from 'onrecord';
import { openConversations } from 'onrecord/conversations';
import { scriptedModel } from 'onrecord/testing';
import { beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { callingWith, deferred, viaJson } from './support/agents.js';
import { examplesFolder, examplesIn } from './support/doc-blocks.js';
import { useFleet } from './temporal/fleet.js';
import { temporalCommand } from './temporal/servers.mjs';

const root = join(import.meta.dirname, '..');
const blocks = examplesIn(join(root, 'docs/recipes.md'));

/** What each agent's model says: its turns by step, or a function of the request. */
let scripts;
/** The requests so far, each with its `agent` and the text of its latest user message as `input`. */
let requests;

function answer(request) {
  const { prompt, tools, step } = request;
  const byTool = { findOrders: 'planner', refund: 'clerk', saveTitle: 'editor', handleTicket: 'desk' };
  const agent = byTool[tools[0]?.name] ?? (prompt[0].content.startsWith('Approve') ? 'reviewer' : 'writer');
  const input = prompt.findLast(({ role }) => role === 'user').content[0].text;
  requests.push({ ...request, agent, input });
  return typeof scripts[agent] === 'function' ? scripts[agent](requests.at(-1)) : scripts[agent][step];
}

vi.mock('@ai-sdk/openai', () => ({ openai: (modelId) => scriptedModel(answer, { modelId }) }));

let folder;
/** All that the page's files export. */
const page: Record<string, never> = {};
beforeAll(async () => {
  const scratch = examplesFolder();
  folder = scratch.folder;
  for (const [name, code] of blocks) writeFileSync(join(folder, name), code);
  for (const [name] of blocks) if (name !== 'main.ts') Object.assign(page, await import(join(folder, name)));
  return scratch.remove;
});

const TICKET = 'My lamp came broken. I am ann@shop.test.';
const planning = (plan) => [callingWith('findOrders', { email: 'ann@shop.test' }), plan];
const refunding = (orderId, amount = 40, said = `I have refunded ${orderId}.`) => [
  callingWith('refund', { orderId, amount }),
  said,
];
const large = { planner: planning('Refund W1002 by 300.'), clerk: refunding('W1002', 300) };

beforeEach(() => {
  requests = [];
  scripts = {
    planner: planning('Refund W1001 by 40.'),
    clerk: refunding('W1001'),
    desk: [callingWith('handleTicket', { ticket: TICKET }), 'Your lamp has been refunded.', 'Sorry, I could not.'],
  };
});

/** A recipe's `value` or `error`, with its parent `record`. */
const recorded = (recipe) =>
  captureDiagnostics(async (capture) => {
    const end = await recipe().then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    return { ...end, record: capture.lastRunDiagnostics };
  });

const stagesOf = ({ subRuns }) => subRuns.map(({ agentName, status }) => `${agentName} ${status}`);
const callsIn = (run) => [
  ...run.toolCalls.map(({ toolName, outcome }) => `${toolName} ${outcome}`),
  ...run.subRuns.flatMap(callsIn),
];
/** A scripted reply has 10 tokens in and 5 out, which cost 0.0000625 at the page's prices. */
const spentBy = ({ totalTokenUsage, totalCost }) => [totalTokenUsage.totalTokens, totalCost];
const asked = () => requests.map(({ agent }) => agent);

/** A script that aborts the signal while its reply is awaited. */
function aborting() {
  const controller = new AbortController();
  const script = () => {
    controller.abort();
    return new Promise(() => {});
  };
  return { signal: controller.signal, script };
}

describe('the pipeline', () => {
  test('has both stages, their tokens and their cost on one record', async () => {
    const { value, record } = await recorded(() => page.handleTicket(TICKET));
    expect(value.text).toBe('I have refunded W1001.');
    expect(record).toMatchObject({ agentName: 'ticket', status: 'succeeded', outputResponse: value.text });
    expect(stagesOf(record)).toEqual(['planner succeeded', 'clerk succeeded']);
    expect(spentBy(record)).toEqual([60, '0.00025']);
    expect(requests[2]).toMatchObject({ agent: 'clerk', input: 'Refund W1001 by 40.' });
  });

  test('main.ts prints that record', async () => {
    const log = vi.spyOn(console, 'log').mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    await import(join(folder, 'main.ts'));
    expect(log.mock.calls.map((line) => line.join(' '))).toEqual([
      'planner succeeded',
      'clerk succeeded',
      '60 0.00025',
    ]);
  });

  test("takes the clerk's id from the result of the planner's tool", async () => {
    const [planner, clerk] = (await recorded(() => page.handleTicket(TICKET))).record.subRuns;
    expect(clerk.toolCalls[0].check.sources).toMatchObject([{ toolName: 'findOrders', runId: planner.runId }]);
  });

  test('refuses an id that the planner made up, and withdraws the claim about it', async () => {
    scripts.planner = planning('Refund W9999 by 40.');
    scripts.clerk = [...refunding('W9999'), 'I could not refund it.'];
    const { value, record } = await recorded(() => page.handleTicket(TICKET));
    expect(callsIn(record)).toEqual(['findOrders succeeded', 'refund refused']);
    expect(record.subRuns[1].refusedAnswers).toMatchObject([{ text: 'I have refunded W9999.' }]);
    expect(value.text).toBe('I could not refund it.');
    expect(sourceOf('W9999', viaJson(record))).toBeNull();
  });

  test('would let that id through without the parent record', async () => {
    scripts = { planner: planning('Refund W9999 by 40.'), clerk: refunding('W9999') };
    const { diagnostics } = await page.clerk.run((await page.planner.run(TICKET)).text);
    expect(diagnostics.toolCalls).toMatchObject([{ outcome: 'succeeded', check: { sources: [{ kind: 'user' }] } }]);
  });

  test('fails with the reason of a stage that fails, and keeps what was spent', async () => {
    scripts.clerk = [{ error: { status: 401 } }];
    const { error, record } = await recorded(() => page.handleTicket(TICKET));
    expect(error.reason).toBe('model_error');
    expect(record).toMatchObject({ status: 'failed', errorType: 'model_error', outputResponse: null });
    expect(stagesOf(record)).toEqual(['planner succeeded', 'clerk failed']);
    expect(spentBy(record)).toEqual([30, '0.000125']);
  });

  test('starts no further stage after an abort', async () => {
    const { signal, script } = aborting();
    scripts.planner = script;
    const { record } = await recorded(() => page.handleTicket(TICKET, { signal }));
    expect(record).toMatchObject({ status: 'failed', errorType: 'aborted', unknownCost: { reason: 'usage' } });
    expect(stagesOf(record)).toEqual(['planner failed']);
  });

  test('asks no model if the signal has aborted already', async () => {
    const { error } = await recorded(() => page.handleTicket(TICKET, { signal: AbortSignal.abort() }));
    expect([error.reason, asked()]).toEqual(['aborted', []]);
  });
});

describe('the fan-out', () => {
  const REQUESTS = ['Refund W2001 by 10.', 'Refund W2002 by 20.', 'Refund W2003 by 30.'];
  const obeying = ({ input, step }) => {
    const [, orderId, amount] = /(W\d+) by (\d+)/.exec(input);
    return refunding(orderId, Number(amount))[step];
  };

  test('runs its branches at once, and keeps their order when the first ends last', async () => {
    const lastAnswered = deferred();
    scripts.clerk = async (request) => {
      if (request.input === REQUESTS[0]) await lastAnswered.promise;
      if (request.input === REQUESTS[2] && request.step === 1) lastAnswered.resolve();
      return obeying(request);
    };
    const { value, record } = await recorded(() => page.refundAll(REQUESTS));
    const answers = ['W2001', 'W2002', 'W2003'].map((id) => `I have refunded ${id}.`);
    expect(value.map(({ result }) => result.text)).toEqual(answers);
    expect(record.subRuns.map(({ outputResponse }) => outputResponse)).toEqual(answers);
    expect(spentBy(record)).toEqual([90, '0.000375']);
  });

  test('keeps the other results when a branch fails, and what that branch had done', async () => {
    scripts.clerk = (request) =>
      request.input === REQUESTS[1] && request.step === 1 ? { error: { status: 400 } } : obeying(request);
    const { value, record } = await recorded(() => page.refundAll(REQUESTS));
    expect(value).toMatchObject([{ status: 'answered' }, { error: { reason: 'model_error' } }, { status: 'answered' }]);
    expect(record.status).toBe('succeeded');
    expect(stagesOf(record)).toEqual(['clerk succeeded', 'clerk failed', 'clerk succeeded']);
    expect(callsIn(record)).toEqual(Array(3).fill('refund succeeded'));
    expect(spentBy(record)).toEqual([75, '0.0003125']);
  });

  test('reports a branch that pauses, and finishes the others', async () => {
    scripts.clerk = obeying;
    const { value, record } = await recorded(() => page.refundAll(['Refund W1002 by 300.', REQUESTS[0]]));
    expect(value.map(({ status }) => status)).toEqual(['paused', 'answered']);
    expect(stagesOf(record)).toEqual(['clerk paused', 'clerk succeeded']);
  });

  test('ends every branch at an abort, and rejects', async () => {
    const { signal, script } = aborting();
    scripts.clerk = () => (requests.length === 3 ? script() : new Promise(() => {}));
    const { error, record } = await recorded(() => page.refundAll(REQUESTS, { signal }));
    expect([error.reason, record.errorType]).toEqual(['aborted', 'aborted']);
    expect(record.subRuns.map(({ errorType }) => errorType)).toEqual(Array(3).fill('aborted'));
  });

  test("lets a branch use another branch's id", async () => {
    scripts.clerk = refunding('W2002');
    const { record } = await recorded(() => page.refundAll(REQUESTS));
    expect(record.subRuns[0].toolCalls[0].check.sources).toMatchObject([{ kind: 'user', runId: record.runId }]);
  });

  test.each([
    ['I have refunded it.', 'I have refunded it.'],
    ['I have refunded W2002.', 'I did nothing.'],
  ])('a branch that made no call and says %j ends with %j', async (claim, expected) => {
    const refunded = deferred();
    scripts.clerk = async (request) => {
      if (request.input !== REQUESTS[0]) return refunded.promise.then(() => [claim, 'I did nothing.'][request.step]);
      if (request.step === 1) refunded.resolve();
      return obeying(request);
    };
    expect((await page.refundAll(REQUESTS.slice(0, 2)))[1].result.text).toBe(expected);
  });

  test('gives nothing for no requests', async () => {
    const { value, record } = await recorded(() => page.refundAll([]));
    expect([value, record.subRuns, spentBy(record)]).toEqual([[], [], [0, '0']]);
  });
});

describe('the writer with a reviewer', () => {
  const verdict = (approved, feedback) => JSON.stringify({ approved, feedback });
  beforeEach(() => {
    scripts.writer = ({ step }) => `Draft ${step + 1}.`;
  });

  test('revises until the draft is approved', async () => {
    scripts.reviewer = ({ input }) => (input.endsWith('Draft 2.') ? verdict(true, '') : verdict(false, 'Shorter.'));
    const { value, record } = await recorded(() => page.writeReviewed('An apology.'));
    expect(value).toEqual({ approved: true, text: 'Draft 2.', feedback: '' });
    expect(record).toMatchObject({ status: 'succeeded', outputResponse: 'Draft 2.' });
    expect(record.subRuns.map(({ agentName }) => agentName)).toEqual(['writer', 'reviewer', 'writer', 'reviewer']);
    expect(requests.slice(2)).toMatchObject([{ step: 1, input: 'The reviewer says: Shorter.' }, { step: 0 }]);
    expect(spentBy(record)).toEqual([60, '0.00025']);
  });

  test('gives the last draft and a failed record if the reviewer never approves', async () => {
    scripts.reviewer = [verdict(false, 'Cite order W9999.')];
    const { value, record } = await recorded(() => page.writeReviewed('An apology for W1001.'));
    expect(value).toMatchObject({ approved: false, text: 'Draft 3.' });
    expect(record).toMatchObject({ status: 'failed', errorMessage: 'Not approved after 3 rounds: Cite order W9999.' });
    expect(spentBy(record)).toEqual([90, '0.000375']);
    expect([sourceOf('W1001', record).kind, sourceOf('W9999', record)]).toEqual(['user', null]);
  });

  test('fails if the verdict can never be read', async () => {
    scripts.reviewer = () => 'Looks good!';
    const { record } = await recorded(() => page.writeReviewed('An apology.'));
    expect(record).toMatchObject({ errorType: 'answer_refused', outputResponse: null });
    expect(stagesOf(record)).toEqual(['writer succeeded', 'reviewer failed']);
  });

  test('stops at an abort', async () => {
    const { signal, script } = aborting();
    scripts.reviewer = script;
    const { record } = await recorded(() => page.writeReviewed('An apology.', { signal }));
    expect([record.errorType, asked()]).toEqual(['aborted', ['writer', 'reviewer']]);
  });
});

describe('the loop', () => {
  const saving = (title) => [callingWith('saveTitle', { title }), 'It passes now.'];
  const LONG = 'A very fine lamp for every room of the house';

  test('tells the agent what failed, and ends when the checks pass', async () => {
    scripts.editor = [...saving(LONG), ...saving('Desk lamp')];
    const { value, record } = await recorded(() => page.writeTitle('Name the lamp.'));
    expect([value, record.outputResponse]).toEqual(['Desk lamp', 'Desk lamp']);
    expect(record.toolCalls.map(({ outcome }) => outcome)).toEqual(['failed', 'succeeded']);
    expect(stagesOf(record)).toEqual(Array(2).fill('editor succeeded'));
    expect(requests[2].input).toBe('The checks fail: The title has 44 characters, and may have 30.');
    expect(spentBy(record)).toEqual([60, '0.00025']);
  });

  test('fails at its bound, whatever the model says', async () => {
    scripts.editor = () => 'It passes now.';
    const { error, record } = await recorded(() => page.writeTitle('Name the lamp.'));
    expect(error.message).toBe('The checks still fail after 3 rounds: No title is saved.');
    expect(record).toMatchObject({ status: 'failed', errorMessage: error.message });
    expect(callsIn(record)).toEqual(Array(3).fill('checkTitle failed'));
    expect(spentBy(record)).toEqual([45, '0.0001875']);
  });

  test('stops at an abort in a later round', async () => {
    const { signal, script } = aborting();
    scripts.editor = ({ step }) => saving(LONG)[step] ?? script();
    const { record } = await recorded(() => page.writeTitle('Name the lamp.', { signal }));
    expect(record.errorType).toBe('aborted');
    expect(stagesOf(record)).toEqual(['editor succeeded', 'editor failed']);
  });
});

describe('one budget for all stages', () => {
  test.each([
    ['1', null, 4],
    ['0.00015', 'budget', 3],
    ['0.0001', 'budget', 2],
  ])('a limit of %s ends with the error %s after %i replies', async (limit, errorType, replies) => {
    const { record } = await recorded(() => page.handleTicketWithin(limit, TICKET));
    expect([record.errorType, requests.length]).toEqual([errorType, replies]);
  });

  test('leaves nothing for the next stage once the cost is unknown', async () => {
    scripts.planner = planning({ text: 'Refund W1001 by 40.', usage: null });
    const { record } = await recorded(() => page.handleTicketWithin('1', TICKET));
    expect([record.errorType, asked()]).toEqual(['budget', ['planner', 'planner']]);
  });
});

describe('a stage that needs approval', () => {
  beforeEach(() => {
    Object.assign(scripts, large);
  });

  async function pause() {
    const { value, record } = await recorded(() => page.handleTicket(TICKET));
    const [{ approvalId }] = value.pendingApprovals;
    const resume = (decision, ...later) =>
      recorded(() =>
        page.resumeTicket(viaJson(value.messages), viaJson([record, ...later]), { [approvalId]: decision }),
      );
    return { record, resume };
  }

  test('goes on under the same record with an approve hook', async () => {
    const { record } = await recorded(() => page.handleTicket(TICKET, { approve: async () => true }));
    expect(record.subRuns[1].toolCalls).toMatchObject([{ outcome: 'succeeded', approval: { via: 'hook' } }]);
  });

  test('pauses without one, which shows on the stage and not on the parent', async () => {
    const { record } = await pause();
    expect(record).toMatchObject({ status: 'succeeded', pendingApprovals: [], outputResponse: null });
    expect(stagesOf(record)).toEqual(['planner succeeded', 'clerk paused']);
    expect(callsIn(record)).toEqual(['findOrders succeeded']);
  });

  test('resumes from saved records, and pays once', async () => {
    const { resume } = await pause();
    const { record } = await resume(true);
    expect(record.subRuns[0].toolCalls).toMatchObject([
      { outcome: 'succeeded', check: { sources: [{ toolName: 'findOrders' }] } },
    ]);
    expect([record.outputResponse, ...spentBy(record)]).toEqual(['I have refunded W1002.', 15, '0.0000625']);
    expect(callsIn((await resume(true, record)).record)).toEqual(['refund refused']);
  });

  test('makes no refund after a denial', async () => {
    scripts.clerk = refunding('W1002', 300, 'The manager said no.');
    expect(callsIn((await (await pause()).resume(false)).record)).toEqual(['refund refused']);
  });

  test("still knows the planner's words after the pause", async () => {
    scripts.planner = planning('Refund W1002 by 300, and W9999 by 40.');
    scripts.clerk = [large.clerk[0], ...refunding('W9999', 40, 'One of them is unknown.')];
    expect(callsIn((await (await pause()).resume(true)).record)).toEqual(['refund succeeded', 'refund refused']);
  });
});

/** What holds wherever the desk is run. `start` runs it on the ticket, and resolves as `agent.run` does. */
function testTheDesk(start) {
  test('has the parent record below its own, with all tokens and cost', async () => {
    const { text, diagnostics } = await start();
    expect(text).toBe('Your lamp has been refunded.');
    expect(stagesOf(diagnostics)).toEqual(['ticket succeeded']);
    expect(stagesOf(diagnostics.subRuns[0])).toEqual(['planner succeeded', 'clerk succeeded']);
    expect(spentBy(diagnostics)).toEqual([90, '0.000375']);
  });

  test("takes a stage's answer for neither a source nor evidence", async () => {
    scripts.planner = planning('Nothing is owed.');
    scripts.clerk = ['Order W9999 is fine.'];
    const { text, diagnostics } = await start();
    expect(diagnostics.toolCalls[0].result).toBe('Order W9999 is fine.');
    expect([text, sourceOf('W9999', diagnostics)]).toEqual(['Sorry, I could not.', null]);
  });

  test("refuses an id that the desk's model put in the ticket", async () => {
    scripts.desk[0] = callingWith('handleTicket', { ticket: `${TICKET} It is order W9999.` });
    scripts.clerk = refunding('W9999', 40, 'I could not refund it.');
    expect(callsIn((await start()).diagnostics).at(-1)).toBe('refund refused');
  });

  test('holds every stage to its budget', async () => {
    const error = await start({ budget: { cost: '0.00015' } }).catch((thrown) => thrown);
    expect([error.reason, asked()]).toEqual(['budget', ['desk', 'planner', 'planner']]);
    expect(stagesOf(error.diagnostics.subRuns[0])).toEqual(['planner succeeded', 'clerk failed']);
  });

  test('does not pause when a stage does', async () => {
    Object.assign(scripts, large);
    const { paused, text, diagnostics } = await start();
    expect([paused, text]).toEqual([false, 'Sorry, I could not.']);
    expect(diagnostics.toolCalls[0].resultText).toBe('This refund needs a manager, and was not made.');
    expect(stagesOf(diagnostics.subRuns[0])).toEqual(['planner succeeded', 'clerk paused']);
  });
}

describe('the desk in a conversation', () => {
  function start(options = {}) {
    const chats = openConversations({ path: join(folder, 'chats.db') });
    onTestFinished(() => chats.close());
    return chats.get('ann', crypto.randomUUID()).run(page.desk, TICKET, options);
  }

  testTheDesk(start);

  test('lends its approve hook to the stages', async () => {
    Object.assign(scripts, large);
    expect(callsIn((await start({ approve: () => true })).diagnostics).at(-1)).toBe('refund succeeded');
  });

  test('passes an abort on to the stage that runs', async () => {
    const { signal, script } = aborting();
    scripts.planner = script;
    const { reason, diagnostics } = await start({ signal }).catch((thrown) => thrown);
    expect([reason, asked()]).toEqual(['aborted', ['desk', 'planner']]);
    expect(diagnostics.subRuns).toMatchObject([{ errorType: 'aborted', subRuns: [{ errorType: 'aborted' }] }]);
  });
});

describe.skipIf(!temporalCommand)('the desk under Temporal (needs the temporal command)', () => {
  const fleet = useFleet();

  async function begin(options = {}) {
    const served = await fleet.serve(page.desk, { maxCachedRuns: 0 });
    return { ...served, run: await served.runs.start(page.desk, TICKET, options) };
  }

  testTheDesk(async (options) => (await begin(options)).run.result());

  test('does not run the recipe again when its worker is lost, and loses the stages', async () => {
    const reached = deferred();
    scripts.clerk = ({ step }) => (step === 0 ? refunding('W1001')[0] : new Promise(() => reached.resolve()));
    const { run, stop, again } = await begin();
    await reached.promise;
    expect((await run.diagnostics()).subRuns).toEqual([]);
    await stop();
    await again();
    const { diagnostics } = await run.result();
    expect(diagnostics.toolCalls).toMatchObject([{ toolName: 'handleTicket', outcome: 'unknown' }]);
    expect(asked().filter((agent) => agent === 'planner')).toHaveLength(2);
  });
});
