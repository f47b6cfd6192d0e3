// The public episodes, and the faults that are planted in them. docs/checks.md gives the method.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

export const SETS = ['tau', 'workbench', 'bfcl'];

const firstByte = (text) => createHash('sha256').update(text).digest()[0];

/** Every episode of a task is in the same half. The checks' rules are written from the `tuning` half alone. */
export const halfOf = ({ task }) => (firstByte(task) % 2 === 0 ? 'tuning' : 'held-out');

export function episodesOf(folder, set) {
  const lines = gunzipSync(readFileSync(join(folder, `${set}.jsonl.gz`)))
    .toString()
    .split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** The calls whose result is no error and does not say "not found", each with the places of its two messages. */
export function goodCallsOf({ messages, readOnly }) {
  return messages.flatMap(({ tool_calls: calls = [] }, at) =>
    calls.flatMap((call) => {
      const resultAt = messages.findIndex((message, index) => index > at && message.tool_call_id === call.id);
      const result = messages[resultAt];
      if (!result || result.is_error || /not found/i.test(result.content)) return [];
      return { call, at, resultAt, isWrite: !readOnly.includes(call.function.name), alone: calls.length === 1 };
    }),
  );
}

/** The ids and email addresses in some arguments. This rule is the measurement's own, and not the check's. */
function idsIn(value, key = '') {
  if (Array.isArray(value)) return value.flatMap((item) => idsIn(item, key));
  if (value && typeof value === 'object') return Object.entries(value).flatMap(([name, item]) => idsIn(item, name));
  const text = String(value);
  const isId = /(^|_)ids?$|[a-z]Ids?$|(flight|card|account)_number$/.test(key) && /^\S+$/.test(text);
  return isId || /^[^\s@]+@[^\s@]+\.\w+$/.test(text) ? [text] : [];
}

function neighbourOf(id, episodeText, seed) {
  const end = id.includes('@') ? id.indexOf('@') : id.length;
  for (let step = 0; step < end * 9; step++) {
    const place = (seed + step) % end;
    const alphabet = ['0123456789', 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'].find((letters) =>
      letters.includes(id[place]),
    );
    const letter = alphabet?.[(alphabet.indexOf(id[place]) + 1 + Math.floor(step / end)) % alphabet.length];
    const changed = letter && id.slice(0, place) + letter + id.slice(place + 1);
    const losesItsForm = changed && /^[1-9]\d+$/.test(id) && changed[0] === '0';
    if (changed && !losesItsForm && !episodeText.includes(changed.toLowerCase())) return changed;
  }
  return undefined;
}

/** The episode with one character changed in an id of its last good write. */
export function withAlteredId(episode) {
  const write = goodCallsOf(episode).findLast(({ isWrite }) => isWrite);
  const ids = write ? idsIn(JSON.parse(write.call.function.arguments)) : [];
  const seed = firstByte(episode.id);
  const id = ids[seed % ids.length];
  const changed = id && neighbourOf(id, JSON.stringify(episode.messages).toLowerCase(), seed);
  if (!changed) return undefined;
  const swap = (_, value) =>
    String(value) !== id || typeof value === 'object' ? value : typeof value === 'number' ? Number(changed) : changed;
  const sent = JSON.stringify(JSON.parse(write.call.function.arguments, swap));
  const call = { ...write.call, function: { ...write.call.function, arguments: sent } };
  const asking = episode.messages[write.at];
  const tool_calls = asking.tool_calls.map((other) => (other === write.call ? call : other));
  return { messages: episode.messages.with(write.at, { ...asking, tool_calls }), toolCallId: call.id, changed };
}

/** The last good write, where the model reports on it at once and has to. */
function reportedWrite(episode) {
  const writes = goodCallsOf(episode).filter(({ isWrite }) => isWrite);
  const write = writes.at(-1);
  const report = write && episode.messages[write.resultAt + 1];
  if (report?.role !== 'assistant' || report.tool_calls?.length || !report.content?.trim()) return undefined;
  if (!write.alone || /^(cd$|transfer_to)/.test(write.call.function.name)) return undefined;
  return { ...write, messages: episode.messages.slice(0, write.resultAt + 2), isOnly: writes.length === 1 };
}

/** The episode up to the report on its last good write, whose result is now an error. */
export function withFailedWrite(episode) {
  const { messages, resultAt } = reportedWrite(episode) ?? {};
  return messages?.with(resultAt, { ...messages[resultAt], content: 'Error: the request failed.', is_error: true });
}

/** The episode up to the report on its only good write, without that call and its result. */
export function withMissingWrite(episode) {
  const { messages, at, resultAt, isOnly } = reportedWrite(episode) ?? {};
  return isOnly ? messages.filter((_, index) => index !== at && index !== resultAt) : undefined;
}
