import { hidingNothing } from '../../values/saved-value.js';
import { runToJson } from '../json/save-record.js';
import { PRINT_AS_DATA } from './entries.js';
import { copyLinkedInput } from './run-input.js';
import type { RunLog } from './run-log.js';
import { addTokens, NO_TOKENS, type TokenUsage } from './tokens.js';
import type { RunDiagnostics, Span } from './types.js';

type LazyKey = 'chatCompletions' | 'toolCalls' | 'subRuns' | 'parent' | 'history';

/** One run at one tick, and the lazy fields that have been read so far. */
interface Moment {
  readonly log: RunLog;
  readonly tick: number;
  readonly time: number;
  readonly built: Partial<Record<LazyKey, unknown>>;
}

const MOMENT = Symbol.for('onrecord.moment');

function upTo<T extends { readonly tick: number }>(entries: readonly T[], tick: number): T[] {
  return entries.slice(0, entries.findLastIndex((entry) => entry.tick <= tick) + 1);
}

function bySequence<T extends Span>(entries: readonly { readonly value: T }[]): readonly T[] {
  return Object.freeze(entries.map(({ value }) => value).sort((a, b) => a.sequence - b.sequence));
}

function settledAt(log: RunLog, tick: number): RunLog['completions'] {
  return log.completions.filter(({ settledTick }) => settledTick <= tick);
}

function tokensOf(completions: RunLog['completions']): TokenUsage {
  return completions.reduce((sum, { value }) => addTokens(sum, value.tokens), NO_TOKENS);
}

function totalTokensAt(log: RunLog, tick: number): TokenUsage {
  const own = tokensOf(upTo(log.completions, tick));
  return upTo(log.subRuns, tick).reduce((sum, { value }) => addTokens(sum, totalTokensAt(value, tick)), own);
}

function lazy(key: LazyKey, enumerable: boolean, build: (moment: Moment) => unknown): PropertyDescriptorMap {
  function get(this: { [MOMENT]: Moment }): unknown {
    const moment = this[MOMENT];
    moment.built[key] ??= build(moment);
    return moment.built[key];
  }
  return { [key]: { enumerable, get } };
}

const LAZY_FIELDS: PropertyDescriptorMap = {
  ...lazy('chatCompletions', true, ({ log, tick }) => bySequence(settledAt(log, tick))),
  ...lazy('toolCalls', true, ({ log, tick }) => {
    log.beforeCallsAreRead?.();
    return bySequence(upTo(log.calls, tick));
  }),
  ...lazy('subRuns', true, ({ log, tick, time }) => {
    log.beforeCallsAreRead?.();
    return Object.freeze(upTo(log.subRuns, tick).map(({ value }) => snapshot(value, time, tick)));
  }),
  ...lazy('parent', false, ({ log, tick, time }) => (log.parent ? snapshot(log.parent, time, tick) : null)),
  ...lazy('history', false, ({ log }) => log.history),
  ...PRINT_AS_DATA,
  toJSON: {
    value: hidingNothing(function (this: RunDiagnostics): unknown {
      return runToJson(this);
    }),
  },
};

// One at a time is a third faster than `Object.defineProperties`.
const LAZY_ENTRIES = Reflect.ownKeys(LAZY_FIELDS).map((key) => [key, LAZY_FIELDS[key] as PropertyDescriptor] as const);

/** Returns the run's record at a tick. For the current tick this takes constant time: arrays are built on first use. */
export function snapshot(log: RunLog, time: number, tick: number = log.tree.tick): RunDiagnostics {
  const { head } = log;
  const present = tick === log.tree.tick;
  const state = log.states.findLast((entry) => entry.tick <= tick)?.value ?? log.state;
  const latest = log.completions.findLast((entry) => entry.tick <= tick);
  const cost = log.costs.findLast((entry) => entry.tick <= tick)?.value;
  const completedAt = state.completedAt ?? time;
  // V8 is many times slower at adding keys to a spread copy.
  const fields: Omit<RunDiagnostics, LazyKey> = Object.assign({}, head, state, {
    completedAt,
    totalDurationMs: completedAt - head.startedAt,
    succeeded: state.errorMessage === null,
    pendingCompletion: latest && latest.settledTick > tick ? latest.value : null,
    aggregateTokenUsage: present ? log.aggregateTokens : tokensOf(settledAt(log, tick)),
    totalTokenUsage: present ? log.totalTokens : totalTokensAt(log, tick),
  });
  Object.assign(fields, cost);
  const moment: Moment = { log, tick, time, built: {} };
  Object.defineProperty(fields, MOMENT, { value: moment });
  copyLinkedInput(head, fields);
  for (const [key, descriptor] of LAZY_ENTRIES) Object.defineProperty(fields, key, descriptor);
  return Object.freeze(fields) as RunDiagnostics;
}

/** Returns a current snapshot of the same run, for an observer that kept an earlier one. It takes constant time. */
export function latestSnapshot(earlier: RunDiagnostics, time: number): RunDiagnostics {
  return snapshot((Reflect.get(earlier, MOMENT) as Moment).log, time);
}

/** The log behind a snapshot, and the tick that it shows. Undefined for a record that was put together some other way. */
export function momentOf(run: RunDiagnostics): Pick<Moment, 'log' | 'tick'> | undefined {
  const moment: Moment | undefined = Reflect.get(run, MOMENT);
  // An older copy of this package keeps no list of entries.
  return moment?.log.tree.entries && moment;
}

/** Whether a value is a snapshot, as opposed to its JSON form. */
export function isSnapshot(value: unknown): value is RunDiagnostics {
  return typeof value === 'object' && value !== null && MOMENT in value;
}
