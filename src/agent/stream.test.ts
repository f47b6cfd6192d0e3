import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { inFlightDiagnostics, observeRuns, recordRun } from 'onrecord';
import { expect, onTestFinished, test } from 'vitest';
import { agentWith, calling, callingWith, deferred, doing, outcomes } from '../../test/support/agents.js';

async function eventsOf(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

const nesting = () => {
  const inner = agentWith([calling('t'), 'Inner.'], [doing('t')], { name: 'inner' });
  return agentWith(
    [{ reasoning: 'Ask.', ...callingWith('inner', { input: 'Go.' }) }, 'All done now.'],
    [inner.asTool({ description: 'd' })],
  );
};
const outline = (events) =>
  events.map(({ depth, type }) => `${depth} ${type}`).filter((line, index, all) => line !== all[index - 1]);
const textOf = (events, depth) =>
  events
    .filter((event) => event.type === 'text-delta' && event.depth === depth)
    .map(({ text }) => text)
    .join('');

test('a stream gives every event in order, sub-agents’ too', async () => {
  const events = await eventsOf(nesting().stream('Go.'));
  expect(outline(events)).toEqual([
    '0 run-start',
    '0 completion-start',
    '0 reasoning-delta',
    '0 completion-end',
    '0 tool-call-start',
    '1 run-start',
    '1 completion-start',
    '1 completion-end',
    '1 tool-call-start',
    '1 tool-call-end',
    '1 completion-start',
    '1 text-delta',
    '1 completion-end',
    '1 run-end',
    '0 tool-call-end',
    '0 completion-start',
    '0 text-delta',
    '0 completion-end',
    '0 run-end',
  ]);
  expect([textOf(events, 0), textOf(events, 1)]).toEqual(['All done now.', 'Inner.']);
});

test('it gives the same record and messages as run, whose observers hear the same events but for deltas', async () => {
  const heard = [];
  const whole = await nesting().run('Go.', { onEvent: (event) => heard.push(event) });
  const stream = nesting().stream('Go.');
  const events = await eventsOf(stream);
  const stable = ({ diagnostics, messages }) =>
    JSON.stringify({ diagnostics, messages }, (key, value) => (/At$|Ms$|unId$|Key$/.test(key) ? undefined : value));
  expect(stable(await stream.result)).toBe(stable(whole));
  expect(outline(heard)).toEqual(outline(events.filter(({ type }) => !type.endsWith('delta'))));
});

test('tools see their own run wherever the stream is read, and the reader sees its own', async () => {
  const seen = new Set();
  const peek = doing(
    'peek',
    async () => void seen.add(`tool ${await delay(1).then(() => inFlightDiagnostics.current.agentName)}`),
  );
  const stream = agentWith([calling('peek'), 'Done.'], [peek], {
    onEvent: () => seen.add(`observer ${inFlightDiagnostics.current}`),
  }).stream('Go.');
  const reader = await recordRun({ agentName: 'reader' }, async (builder) => {
    for await (const _ of stream) seen.add(`reader ${inFlightDiagnostics.current.agentName}`);
    return builder.diagnostics;
  });
  expect([...seen].sort()).toEqual(['observer null', 'reader reader', 'tool agent']);
  expect(reader.subRuns).toEqual([]);
});

test('leaving early aborts the run and closes its record', async () => {
  const started = deferred();
  let ended;
  const onEvent = (event) => {
    ended = event.type === 'run-end';
  };
  const stream = agentWith([calling('refund')], [doing('refund', () => new Promise(started.resolve))]).stream('Go.', {
    onEvent,
  });
  for await (const { type } of stream) if (type === 'tool-call-start' && (await started.promise)) break;
  expect(ended).toBe(true);
  const error = await stream.result.catch((thrown) => thrown);
  expect([error.reason, outcomes(error)]).toEqual(['aborted', ['refund unknown']]);
});

test('with onLeave: finish, the run goes on without its reader', async () => {
  const left = deferred();
  const stream = agentWith([calling('refund'), 'Done.'], [doing('refund', () => left.promise)]).stream('Go.', {
    onLeave: 'finish',
  });
  for await (const { type } of stream) if (type === 'tool-call-start') break;
  left.resolve();
  expect(outcomes(await stream.result)).toEqual(['refund succeeded']);
});

test('a failed run throws in the loop after its last event, and is no unhandled rejection if nobody looks', async () => {
  const failing = () => agentWith([{ error: new Error('down') }]).stream('Go.');
  const types = [];
  const reading = (async () => {
    for await (const { type } of failing()) types.push(type);
  })();
  await expect(reading).rejects.toMatchObject({ reason: 'model_error' });
  expect(types.at(-1)).toBe('run-end');
  // Vitest fails the file on an unhandled rejection.
  failing();
  await delay(10);
});

test('the result comes whether or not the events are read, and they can be read afterwards, once', async () => {
  const stream = nesting().stream('Go.');
  expect((await stream.result).text).toBe('All done now.');
  expect(textOf(await eventsOf(stream), 0)).toBe('All done now.');
  await expect(eventsOf(stream)).rejects.toThrow(/one reader/);
});

test('an answer that was sent and then refused is withdrawn', async () => {
  const checkAnswer = (text) => (text === 'Fixed.' ? { refuse: 'Nothing was edited.' } : undefined);
  const events = await eventsOf(agentWith(['Fixed.', 'Not fixed.'], [], { checkAnswer }).stream('Go.'));
  const index = events.findIndex(({ type }) => type === 'answer-withdrawn');
  expect(events[index]).toMatchObject({ sequence: 0, text: 'Fixed.', reason: 'Nothing was edited.' });
  expect([textOf(events.slice(0, index), 0), textOf(events.slice(index), 0)]).toEqual(['Fixed.', 'Not fixed.']);
});

test.each([
  [
    'throws',
    () => {
      throw new Error('oops');
    },
  ],
  ['rejects', () => Promise.reject(new Error('oops'))],
])('an observer that %s is reported, and harms neither the run nor other observers', async (_, observer) => {
  const listeners = process.listeners('warning');
  process.removeAllListeners('warning');
  onTestFinished(() => listeners.forEach((listener) => void process.on('warning', listener)));
  const warned = once(process, 'warning');
  const stop = observeRuns(observer);
  const heard = [];
  const { text } = await agentWith(['Done.'])
    .run('Go.', { onEvent: ({ type }) => heard.push(type) })
    .finally(stop);
  expect([text, heard.length]).toEqual(['Done.', 4]);
  expect((await warned)[0]).toMatchObject({ name: 'OnrecordObserverWarning', cause: { message: 'oops' } });
});
