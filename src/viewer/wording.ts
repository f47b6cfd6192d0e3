import type { ArgumentIssueCode } from '../arguments/argument-error.js';
import type { CoercionKind } from '../arguments/decoder.js';
import type { TokenUsage } from '../diagnostics/record/tokens.js';
import type { ApprovalRecord, RefusalKind } from '../diagnostics/record/types.js';
import type { ObjectionCounts } from '../store/objections.js';
import type { Totals } from '../store/totals.js';
import type { ValueView } from './value-view.js';

// Wording and formatting shared by the page and the terminal. This file is bundled into the page, so it imports only
// types.

/** Begins the name of each parameter of an address that filters by metadata, as in `meta.ticket=T-12`. */
export const METADATA_PARAM = 'meta.';

const REASONS: Readonly<Record<CoercionKind | ArgumentIssueCode | RefusalKind, string>> = {
  quoted_number: 'quoted number',
  quoted_boolean: 'quoted boolean',
  quoted_json: 'quoted JSON',
  python_literal: 'Python literal',
  byte_order_mark: 'byte-order mark',
  code_fence: 'code fence',
  no_arguments: 'empty arguments',
  enum_case: 'other letter case',
  lone_value: 'lone value for a list',
  source_text: 'unquoted text',
  text_as_null: 'text for null',
  ignored_key: 'ignored key',
  raw_control_character: 'unescaped line break or tab',
  trailing_comma: 'trailing comma',
  unquoted_key: 'unquoted key',
  doubled_braces: 'doubled braces',
  extra_closer: 'extra closing bracket',
  end_token: 'leaked end token',
  empty_object_prefix: 'empty object in front',
  wrapped_arguments: 'wrapped arguments',
  wrapped_list: 'wrapped list',
  indexed_object: 'numbered keys for a list',
  flattened_keys: 'flattened keys',
  missing: 'missing',
  type: 'wrong type',
  range: 'out of range',
  unknown_key: 'unknown key',
  syntax: 'bad syntax',
  precision: 'lost digits',
  limit: 'too large',
  arguments: 'bad arguments',
  check: 'failed a check',
  approval: 'not approved',
  unknown_tool: 'no such tool',
  repeat: 'unsafe repeat',
  stopped: 'run had stopped',
};

// Control characters but tab and line ends, and the invisible ones that reorder or hide text.
const UNSEEN = /[^\P{Cc}\t\n\r]|\r(?!\n)|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/gu;

/** Escapes each character that could control a terminal or disguise text. JSON stays valid, with the same value. */
export function harmless(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A coercion's kind, an issue's code or a kind of refusal, in words. */
export function reasonText(reason: string): string {
  return Object.hasOwn(REASONS, reason) ? REASONS[reason as keyof typeof REASONS] : reason;
}

/** A whole number with thousands separators. */
export function countText(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** A number of things. */
export function plural(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** A run's objection counts, such as `1 refusal, 2 notes`. Empty if there are none. */
export function objectionsText({ refusalCount, askCount, noteCount }: ObjectionCounts): string {
  const counts = Object.entries({ refusal: refusalCount, ask: askCount, note: noteCount });
  return counts.flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])).join(', ');
}

/** A decision, with who made it. */
export function decisionText({ approved, by }: ApprovalRecord): string {
  return `${approved ? 'Approved' : 'Denied'}${by === undefined ? '' : ` by ${by}`}`;
}

/** The cost of some runs, marked where it is a lower bound. */
export function costText({ cost, unpriced, runs }: Pick<Totals, 'cost' | 'unpriced' | 'runs'>): string {
  if (unpriced === 0) return cost;
  return unpriced === runs || cost === '0' ? 'unknown' : `≥ ${cost}`;
}

/** A percentage. It is `<1%` or `>99%` where rounding would wrongly give 0% or 100%. */
export function percentText(part: number, whole: number): string {
  const percent = Math.round((100 * part) / (whole || 1));
  if (percent === 0 && part > 0) return '<1%';
  return percent === 100 && part < whole ? '>99%' : `${percent}%`;
}

/** A duration, to about three digits. */
export function durationText(ms: number): string {
  if (ms < 9.95) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(ms < 9995 ? 2 : 1))} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${countText(Math.floor(hours / 24))} d ${hours % 24} h`;
}

/** A time in the local zone, as `2026-01-02 03:04:05`. */
export function timeText(time: number): string {
  const local = time - new Date(time).getTimezoneOffset() * 60_000;
  return new Date(local).toISOString().slice(0, 19).replace('T', ' ');
}

/** A total of tokens, marked where it is a lower bound. */
export function tokensText({ totalTokens, incomplete }: TokenUsage): string {
  return `${incomplete ? '≥ ' : ''}${countText(totalTokens)}`;
}

/** What to say of a value's type: nothing where its text shows it. */
export function typeNote({ type, text, children }: ValueView): string {
  if (!children) return ['string', 'number', 'boolean', 'null', 'undefined'].includes(type) ? '' : type;
  if (type === 'object' || type === 'array') return plural(Number(text), type === 'object' ? 'field' : 'item');
  return type === 'Map' || type === 'Set' ? `${type} of ${countText(Number(text))}` : type;
}

/** The first 8 characters of a UUID. The commands and the page accept any unique start of an id. */
export function shortId(runId: string): string {
  return /^[\da-f]{8}-/.test(runId) ? runId.slice(0, 8) : runId;
}
