import type { RunQuery } from '../store/query.js';
import { FilterError, oneOf } from '../store/query-values.js';
import type { RunFilters } from '../store/run-conditions.js';
import { METADATA_PARAM } from './wording.js';

/** A query's fields as text, as they come from a command line or an address. */
export type Filters = { readonly [Key in keyof RunQuery]?: string | boolean | undefined };

/** The parameters of an address. */
export type Params = Readonly<Record<string, string>>;

const OF_CALLS = ['agent', 'since', 'until'];
const FILTERS = { calls: OF_CALLS, runs: [...OF_CALLS, 'status', 'tool', 'outcome', 'objection', 'search', 'deep'] };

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

/** Converts text filters to a query. Values that need no converting are validated by the store. */
export function queryFrom(filters: Filters): RunQuery {
  const given = Object.entries(filters).filter(([, value]) => value !== undefined && value !== '');
  return Object.fromEntries(
    given.map(([name, value]) => {
      if (name === 'since' || name === 'until') return [name, timeFrom(name, String(value))];
      return [name, name === 'limit' ? Number(value) : name === 'deep' ? Boolean(value) : value];
    }),
  );
}

/**
 * Reads the filters of a list from a URL's parameters. An unknown filter throws, since ignoring it would widen the
 * list.
 */
export function filtersFrom({ owner, approval, ...params }: Params, of: keyof typeof FILTERS = 'runs'): RunFilters {
  const entries = Object.entries(params);
  const metadata = entries.flatMap(([name, value]) =>
    name.startsWith(METADATA_PARAM) ? [[name.slice(METADATA_PARAM.length), value]] : [],
  );
  const others = entries.filter(([name]) => !name.startsWith(METADATA_PARAM));
  const unknown =
    others.find(([name]) => !FILTERS[of].includes(name))?.[0] ?? (of === 'calls' && approval && 'approval');
  if (unknown) throw new TypeError(`This list has no filter \`${unknown}\`. Remove it from the URL.`);
  return {
    ...queryFrom(Object.fromEntries(others)),
    metadata: Object.fromEntries(metadata),
    conversation: owner ? { ownerId: owner } : undefined,
    ...(approval && { [oneOf('approval', approval, ['waiting', 'decided'])]: true }),
  };
}

/** A parameter that is a whole number. */
export function countIn(name: string, text: string | undefined, otherwise: number): number {
  if (text && !/^\d{1,15}$/.test(text)) throw new FilterError(name, 'a whole number');
  return text ? Number(text) : otherwise;
}
