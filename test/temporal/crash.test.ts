import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DurableClient, postgresJournal } from 'onrecord/temporal';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { startModelServer } from '../support/model-server.js';
import { bundleWorkflow } from './bundle.mjs';
import { BRISK, launchWorker, postgresFolder, startPostgres, startTemporal, temporalCommand } from './servers.mjs';

const money = '{"id":9007199254740993,"amount":19.99}';
const turn = (...names) => ({ calls: names.map((name) => ({ name, args: /^(edit|pay)/.test(name) ? money : {} })) });

/** The model's turns for each input. After them, it answers. */
const scripts = {
  edit: [turn('edit', 'claim'), turn('recall')],
  payment: [turn('pay'), turn('pay')],
  idempotent: [turn('payOnce')],
  unreported: [turn('quick')],
  request: [],
  delegated: [{ calls: [{ name: 'helper', args: { input: 'helping' } }] }],
  helping: [turn('quick', 'payOnce')],
  cancelled: [turn('pay', 'quick')],
};

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

describe.skipIf(!temporalCommand || !postgresFolder)(
  'worker processes (need Temporal and PostgreSQL: see .ci/temporal.sh)',
  () => {
    const stops = [];
    const results = {};
    let folder, model;

    const logOf = (id) =>
      readFileSync(join(folder, 'log'), 'utf8')
        .split('\n')
        .flatMap((line) => (line ? JSON.parse(line) : []))
        .filter(({ run }) => run === id);
    const effectsOf = (id) => logOf(id).filter(({ what }) => what !== 'stopped');
    const placesOf = (id) => effectsOf(id).map(({ worker, what }) => `${what} on ${worker}`);
    const requestsOf = (input) => model.requests.filter(({ userTexts }) => userTexts[0] === input);
    const started = async (starting, stop = (server) => server.stop()) => {
      const server = await starting;
      stops.unshift(() => stop(server));
      return server;
    };

    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), 'onrecord-crash-'));
      writeFileSync(join(folder, 'log'), '');
      const script = ({ userTexts: [input] }) => {
        const step = requestsOf(input).length - 1;
        if (input === 'request' && step === 0) return { fault: 'stall' };
        return { ...(scripts[input][step] ?? { text: 'Done.' }), usage: { input: 100 + step, output: 7 } };
      };
      model = await started(startModelServer(script), (server) => server.close());
      const [temporal, postgres, { code }] = await Promise.all([
        started(startTemporal(BRISK)),
        started(startPostgres()),
        bundleWorkflow(),
      ]);
      writeFileSync(join(folder, 'bundle.js'), code);
      const env = {
        ADDRESS: temporal.address,
        POSTGRES: postgres.url,
        MODEL: model.url,
        LOG: join(folder, 'log'),
        GO: join(folder, 'go'),
        BUNDLE: join(folder, 'bundle.js'),
      };
      const startWorker = (NAME) =>
        started(launchWorker(join(import.meta.dirname, 'crash-worker.mjs'), { ...env, NAME }));
      const journal = postgresJournal(postgres.pool);
      const runs = new DurableClient({ client: temporal.client, journal, heartbeatTimeoutMs: 5000 });

      const [doomed] = await Promise.all([startWorker('doomed'), startWorker('survivor')]);
      const ids = ['edit', 'payment', 'idempotent', 'unreported', 'delegated', 'cancelled'];
      const all = await Promise.all([...ids, 'request'].map((id) => runs.start('main', id, { id, context: id })));
      await eventually(() => {
        for (const id of ids) expect(logOf(id)).toContainEqual({ worker: 'doomed', run: id, what: 'stopped' });
        expect(requestsOf('request')).toHaveLength(1);
      });
      writeFileSync(env.GO, '');
      await doomed.stop('SIGKILL');
      await (await runs.attach('cancelled')).cancel();
      for (const run of all) results[run.id] = await run.result().catch((error) => error);
    });

    afterAll(async () => {
      for (const stop of stops) await stop();
      rmSync(folder, { recursive: true, force: true });
    });

    it('catches on one worker the false claim about an edit that failed on another, which was killed', () => {
      const { text, diagnostics } = results.edit;
      expect(text).toBe('Done.');
      expect(placesOf('edit')).toEqual(['edit on doomed', 'recall on survivor']);
      expect(diagnostics.toolCalls).toMatchObject([
        { sequence: 1, toolName: 'edit', outcome: 'failed' },
        { sequence: 2, refusal: 'check', errorMessage: expect.stringContaining('The text was not found.') },
        { sequence: 4, result: 'failed 9007199254740994 20' },
      ]);
      expect(requestsOf('edit')).toHaveLength(3);
      expect(diagnostics.totalTokenUsage).toEqual({
        inputTokens: 303,
        outputTokens: 21,
        totalTokens: 324,
        cachedInputTokens: 0,
        reasoningTokens: 0,
      });
    });

    it('never repeats a call that was cut off, and tells the model that its outcome is unknown', () => {
      expect(placesOf('payment')).toEqual(['pay on doomed']);
      expect(results.payment.diagnostics.toolCalls).toMatchObject([
        { outcome: 'unknown', arguments: { id: 9007199254740993n }, idempotencyKey: effectsOf('payment')[0].key },
        { refusal: 'repeat' },
      ]);
      expect(requestsOf('payment')[1].toolResults[0].text).toMatch(
        /may or may not have taken effect\. Do not repeat it/,
      );
    });

    it('repeats an idempotent call under the same key, with the arguments as its check left them', () => {
      expect(placesOf('idempotent')).toEqual(['check on doomed', 'payOnce on doomed', 'payOnce on survivor']);
      const [, first, second] = effectsOf('idempotent');
      expect(second.key).toBe(first.key);
      expect(results.idempotent.diagnostics.toolCalls).toMatchObject([
        {
          result: 'paid 18.99',
          idempotencyKey: first.key,
          check: { verdict: 'corrected' },
          resultText: expect.stringContaining('Less the fee.'),
        },
      ]);
    });

    it('never repeats a call that finished and was not reported', () => {
      expect(placesOf('unreported')).toEqual(['quick on doomed']);
      expect(results.unreported.diagnostics.toolCalls).toMatchObject([{ outcome: 'succeeded', result: 'done' }]);
    });

    it('records a lost request with incomplete tokens, and asks again without using up a retry', () => {
      const { chatCompletions, totalTokenUsage } = results.request.diagnostics;
      expect(chatCompletions).toMatchObject([
        { sequence: 0, succeeded: false, requestMessages: [{ content: 'request' }] },
        { sequence: 1, succeeded: true, requestMessages: [{ content: 'request' }] },
      ]);
      expect(totalTokenUsage).toMatchObject({ totalTokens: 108, incomplete: true });
    });

    it('takes a sub-agent up where it was', () => {
      const { toolCalls, subRuns, totalTokenUsage } = results.delegated.diagnostics;
      expect(placesOf('delegated')).toEqual([
        'quick on doomed',
        'check on doomed',
        'payOnce on doomed',
        'payOnce on survivor',
      ]);
      expect(toolCalls).toMatchObject([{ toolName: 'helper', result: 'Done.' }]);
      expect(subRuns).toMatchObject([{ status: 'succeeded', toolCalls: [{ succeeded: true }, { succeeded: true }] }]);
      expect(requestsOf('helping')).toHaveLength(2);
      expect(totalTokenUsage.totalTokens).toBe(430);
    });

    it('cancels a run whose worker is dead', () => {
      expect(placesOf('cancelled')).toEqual(['pay on doomed']);
      expect(results.cancelled.reason).toBe('aborted');
      expect(results.cancelled.diagnostics.toolCalls).toMatchObject([{ outcome: 'unknown' }, { refusal: 'stopped' }]);
    });
  },
);
