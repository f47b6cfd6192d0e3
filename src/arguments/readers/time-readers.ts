import { Temporal } from 'temporal-polyfill';
import { isContainer } from '../json/exact-json.js';
import { plainText, tagOf } from '../json/exact-values.js';
import type { TimeKind } from '../shapes/shape-node.js';
import type { Reader } from './reading.js';

const TIME = String.raw`([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?`;
const OFFSET = String.raw`z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?`;
const DATE_TIME = new RegExp(String.raw`^(\d{4})-(\d\d)-(\d\d)(?:[t ]${TIME}(${OFFSET})?(\[[\w/:+-]+\])?)?$`, 'i');
const BASIC_FORM = /^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)/i;
const TIME_OF_DAY = new RegExp(`^${TIME}$`);
const CLOCK_SPAN = /^(-)?(?:(\d+)\.)?(\d+):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9})0*)?)?$/;

/** An ISO 8601 date, with its time, offset and zone where it has them. */
interface Stamp {
  readonly date: string;
  readonly time: string | undefined;
  readonly offset: string | undefined;
  readonly zone: string | undefined;
  /** The date and time as if they were UTC, to the millisecond. */
  readonly wallClock: number;
}

function parseStamp(text: string): Stamp | undefined {
  const match = DATE_TIME.exec(text) ?? DATE_TIME.exec(text.replace(BASIC_FORM, '$1-$2-$3T$4:$5:$6'));
  if (!match) return undefined;
  const [, year, month, day, hour, minute = '00', second = '00', fraction = '0', offset, zone] = match;
  // Date.UTC would take the years 0 to 99 for 1900 to 1999.
  const moment = new Date(0);
  moment.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  if (moment.getUTCMonth() !== Number(month) - 1) return undefined;
  const milliseconds = Number(fraction.slice(0, 3).padEnd(3, '0'));
  return {
    date: `${year}-${month}-${day}`,
    time: hour && `${hour}:${minute}:${second}.${fraction}`,
    offset: offset?.toUpperCase(),
    zone,
    wallClock: moment.setUTCHours(Number(hour ?? 0), Number(minute), Number(second), milliseconds),
  };
}

function toZoned({ date, time = '00:00', offset, zone }: Stamp): Temporal.ZonedDateTime {
  const fixed = offset === undefined || offset === 'Z' ? '+00:00' : offset;
  // With a named zone and no offset, an hour that the clocks repeat or skip has no single reading.
  return Temporal.ZonedDateTime.from(`${date}T${time}${offset ?? ''}${zone ?? `[${fixed}]`}`, {
    disambiguation: 'reject',
  });
}

function toDate(stamp: Stamp): Date {
  if (stamp.zone) return new Date(toZoned(stamp).epochMilliseconds);
  const { offset = 'Z' } = stamp;
  if (offset === 'Z') return new Date(stamp.wallClock);
  const minutes = Number(offset.slice(1, 3)) * 60 + (offset.length > 3 ? Number(offset.slice(-2)) : 0);
  return new Date(stamp.wallClock - (offset[0] === '-' ? -minutes : minutes) * 60_000);
}

function toDuration(text: string): Temporal.Duration | undefined {
  const match = CLOCK_SPAN.exec(text);
  if (!match) return /^[+-]?p/i.test(text) ? Temporal.Duration.from(text) : undefined;
  const [, sign = '', days, hours, minutes, seconds = '0', fraction = '0'] = match;
  if (days !== undefined && Number(hours) > 23) return undefined;
  return Temporal.Duration.from(`${sign}P${days ?? 0}DT${hours}H${minutes}M${seconds}.${fraction}S`);
}

function fromStamp(convert: (stamp: Stamp) => unknown): (text: string) => unknown {
  return (text) => {
    const stamp = parseStamp(text);
    return stamp && convert(stamp);
  };
}

/**
 * How to read one type: its values' tag, its description for the model, and a parser. On bad text, the parser returns
 * undefined or throws.
 */
interface TimeType {
  readonly tag: string;
  readonly expected: string;
  readonly parse: (text: string) => unknown;
}

const A_MOMENT = 'a real date and time in ISO 8601, such as "2030-01-31T09:15:00Z"';

/** The date, time and duration types. */
const TIME_TYPES: Readonly<Record<TimeKind, TimeType>> = {
  dateTime: { tag: 'Date', expected: A_MOMENT, parse: fromStamp(toDate) },
  dateTimeOffset: { tag: 'Temporal.ZonedDateTime', expected: A_MOMENT, parse: fromStamp(toZoned) },
  instant: { tag: 'Temporal.Instant', expected: A_MOMENT, parse: fromStamp((stamp) => toZoned(stamp).toInstant()) },
  timeSpan: {
    tag: 'Temporal.Duration',
    expected: 'a duration, such as "PT1H30M" or "01:30:00"',
    parse: toDuration,
  },
  plainDate: {
    tag: 'Temporal.PlainDate',
    expected: 'a real date with no time, such as "2030-01-31"',
    parse: fromStamp(({ date, time }) => (time ? undefined : Temporal.PlainDate.from(date))),
  },
  plainTime: {
    tag: 'Temporal.PlainTime',
    expected: 'a time of day with no offset, such as "09:15:00"',
    parse: (text) => (TIME_OF_DAY.test(text) ? Temporal.PlainTime.from(text) : undefined),
  },
  plainDateTime: {
    tag: 'Temporal.PlainDateTime',
    expected: 'a real date and time with no offset, such as "2030-01-31T09:15:00"',
    parse: fromStamp(({ date, time = '00:00', offset, zone }) =>
      offset || zone ? undefined : Temporal.PlainDateTime.from(`${date}T${time}`),
    ),
  },
};

/** Reads a date, time or duration from its text, or from a typed value whose text fits. Never from a number. */
export function timeReader(kind: TimeKind): Reader {
  const { tag, expected, parse } = TIME_TYPES[kind];
  return (raw, reading) => {
    const isTyped = typeof raw === 'object' && raw !== null && !isContainer(raw);
    if (isTyped && tagOf(raw) === tag && (tag !== 'Date' || !Number.isNaN(Number(raw)))) return raw;
    if (!isTyped && typeof raw !== 'string') return reading.mismatch(expected, raw);
    const text = (typeof raw === 'string' ? raw : plainText(raw)).trim();
    let value: unknown;
    try {
      value = text.length > 128 ? undefined : parse(text);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    if (value === undefined) return reading.mismatch(expected, raw);
    reading.conversions++;
    return value;
  };
}
