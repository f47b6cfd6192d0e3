// Figures as Markdown.

const NAMES = {
  ai: 'AI SDK',
  'openai-agents': 'OpenAI Agents',
  langchain: 'LangChain',
  floor: 'bare loop',
  json: '`JSON.parse`',
  ajv: 'Ajv',
  zod: 'Zod',
  'zod-compiled': 'Zod with `z.compile`',
  typia: 'typia `LlmJson`',
  'onrecord-checks': 'onrecord with both default checks',
  'onrecord-conversation': 'onrecord in a conversation',
  'onrecord-tools': 'onrecord, with a new Zod tool too',
  'onrecord-zod': 'onrecord with Zod',
};

/** The agent frameworks that we are measured against. */
export const FRAMEWORKS = ['ai', 'openai-agents', 'langchain'];

/** What a subject is called in a report. */
export const nameOf = (subject) => NAMES[subject] ?? subject;

/** A number to three significant digits, or all its whole digits. */
export function figure(value) {
  return value.toLocaleString('en-US', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** A table whose first column is text and whose others are figures. */
export function table(header, rows) {
  const rule = header.map((_, column) => (column === 0 ? '---' : '---:'));
  const line = (cells) => `| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)).join(' | ')} |`;
  return [line(header), `|${rule.join('|')}|`, ...rows.map(line)].join('\n');
}

/** Our figure as a share of the lowest among `peers`. Undefined unless we and one of them were measured. */
export function shareOfBest(results, peers, read) {
  const theirs = peers.filter((peer) => peer in results).map((peer) => read(results[peer]));
  return results.onrecord && theirs.length > 0 ? read(results.onrecord) / Math.min(...theirs) : undefined;
}

/** Targets, each `{ name, value, atMost }`, as met or missed. One without a value was not measured. */
export function targetsTable(targets) {
  return table(
    ['Target', 'At most', 'Measured', 'Result'],
    targets.map(({ name, value, atMost }) =>
      value === undefined
        ? [name, atMost, '', 'not measured']
        : [name, atMost, value, value <= atMost ? 'met' : '**missed**'],
    ),
  );
}
