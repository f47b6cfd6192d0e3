import type { RunStatus, ToolOutcome } from '../diagnostics/record/types.js';
import type { RunQuery } from './query.js';
import type { Sql } from './sql.js';

// These lists are kept out of query.ts, because the viewer's page imports them too.

/** Every `RunStatus`. */
export const STATUSES: readonly RunStatus[] = ['running', 'succeeded', 'failed', 'paused', 'interrupted'];

/** Every `ToolOutcome`. */
export const OUTCOMES: readonly ToolOutcome[] = ['succeeded', 'refused', 'failed', 'unknown'];

/** Every value of the filter `objection`. */
export const OBJECTIONS = ['refuse', 'ask', 'note', 'any'] as const;

/** What a list of runs can be sorted by. */
export const SORT_KEYS = ['started', 'status', 'agent', 'calls', 'tokens', 'cost', 'duration'] as const;

/** One of `SORT_KEYS`. */
export type SortKey = (typeof SORT_KEYS)[number];

/** A filter was given an invalid value. A command uses `filter` and `expected` to reword the error for its own flag. */
export class FilterError extends TypeError {
  readonly filter: string;
  readonly expected: string;

  constructor(filter: string, expected: string) {
    super(`\`${filter}\` must be ${expected}.`);
    this.filter = filter;
    this.expected = expected;
  }
}

/** A filter's value, if it is among those allowed. */
export function oneOf<Value extends string>(name: string, value: string, allowed: readonly Value[]): Value {
  if (!allowed.includes(value as Value)) throw new FilterError(name, `one of: ${allowed.join(', ')}`);
  return value as Value;
}

/** A filter's value, if it is text. */
export function textOf(name: string, value: string): string {
  if (typeof value !== 'string') throw new FilterError(name, 'a string');
  return value;
}

/** A time that a caller gave, as milliseconds since the Unix epoch. */
function timeOf(name: string, time: Date | number): number {
  const ms = time instanceof Date ? time.getTime() : time;
  if (!Number.isFinite(ms)) throw new FilterError(name, 'a valid Date, or milliseconds since 1970');
  return ms;
}

/** The conditions that `since` and `until` set, for a table with `started_at`. */
export function timeConditions({ since, until }: Pick<RunQuery, 'since' | 'until'>): Sql[] {
  const conditions: Sql[] = [];
  if (since !== undefined) conditions.push(['started_at >= ?', timeOf('since', since)]);
  if (until !== undefined) conditions.push(['started_at < ?', timeOf('until', until)]);
  return conditions;
}
