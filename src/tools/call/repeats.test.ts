import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fail, shape, tool } from 'onrecord';
import { openStore } from 'onrecord/store';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { agentWith, callingWith, outcomes, viaJson } from '../../../test/support/agents.js';

/** An idempotent payment whose first attempt is lost. Each `pay` is a run, with the earlier ones as its history. */
function bank({ save = viaJson, parameters = shape.object({ payee: shape.string() }) } = {}) {
  const keys = [];
  const history = [];
  const execute = (_, { idempotencyKey }) =>
    keys.push(idempotencyKey) === 1 ? fail('No answer.', { outcome: 'unknown' }) : 'Paid.';
  const payment = tool({ name: 'pay', parameters, idempotent: true, execute });
  const pay = async (...payees) => {
    const script = [...payees.map((payee) => callingWith('pay', { payee })), 'Done.'];
    const result = await agentWith(script, [payment]).run('Pay.', { history });
    history.push(save(result.diagnostics));
    return outcomes(result);
  };
  /** For each attempt, the number of the first that had its key. */
  const effects = () => keys.map((key) => keys.indexOf(key));
  return { pay, effects };
}

function redacted(record) {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-keys-'));
  const store = openStore(join(folder, 'runs.db'), { redact: [{ field: 'payee' }] });
  store.save(record);
  const saved = store.get(record.runId);
  store.close();
  rmSync(folder, { recursive: true });
  expect(saved.toolCalls[0].arguments).toEqual({ payee: '[redacted]' });
  return saved;
}

class Payee {
  #name;
  constructor(name) {
    this.#name = name;
  }
  is(name) {
    return this.#name === name;
  }
}

describe.each([
  ['saved history', {}],
  ['redacted history', { save: redacted }],
  ['a payee in a private field', { parameters: z.object({ payee: z.string().transform((name) => new Payee(name)) }) }],
])('an idempotency key, with %s,', (_, options) => {
  test('is not given again once the retry has succeeded in the same run', async () => {
    const { pay, effects } = bank(options);
    await pay('Ann', 'Ann', 'Ann');
    await pay('Ann');
    expect(effects()).toEqual([0, 0, 2, 3]);
  });

  test('is given to the retry in a later run, and to no call after it', async () => {
    const { pay, effects } = bank(options);
    for (let month = 0; month < 3; month++) await pay('Ann');
    expect(effects()).toEqual([0, 0, 2]);
  });

  test('is never given to a payment to someone else', async () => {
    const { pay, effects } = bank(options);
    await pay('Ann');
    expect(await pay('Bob')).toEqual(['pay succeeded']);
    await pay('Ann');
    expect(effects()).toEqual([0, 1, 0]);
  });
});
