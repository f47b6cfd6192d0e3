import type { RunQuery } from '../store/query.js';
import { FilterError } from '../store/query-values.js';

/** A query's fields as text, as they come from a command line or an address. */
export type Filters = { readonly [Key in keyof RunQuery]?: string | boolean | undefined };

const UNIT_MS: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function timeFrom(name: string, text: string): number {
  const [, amount, unit = ''] = /^(\d+)([smhdw])$/.exec(text) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MS[unit] as number);
  // Times are shown in the local zone, and a date alone would be read as UTC.
  const [, day, rest] = /^(\d{4}-\d\d-\d\d)([T ].+)?$/.exec(text) ?? [];
  const time = Date.parse(`${day}T${rest?.slice(1) ?? '00:00'}`);
  if (Number.isFinite(time) && new Date(`${day}`).toJSON()?.startsWith(`${day}`)) return time;
  throw new FilterError(name, 'an age such as 30m, 12h or 7d, or a time such as 2026-01-31T09:00');
}

/** The query that filters spell. The store checks the values that need no converting. */
export function queryFrom(filters: Filters): RunQuery {
  const given = Object.entries(filters).filter(([, value]) => value !== undefined && value !== '');
  return Object.fromEntries(
    given.map(([name, value]) => {
      if (name === 'since' || name === 'until') return [name, timeFrom(name, String(value))];
      return [name, name === 'limit' ? Number(value) : name === 'deep' ? Boolean(value) : value];
    }),
  );
}
