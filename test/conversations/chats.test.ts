import { setTimeout as sleep } from 'node:timers/promises';
import { callsTo, Decimal, RunError, requireSource, shape, tool } from 'onrecord';
import { ConversationError, openConversations } from 'onrecord/conversations';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { agentWith, calling, callingWith, deferred, doing, unanswered, viaJson } from '../support/agents.js';
import { formats, startModelServer } from '../support/model-server.js';
import { callsIn, clerkWith, codeOf, deciding, faulty, onBothDatabases, refunds, sqlitePlace } from './support.js';

const BIG = '9007199254740993';

function later(ms) {
  const now = Date.now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
}

onBothDatabases((newPlace) => {
  describe('a chat', () => {
    test('keeps its messages and typed records for another process, whose checks read them', async () => {
      const place = await newPlace();
      const find = doing('find', () => ({ order: BigInt(BIG), total: new Decimal('19.90') }), { readOnly: true });
      const first = await place
        .open()
        .get('ann', 'c')
        .run(agentWith([calling('find'), 'Found.'], [find]), 'My order?');

      const { refund, paid } = refunds({ needsApproval: false });
      let seen;
      const checked = refund.withCheck(requireSource({ parameters: 'order' })).withCheck((_, diagnostics) => {
        seen = callsTo(diagnostics, find)[0].result;
      });
      const calls = [callingWith('refund', '{"order":77001}'), callingWith('refund', `{"order":${BIG}}`), 'Done.'];
      const agent = agentWith(calls, [checked]);
      const chat = place.open().get('ann', 'c');
      const second = await chat.run(agent, 'Refund it.', { metadata: { ticket: 7 } });

      expect(paid).toEqual([BIG]);
      expect(seen).toEqual({ order: BigInt(BIG), total: new Decimal('19.90') });
      expect(second.messages.slice(0, 4)).toEqual(first.messages);
      const reader = place.open().get('ann', 'c');
      expect(await reader.messages()).toEqual(second.messages);
      expect(viaJson(await reader.history())).toEqual(viaJson([first.diagnostics, second.diagnostics]));
      expect(second.diagnostics).toMatchObject({
        conversation: { ownerId: 'ann', chatId: 'c' },
        metadata: { ticket: 7 },
      });
    });

    test('streams, and has saved the run when the stream ends', async () => {
      const place = await newPlace();
      const types = new Set();
      for await (const event of place
        .open()
        .get('ann', 'c')
        .stream(agentWith(['Hello there.']), 'Hi.'))
        types.add(event.type);
      expect([...types]).toEqual(['run-start', 'completion-start', 'text-delta', 'completion-end', 'run-end']);
      expect(await place.open().get('ann', 'c').messages()).toHaveLength(2);
    });

    test('keeps a run that failed after a payment, and goes on from it without input', async () => {
      const chat = (await newPlace()).open().get('ann', 'c');
      const { refund, paid } = refunds({ needsApproval: false });
      const agent = agentWith([callingWith('refund', { order: 1 }), { error: { status: 400 } }, 'Refunded.'], [refund]);
      await expect(chat.run(agent, 'Refund.')).rejects.toBeInstanceOf(RunError);
      expect((await chat.run(agent)).text).toBe('Refunded.');
      expect(paid).toEqual(['1']);
      expect((await chat.history()).map(({ status }) => status)).toEqual(['failed', 'succeeded']);
      expect(await codeOf(chat.run(agent))).toBe('nothing_to_do');
    });

    test('runs one request at a time, each on all that came before', async () => {
      const place = await newPlace();
      let [running, most] = [0, 0];
      const agent = agentWith(async ({ step }) => {
        most = Math.max(most, ++running);
        await sleep(5);
        running--;
        return `Answer ${step}.`;
      });
      const handles = [place.open(), place.open()];
      const results = await Promise.all(
        [0, 1, 2, 3, 4, 5].map((n) => handles[n % 2].get('ann', 'c').run(agent, `${n}`)),
      );
      expect(most).toBe(1);
      expect(results.map(({ text }) => text).sort()).toEqual([0, 1, 2, 3, 4, 5].map((n) => `Answer ${n}.`));
    });

    test('stops waiting after waitMs, or on abort, and shows the run that goes on', async () => {
      const place = await newPlace();
      const [entered, leave] = [deferred(), deferred()];
      const slow = doing('slow', () => entered.resolve() ?? leave.promise);
      const running = place
        .open()
        .get('ann', 'c')
        .run(agentWith([calling('slow'), 'Done.'], [slow]), 'Go.');
      await entered.promise;
      expect(await codeOf(place.open({ waitMs: 30 }).get('ann', 'c').run(agentWith([]), 'Hi.'))).toBe('busy');
      const other = place.open();
      const waiting = other.get('ann', 'c').run(agentWith([]), 'Hi.', { signal: AbortSignal.timeout(30) });
      await expect(waiting).rejects.toMatchObject({ name: 'TimeoutError' });
      expect(await other.list('ann')).toMatchObject([{ title: 'Go.', running: true }]);
      expect(await other.get('ann', 'c').history()).toMatchObject([{ status: 'running' }]);
      leave.resolve();
      expect((await running).messages).toEqual(await other.get('ann', 'c').messages());
    });

    test("is another chat under another owner, who can't read or approve it", async () => {
      const chats = (await newPlace()).open();
      const { refund, paid } = refunds();
      const { pendingApprovals } = await chats.get('a/b', 'c').run(clerkWith([refund]), 'Refund order 1.');
      for (const [owner, id] of [
        ['bob', 'c'],
        ['a', 'b/c'],
        ['A/B', 'c'],
        ['a/b\0', 'c'],
        ['%', 'c'],
      ]) {
        const other = chats.get(owner, id);
        expect([await other.messages(), await other.pendingApprovals(), await chats.list(owner)]).toEqual([[], [], []]);
        expect(await codeOf(other.run(clerkWith([refund]), deciding(pendingApprovals)))).toBe('not_waiting');
      }
      expect(paid).toEqual([]);
    });
  });

  describe('an approval', () => {
    test('is used once, names who decided, and links the two runs', async () => {
      const place = await newPlace();
      const { refund, paid } = refunds();
      const agent = clerkWith([refund]);
      const paused = await place.open().get('ann', 'c').run(agent, `Refund order ${BIG}.`);
      const chat = place.open().get('ann', 'c');
      const pending = await chat.pendingApprovals();
      expect(pending).toMatchObject([
        { arguments: { order: BigInt(BIG) }, ownerId: 'ann', chatId: 'c', expiresAt: null },
      ]);
      expect(viaJson(pending)[0]).toMatchObject({ arguments: { order: BIG }, runId: paused.diagnostics.runId });

      const { diagnostics } = await chat.run(agent, deciding(pending, { approved: true, by: 'manager-7' }));
      expect(diagnostics.resumedRunId).toBe(paused.diagnostics.runId);
      expect((await chat.history())[1].toolCalls[0].approval).toMatchObject({ approved: true, by: 'manager-7' });
      await expect(chat.run(agent, deciding(pending))).rejects.toMatchObject({
        code: 'already_decided',
        message: 'This call has been approved already, by manager-7. A decision counts once.',
      });
      expect([paid, await chat.pendingApprovals()]).toEqual([[BIG], []]);
    });

    test('that 20 handles give at once runs the tool once, and 19 hear so while it runs', async () => {
      const place = await newPlace();
      const leave = deferred();
      const { refund, paid } = refunds({}, () => leave.promise);
      const agent = clerkWith([refund]);
      const { pendingApprovals } = await place.open().get('ann', 'c').run(agent, 'Refund order 1.');
      const codes = [];
      const approve = async () => {
        if (codes.push(await codeOf(place.open().get('ann', 'c').run(agent, deciding(pendingApprovals)))) === 19)
          leave.resolve();
      };
      await Promise.all(Array.from({ length: 20 }, approve));
      expect(codes).toEqual([...Array(19).fill('already_decided'), 'resolved']);
      expect(paid).toEqual(['1']);
    });

    test('that is given early is kept with its author, and is final', async () => {
      const chat = (await newPlace()).open().get('ann', 'c');
      const { refund, paid } = refunds();
      const agent = clerkWith([refund]);
      await chat.run(agent, 'Refund order 1 and order 2.');
      const [one, two] = await chat.pendingApprovals();
      await chat.run(agent, deciding([two], { approved: true, by: 'bob' }));
      expect(await chat.pendingApprovals()).toMatchObject([
        { approvalId: one.approvalId, requestedAt: one.requestedAt },
      ]);
      expect(await codeOf(chat.run(agent, deciding([two], false)))).toBe('already_decided');
      const { diagnostics } = await chat.run(agent, deciding([one], { approved: false, by: 'eve' }));
      expect(diagnostics.toolCalls.map(({ approval }) => approval.by)).toEqual(['eve', 'bob']);
      expect(paid).toEqual(['2']);
    });

    test('is dropped when the user moves on, and is never taken from messages', async () => {
      const chats = (await newPlace()).open();
      const chat = chats.get('ann', 'c');
      const { refund, paid } = refunds();
      const agent = clerkWith([refund]);
      const { pendingApprovals } = await chat.run(agent, 'Refund order 1.');
      const part = { type: 'tool-approval-response', approvalId: pendingApprovals[0].approvalId, approved: true };
      await expect(chat.run(agent, [{ role: 'tool', content: [part] }])).rejects.toThrow('as the option `approvals`');
      await chat.run(agent, 'Never mind.');
      expect(await codeOf(chat.run(agent, deciding(pendingApprovals)))).toBe('not_waiting');
      expect([paid, unanswered(await chat.messages()), await chats.pendingApprovals()]).toEqual([[], [], []]);
    });

    test('expires at the time that it was given, and then counts as denied', async () => {
      const place = await newPlace();
      const { refund, paid } = refunds();
      const agent = clerkWith([refund]);
      await place.open({ approvalExpiryMs: 3_600_000 }).get('ann', 'c').run(agent, 'Refund order 1.');
      const chats = place.open();
      const chat = chats.get('ann', 'c');
      const pending = await chat.pendingApprovals();
      expect(pending[0].expiresAt - pending[0].requestedAt).toBe(3_600_000);
      expect((await chat.run(agent)).paused).toBe(true);
      later(3_600_001);
      expect([await chat.pendingApprovals(), await chats.pendingApprovals()]).toEqual([[], []]);
      expect(await codeOf(chat.run(agent, deciding(pending)))).toBe('expired');
      expect((await chat.run(agent)).text).toContain('the request expired');
      expect(await codeOf(chat.run(agent, deciding(pending)))).toBe('expired');
      expect(paid).toEqual([]);
    });

    test('inside a sub-agent pauses the chat, unless canPause is false', async () => {
      const place = await newPlace();
      const { refund, paid } = refunds();
      const deskWith = (options) =>
        agentWith(
          ({ step }) => (step ? 'Done.' : callingWith('clerk', { input: 'Refund order 5.' })),
          [clerkWith([refund]).asTool({ description: 'Refunds.', ...options })],
        );
      const paused = await place
        .open()
        .get('ann', 'c')
        .run(deskWith(), 'Help.', { metadata: { ticket: 'T' } });
      expect(paused.diagnostics.subRuns).toMatchObject([{ conversation: { chatId: 'c' }, metadata: { ticket: 'T' } }]);
      const chat = place.open().get('ann', 'c');
      expect(viaJson(await chat.history())).toEqual(viaJson([paused.diagnostics]));
      await chat.run(deskWith(), deciding(await chat.pendingApprovals()));
      expect(await callsIn(chat)).toEqual(['clerk succeeded', 'refund succeeded']);
      expect(
        (
          await place
            .open()
            .get('ann', 'd')
            .run(deskWith({ canPause: false }), 'Help.')
        ).paused,
      ).toBe(false);
      expect(paid).toEqual(['5']);
    });
  });

  describe('lists and deletion', () => {
    test("list an owner's chats, the latest first, and all that waits, the oldest first", async () => {
      const place = await newPlace();
      const agent = clerkWith([refunds().refund]);
      const writer = place.open();
      await writer.get('ann', 'one').run(agent, 'Hello?');
      await writer.get('ann', 'two').run(agent, 'Refund order 1.');
      await sleep(2);
      await writer.get('bob', 'one').run(agent, 'Refund order 2.');
      await writer.get('ann', 'one').run(agent, 'Still there?');
      const chats = place.open();
      expect(await chats.list('ann')).toMatchObject([
        { chatId: 'one', title: 'Hello?', running: false, pendingApprovals: [] },
        { chatId: 'two', title: 'Refund order 1.', pendingApprovals: [{ arguments: { order: 1n } }] },
      ]);
      const waiting = await chats.pendingApprovals();
      expect(waiting.map(({ ownerId, chatId }) => `${ownerId} ${chatId}`)).toEqual(['ann two', 'bob one']);
      await chats.get('ann', 'two').run(agent, deciding([waiting[0]]));
      expect(await place.journal().list('waiting/')).toHaveLength(1);
      expect(await chats.pendingApprovals()).toEqual([waiting[1]]);
    });

    test('a deleted chat or owner leaves no text, and a process that had read it starts afresh', async () => {
      const place = await newPlace();
      const agent = clerkWith([refunds().refund]);
      const [stale, chats] = [place.open(), place.open()];
      const { pendingApprovals } = await stale.get('owner-ann', 'chat-one').run(agent, 'Secret one. Refund order 1.');
      await stale.get('owner-ann', 'chat-two').run(agent, 'Secret two.');
      await stale.get('bob', 'kept').run(agent, 'Kept words.');
      await chats.get('owner-ann', 'chat-one').delete();
      expect(await place.holds(/Secret one|chat-one/)).toBe(false);
      expect(await chats.list('owner-ann')).toMatchObject([{ chatId: 'chat-two' }]);
      await chats.deleteOwner('owner-ann');
      expect(await place.holds(/Secret|owner-ann/)).toBe(false);
      expect(await place.holds(/Kept words/)).toBe(true);
      expect(await chats.pendingApprovals()).toEqual([]);

      const again = stale.get('owner-ann', 'chat-one');
      expect(await codeOf(again.run(agent, deciding(pendingApprovals)))).toBe('not_waiting');
      expect((await again.run(agent, 'New.')).messages).toHaveLength(2);
      expect(await chats.get('owner-ann', 'chat-one').history()).toHaveLength(1);
    });

    test('deleting waits for the run that goes on', async () => {
      const place = await newPlace();
      let deleting;
      const work = doing('work', () => {
        deleting = place.open().get('ann', 'c').delete();
        return sleep(50);
      });
      const chat = place.open().get('ann', 'c');
      expect((await chat.run(agentWith([calling('work'), 'Done.'], [work]), 'Secret.')).text).toBe('Done.');
      await deleting;
      expect(await place.holds(/Secret/)).toBe(false);
    });

    test('a chat that is damaged or newer says so, hides no other, and can be deleted', async () => {
      const place = await newPlace();
      const [chats, journal] = [place.open(), place.journal()];
      await chats.get('ann', 'bad').run(agentWith(['Hi.']), 'Secret.');
      const [{ id }] = await journal.list('chat/');
      await chats.get('ann', 'good').run(agentWith(['Hi.']), 'Hello.');
      await journal.append(id, (await journal.read(id, 0)).length, '{"version":2}');
      const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
      onTestFinished(() => warn.mockRestore());
      await expect(chats.get('ann', 'bad').messages()).rejects.toMatchObject({
        code: 'damaged',
        message: expect.stringContaining('Upgrade onrecord'),
      });
      expect(await chats.list('ann')).toMatchObject([{ chatId: 'good' }]);
      expect(warn).toHaveBeenCalledOnce();
      await chats.deleteOwner('ann');
      expect(await place.holds(/Secret/)).toBe(false);
    });
  });

  describe('a run that loses its conversation', () => {
    /** Starts a run that hangs in a tool, and gives a handle from after its lease has run out. */
    async function stuck(agentFor, options = {}) {
      const place = await newPlace();
      const [entered, leave] = [deferred(), deferred()];
      const agent = agentFor(() => entered.resolve() ?? leave.promise);
      const running = place.open().get('ann', 'c').run(agent, 'Refund order 1, order 2 and order 3.', options);
      await entered.promise;
      later(31_000);
      const wake = () => leave.resolve() ?? running.catch((error) => error);
      onTestFinished(wake);
      return { chat: place.open().get('ann', 'c'), wake, place };
    }

    test('keeps its ended calls, has an unknown one, and starts no more', async () => {
      let paid;
      let refund;
      const { chat, wake } = await stuck((hang) => {
        ({ refund, paid } = refunds({ needsApproval: false }, () => paid.length === 2 && hang()));
        return clerkWith([refund]);
      });
      const next = agentWith([callingWith('refund', { order: 2 }), 'I will find out.'], [refund]);
      await chat.run(next);
      expect(next.model.requests[1].toolResults.map(({ text }) => text)).toEqual([
        '{"refunded":"1"}',
        expect.stringContaining('may or may not have taken effect'),
        'The call was not run. Its process stopped first.',
        expect.stringContaining('The same call was cut off earlier'),
      ]);
      const error = await wake();
      expect(error).toBeInstanceOf(ConversationError);
      expect(error).toMatchObject({
        code: 'taken_over',
        diagnostics: { toolCalls: [{}, { succeeded: true }, { refusal: 'stopped' }] },
      });
      expect(paid).toEqual(['1', '2']);
      expect(await callsIn(chat)).toEqual(['refund succeeded', 'refund unknown', 'refund refused']);
      expect((await chat.history()).map(({ status }) => status)).toEqual(['interrupted', 'succeeded']);
    });

    test('has on record what a sub-agent and a tool inside a tool had done', async () => {
      const { chat } = await stuck((hang) => {
        const inner = doing('inner');
        const { refund } = refunds({ needsApproval: false }, async () => (await inner.invoke({})) && hang());
        const clerk = clerkWith([refund]).asTool({ description: 'Refunds.' });
        return agentWith([callingWith('clerk', { input: 'Refund order 9.' })], [clerk]);
      });
      expect(await callsIn(chat)).toEqual(['clerk unknown', 'refund unknown', 'inner succeeded']);
      expect(await chat.history()).toMatchObject([{ subRuns: [{ status: 'interrupted' }] }]);
      expect(unanswered(await chat.messages())).toEqual([]);
    });

    test('leaves no answer in the messages that its check had yet to pass', async () => {
      const { chat } = await stuck((hang) => {
        const look = doing('look', hang);
        return agentWith(['All three are refunded.'], [], { checkAnswer: async () => void (await look.invoke({})) });
      });
      expect(await chat.messages()).toMatchObject([{ role: 'user' }]);
    });

    test("can't write into a chat that was deleted meanwhile", async () => {
      const { chat, wake, place } = await stuck((hang) => clerkWith([refunds({ needsApproval: false }, hang).refund]));
      await chat.delete();
      expect((await wake()).code).toBe('taken_over');
      expect(await place.holds(/refund/i)).toBe(false);
    });

    test('before it has made a call leaves the pause as it was', async () => {
      const place = await newPlace();
      const { refund, paid } = refunds();
      const chat = place.open().get('ann', 'c');
      const { pendingApprovals } = await chat.run(clerkWith([refund]), 'Refund order 1.');
      const [entered, leave] = [deferred(), deferred()];
      const slow = clerkWith([refund.withCheck(() => entered.resolve() ?? leave.promise)]);
      const first = codeOf(place.open().get('ann', 'c').run(slow, deciding(pendingApprovals)));
      await entered.promise;
      later(31_000);
      await chat.run(clerkWith([refund]), deciding(pendingApprovals));
      leave.resolve();
      expect([await first, paid]).toEqual(['taken_over', ['1']]);
    });

    test('is not one that merely takes longer than its lease', async () => {
      const place = await newPlace();
      let [now, beats] = [Date.now(), 0];
      const clock = vi.spyOn(Date, 'now').mockImplementation(() => now);
      onTestFinished(() => clock.mockRestore());
      const beaten = deferred();
      // Each renewal takes most of a lease, until the sixth.
      const journal = faulty(place.journal(), (entry) => {
        if (entry.endsWith('"type":"step"}') && beats++ < 4) now += 50;
        if (beats === 6) beaten.resolve();
      });
      const slow = doing('slow', () => beaten.promise.then(async () => (await place.open().list('ann'))[0].running));
      const chat = place.open({ journal, leaseMs: 60 }).get('ann', 'c');
      const { diagnostics } = await chat.run(agentWith([calling('slow'), 'Done.'], [slow]), 'Go.');
      expect(diagnostics.toolCalls[0].result).toBe(true);
    });
  });

  describe('a database that fails', () => {
    test.each(['before', 'after'])('%s every other write loses and repeats nothing', async (kind) => {
      const place = await newPlace();
      let count = 0;
      const chat = place.open({ journal: faulty(place.journal(), () => count++ % 2 === 0 && kind) }).get('ann', 'c');
      const { refund, paid } = refunds();
      await chat.run(clerkWith([refund]), 'Refund order 1.');
      const { messages } = await chat.run(clerkWith([refund]), deciding(await chat.pendingApprovals()));
      expect(await place.open().get('ann', 'c').messages()).toEqual(messages);
      expect([paid, await callsIn(chat)]).toEqual([['1'], ['refund succeeded']]);
    });

    test('keeps a call from running unsaved, and the chat goes on when it is back', async () => {
      const place = await newPlace();
      const journal = faulty(place.journal(), (entry) => down && entry.includes('may or may not') && 'before');
      let down = true;
      const chat = place.open({ journal, leaseMs: 100 }).get('ann', 'c');
      const { refund, paid } = refunds({ needsApproval: false });
      await expect(chat.run(clerkWith([refund]), 'Refund order 1.')).rejects.toMatchObject({
        code: 'unavailable',
        message: expect.stringContaining('The database is down.'),
      });
      expect(paid).toEqual([]);
      down = false;
      await chat.run(clerkWith([refund]));
      expect(paid).toEqual(['1']);
    });
  });
});

test.each(formats)('the real package for %s sends what it would for messages kept by hand', async (format) => {
  const script = [
    { reasoning: 'Thinking.', signature: 'sig-123', calls: [{ name: 'refund', args: '{"order":42}' }] },
    { text: 'Refunded.' },
    { text: 'You are welcome.' },
  ];
  const servers = [await startModelServer(script), await startModelServer(script)];
  onTestFinished(() => Promise.all(servers.map((server) => server.close())));
  const { refund, paid } = refunds();
  const [held, byHand] = servers.map((server) => agentWith([], [refund], { model: server.model(format) }));
  const place = sqlitePlace();
  const chat = () => place.open().get('ann', 'c');
  await chat().stream(held, deciding((await chat().stream(held, 'Refund 42.').result).pendingApprovals)).result;
  expect((await chat().run(held, 'Thanks.')).text).toBe('You are welcome.');

  const paused = await byHand.stream('Refund 42.').result;
  const { messages } = await byHand.stream(paused.messages, deciding(paused.pendingApprovals)).result;
  await byHand.run([...messages, { role: 'user', content: 'Thanks.' }]);
  // Gemini's calls have no ids, so each gets a random one.
  const bodyOf = ({ rawBody }) => (format === 'gemini' ? rawBody.replace(/"id":"[^"]+"/g, '') : rawBody);
  const [sent, expected] = servers.map(({ requests }) => requests.map(bodyOf));
  expect(sent).toEqual(expected);
  expect(paid).toEqual(['42', '42']);
});

test('a journal without `list` runs chats, and says what listing needs', async () => {
  const place = sqlitePlace();
  const { list: _, ...journal } = place.journal();
  const chats = place.open({ journal });
  const agent = clerkWith([refunds().refund]);
  const chat = chats.get('ann', 'c');
  await chat.run(agent, deciding((await chat.run(agent, 'Refund order 1.')).pendingApprovals));
  await expect(chats.list('ann')).rejects.toThrow('a journal with a `list` method');
  await chat.delete();
  expect(await chat.messages()).toEqual([]);
});

test('close waits for a run, and then refuses requests', async () => {
  const place = sqlitePlace();
  const chats = place.open();
  const running = chats.get('ann', 'c').run(
    agentWith(() => sleep(30, 'Hi.')),
    'Hello.',
  );
  await chats.close();
  expect(await place.open().get('ann', 'c').messages()).toHaveLength(2);
  expect([await codeOf(running), await codeOf(chats.list('ann'))]).toEqual(['resolved', 'closed']);
});

test("a chat that a tool starts is no part of the tool's run, and a tool can't act after its chat's run has ended", async () => {
  const chats = sqlitePlace().open();
  const { refund, paid } = refunds({ needsApproval: false });
  const go = deferred();
  let left;
  const spawn = doing('spawn', async () => {
    left = clerkWith([refund], { prepareStep: () => go.promise }).run('Refund order 1.');
    return (await chats.get('ann', 'inner').run(agentWith(['Hi.']), 'Hello.')).diagnostics.parentRunId;
  });
  const { diagnostics } = await chats.get('ann', 'outer').run(agentWith([calling('spawn'), 'Done.'], [spawn]), 'Go.');
  expect(diagnostics.toolCalls[0].result).toBeNull();
  go.resolve();
  expect((await left).text).toContain('could not save it first');
  expect(paid).toEqual([]);
});

test('a mistake is refused by name, and leaves the chat as it was', async () => {
  const chats = sqlitePlace().open();
  const agent = agentWith(['Hi.']);
  const chat = chats.get('ann', 'c');
  for (const owner of [undefined, null, '', ' ', 7, { id: 'ann' }])
    expect(() => chats.get(owner, 'c')).toThrow('ownerId must be a string');
  expect(() => chats.get(17, 'c')).toThrow('Pass String(ownerId).');
  expect(() => chats.get('ann')).toThrow('chatId must be a string');
  await expect(chats.list(undefined)).rejects.toThrow('ownerId must be');
  await expect(chats.deleteOwner('')).rejects.toThrow('ownerId must be');
  await expect(chats.pendingApprovals(undefined)).rejects.toThrow("every owner's");
  await expect(chat.run('Hello.')).rejects.toThrow('takes an Agent first');
  await expect(chat.run(agent, 'Hi.', { history: [] })).rejects.toThrow('has no option "history"');
  await expect(chat.run(agent, { role: 'user', content: 'Hi.' })).rejects.toThrow('has no option "role"');
  await expect(chat.run(agent, 'Hi.', { maxSteps: 0 })).rejects.toThrow('maxSteps');
  await expect(chat.run(agent, { approvals: { id: 'yes' } })).rejects.toThrow('A decision is');
  await expect(chat.run(agent, { approvals: { call_1: true } })).rejects.toThrow(
    '"call_1". Use an approvalId from chat.pendingApprovals()',
  );
  expect(() => chat.stream(agent, [])).toThrow('A run takes a string');
  expect(await codeOf(chat.run(agent))).toBe('nothing_to_do');
  expect(await chats.list('ann')).toEqual([]);
  expect(() => openConversations('chats.db')).toThrow('takes options');
  expect(() => openConversations({ path: 'a', journal: {} })).toThrow('got path and journal');
  expect(() => openConversations({ leaseMs: Number.NaN })).toThrow('leaseMs');
  expect(() => openConversations({ approvalExpiryMs: 0 })).toThrow('approvalExpiryMs');
  for (const place of ['path', 'pool', 'journal'])
    expect(() => openConversations({ [place]: undefined })).toThrow(`\`${place}\` is undefined`);
});

test('ten times the turns take ten times the space', async () => {
  const place = sqlitePlace();
  const journal = place.journal();
  let size = 0;
  const kept = new Map();
  const inMemory = {
    ...journal,
    read: async (id, from) => kept.get(id)?.slice(from) ?? [],
    async append(id, position, entry) {
      size += entry.length;
      return kept.set(id, [...(kept.get(id) ?? []), entry]).get(id).length === position + 1;
    },
  };
  const find = tool({ name: 'find', parameters: shape.object({}), execute: () => 'r'.repeat(1000) });
  const agent = agentWith(({ prompt }) => (prompt.at(-1).role === 'user' ? calling('find') : 'a'.repeat(1000)), [find]);
  const chat = place.open({ journal: inMemory }).get('ann', 'c');
  const sizes = [];
  for (let turn = 1; turn <= 200; turn++) sizes[turn] = (await chat.run(agent, 'u'.repeat(500))) && size;
  expect(sizes[200]).toBeLessThan(sizes[20] * 10.2);
});
