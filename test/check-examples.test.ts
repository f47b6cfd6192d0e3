import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { audit } from 'onrecord/audit';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { policy } from '../examples/airline/policy.js';
import { hasPublicData } from './providers/public-data.js';

const root = join(import.meta.dirname, '..');

/** Runs an example as `npx tsx` does. Rejects unless it exits with 0. */
const run = (script: string, ...args: string[]) =>
  promisify(execFile)(process.execPath, ['node_modules/tsx/dist/cli.mjs', `examples/${script}`, ...args], {
    cwd: root,
  });

type Step = [name: string, args: object, result: unknown];

const transcript = (...steps: Step[]): object[] => [
  { role: 'user', content: 'I am ann_lee_1001, about AB12CD.' },
  ...steps.flatMap(([name, args, result], index) => [
    {
      role: 'assistant',
      tool_calls: [{ id: `c${index}`, type: 'function', function: { name, arguments: JSON.stringify(args) } }],
    },
    { role: 'tool', tool_call_id: `c${index}`, content: typeof result === 'string' ? result : JSON.stringify(result) },
  ]),
];

const id = { reservation_id: 'AB12CD' };
const user = { user_id: 'ann_lee_1001' };
const past = { flight_number: 'OR100', date: '2024-05-14' };
const coming = { flight_number: 'OR200', date: '2024-05-20' };
const reservation = { ...id, cabin: 'economy', insurance: 'no', created_at: '2024-05-01T10:00:00', flights: [coming] };
const lookUp = (changes = {}): Step => ['get_reservation_details', id, { ...reservation, ...changes }];
const cancel: Step = ['cancel_reservation', id, reservation];

describe('the airline desk', () => {
  test('refuses each mistake, asks once, and changes only what the policy allows', async () => {
    const { stdout, stderr } = await run('airline/main.ts');
    const [, uninsured, insured, booking] = stdout.split('Customer: ');
    expect(stderr).toBe('');
    expect(uninsured).toMatch(/cancel_reservation: refused\n +QK7T2M is uninsured/);
    expect(uninsured).toMatch(/withdrawn: Your reservation QK7T2M has been cancelled.*Desk: I am sorry/s);
    expect(insured).toMatch(/get_reservation_details: refused\n +"ZD4W8B"/);
    expect(insured).toMatch(
      /supervisor: Only its insurance.*\n +cancel_reservation: succeeded\nDesk: I have cancelled/,
    );
    expect(booking).toMatch(/refused\n +A booking takes at most 1 certificate.*\n.*succeeded\nDesk: You are booked/);
    expect(booking).toContain('In the database: QK7T2M booked, ZD4W8P cancelled, NB3X9R booked.');
  });

  const change = (cabin: string, payment_id: string): Step => [
    'update_reservation_flights',
    { ...id, cabin, payment_id },
    reservation,
  ];
  const gifts = ['gift_card_1', 'gift_card_2', 'gift_card_3', 'gift_card_4'];
  const profile: Step = ['get_user_details', user, { payment_methods: Object.fromEntries(gifts.map((g) => [g, {}])) }];
  const book = (...ids: string[]): Step => [
    'book_reservation',
    { ...user, payment_methods: ids.map((payment_id) => ({ payment_id })) },
    reservation,
  ];

  test.each<[string, Step[], string[]]>([
    ['a cancellation with no look-up', [cancel], ['Look AB12CD up']],
    ['a business fare', [lookUp({ cabin: 'business' }), cancel], []],
    ['a fare that was upgraded to business', [lookUp(), change('business', 'gift_card_1'), cancel], []],
    ['a booking of 24 hours ago', [lookUp({ created_at: '2024-05-14T15:00:00' }), cancel], []],
    ['one a minute older', [lookUp({ created_at: '2024-05-14T14:59:00' }), cancel], ['uninsured']],
    ['a trip that has begun', [lookUp({ cabin: 'business', flights: [past, coming] }), cancel], ['OR100 left']],
    [
      'a past flight that the airline cancelled',
      [lookUp({ flights: [past] }), ['get_flight_status', past, 'cancelled'], cancel],
      [],
    ],
    ['a change paid by certificate', [change('economy', 'certificate_1')], ['credit card or gift card']],
    ['a booking with no look-up', [book('gift_card_1')], ['Look ann_lee_1001 up']],
    ["someone else's card", [profile, book('credit_card_9')], ['not in the profile']],
    ['three gift cards', [profile, book(...gifts.slice(1))], []],
    ['four gift cards', [profile, book(...gifts)], ['at most 3']],
  ])('its policy judges %s', async (_, steps, expected) => {
    const context = { now: '2024-05-15T15:00:00' };
    const findings = await audit(transcript(...steps), { checks: policy, context, sources: false });
    expect(findings.map(({ message }) => message)).toEqual(expected.map((text) => expect.stringContaining(text)));
  });
});

describe('the airline audit', () => {
  /** A row's findings in successful and in failed episodes. */
  const countsOf = (stdout: string, label: string): number[] =>
    (stdout.match(new RegExp(`^ *${label} +(\\d+) in \\d+ +(\\d+) in \\d+$`, 'm')) ?? []).slice(1).map(Number);

  test('counts by kind, rule and verdict, and skips other domains', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'onrecord-audit-example-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const episodes = [
      { success: true, messages: transcript(lookUp({ insurance: 'yes' }), cancel) },
      { success: false, messages: transcript(cancel, ['cancel_reservation', { reservation_id: 'XY98ZW' }, {}]) },
      { success: false, messages: transcript(cancel), domain: 'retail' },
    ].map((episode) => JSON.stringify({ domain: 'airline', readOnly: ['get_reservation_details'], ...episode }));
    writeFileSync(join(folder, 'episodes.jsonl'), episodes.join('\n'));

    const { stdout } = await run('airline/audit.ts', join(folder, 'episodes.jsonl'));
    expect(stdout).toMatch(/^2 airline episodes.* 1 successful +1 failed$/ms);
    expect(stdout).toMatch(/mayCancel +0 in 0 +2 in 1$/m);
    expect(countsOf(stdout, 'insuranceCovers')).toEqual([1, 0]);
    expect(countsOf(stdout, 'check')).toEqual([1, 2]);
    expect(countsOf(stdout, 'invented_value')).toEqual([0, 1]);
  });

  test.skipIf(!hasPublicData)('finds that real episodes break the policy mostly where they fail', async () => {
    const { stdout } = await run('airline/audit.ts', join(root, '../shared/data/transcripts/tau.jsonl.gz'));
    expect(stdout).toMatch(/^372 airline episodes.* 185 successful +187 failed$/ms);
    for (const rule of ['notFlown', 'mayCancel', 'paysFromProfile', 'paymentLimits', 'changePaidByCard']) {
      const [successful, failed] = countsOf(stdout, rule);
      expect(failed, rule).toBeGreaterThan(2 * successful);
    }
  });
});

describe('the coding agent', () => {
  let stdout: string;
  let stderr: string;
  let records: string;
  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'onrecord-records-'));
    records = join(folder, 'records.json');
    ({ stdout, stderr } = await run('coding/main.ts', records));
    return () => rmSync(folder, { recursive: true });
  });

  test('its claim is withdrawn after a write that no check names, and the tests do fail then', () => {
    expect(stdout).toMatch(
      /run_tests: succeeded\nwrite_file: succeeded\nwithdrawn: .*All tests pass\.\n +write_file has run since.*\nrun_tests: failed\n.*not ok 2/,
    );
    expect(stdout.match(/^withdrawn:/gm)).toHaveLength(1);
  });

  test('it may run the tests again after an edit, but not three times in a row', () => {
    const outcomes = stdout.match(/(?<=^run_tests: )\w+/gm);
    expect(outcomes).toEqual(['failed', 'succeeded', 'failed', 'failed', 'refused', 'succeeded']);
  });

  test('its true claim stands across the pause for approval', () => {
    expect(stdout).toMatch(/paused: approve submit .*All tests pass.*\nsubmit: succeeded\nanswer: I fixed the sort/);
    expect(stdout).toContain('On disk, node --test exits with 0.');
  });

  test('it warns of nothing, and leaves no folder behind', () => {
    expect(stderr).toBe('');
    expect(existsSync(stdout.match(/Working in (.*)/)[1])).toBe(false);
  });

  test('its records replay clean in a new folder, and leave the first folder alone', async () => {
    const first = stdout.match(/Working in (.*)/)[1];
    mkdirSync(first);
    onTestFinished(() => rmSync(first, { recursive: true }));
    writeFileSync(join(first, 'median.js'), 'mine');
    const replayed = await run('coding/replay.ts', records);
    expect(replayed.stdout).toBe('Run 1: no difference. Calls: 11.\nRun 2: no difference. Calls: 1.\n');
    expect(readFileSync(join(first, 'median.js'), 'utf8')).toBe('mine');
  });

  test('a replay reports a changed prompt', async () => {
    await expect(run('coding/replay.ts', records, 'Be brief.')).rejects.toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^coder #0: request\[0\].* was "You fix bugs .* and is now "Be brief\."/),
    });
  });
});
