import { styleText } from 'node:util';
import { openStore, type RunStore, storePath } from '../store/store.js';
import { shorten } from '../values/shorten.js';
import { Reader } from '../viewer/reader.js';
import { harmless } from '../viewer/wording.js';
import { UsageError } from './command.js';

/** The option that each command that reads a store takes, and its line of help. */
export const STORE_OPTION = { store: { type: 'string', short: 's' } } as const;
export const STORE_HELP = "  -s, --store <path>    The store's file. Default: $ONRECORD_STORE, or .onrecord/runs.db";

type Style = Parameters<typeof styleText>[0];

/** A table's cell: text from anywhere, and how to paint it. */
export type Cell = string | readonly [text: string, style: Style];

const STATE_STYLES: Readonly<Record<string, Style>> = {
  succeeded: 'green',
  failed: 'red',
  refused: 'yellow',
  unknown: 'magenta',
  interrupted: 'magenta',
};

/** A reader of the store that `--store` names, or of the default one. */
export function readerFor(path: string | undefined): Reader {
  if (path === '') throw new UsageError('--store needs the path of a file.');
  return new Reader(storePath(path));
}

/** Colours text, if the output is a terminal that wants it. */
export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** A run's status or a call's outcome, in its colour. */
export function stateCell(state: string): Exclude<Cell, string> {
  return [state, Object.hasOwn(STATE_STYLES, state) ? (STATE_STYLES[state] as Style) : 'cyan'];
}

/** Text from a record, on one line and with control characters escaped. */
export function oneLine(text: string): string {
  return harmless(text.replace(/\r?\n|\t/g, ' '));
}

/** Text from a record as a block. The bar before each line keeps it from posing as the command's own output. */
export function quoted(text: string): string[] {
  return harmless(text)
    .split(/\r?\n/)
    .map((line) => `  ${paint('dim', '│')} ${line}`);
}

/** Each row is padded to a column's widest cell, so one long name would otherwise be paid for in every row. */
const MAX_COLUMN_WIDTH = 100;

/**
 * Formats a table. The columns in `numeric` are right-aligned. Long cells are shortened, but the last column only to
 * fit a terminal.
 */
export function table(
  head: readonly string[],
  rows: readonly (readonly Cell[])[],
  numeric: readonly number[],
): string[] {
  const cells = [head.map((title): Cell => [title, 'dim']), ...rows];
  const textOf = (cell: Cell, column: number): string => {
    const text = oneLine(typeof cell === 'string' ? cell : cell[0]);
    return column < head.length - 1 ? shorten(text, MAX_COLUMN_WIDTH) : text;
  };
  const texts = cells.map((row) => row.map(textOf));
  const widths = head.map((_, column) => texts.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const before = widths.slice(0, -1).reduce((sum, width) => sum + width + 2, 0);
  const room = Math.max(20, (process.stdout.columns || Number.POSITIVE_INFINITY) - before);
  return texts.map((row, index) => {
    const painted = row.map((text, column) => {
      const width = widths[column] as number;
      const cut = text.length > room ? `${text.slice(0, room - 1)}…` : text;
      const fitted = numeric.includes(column)
        ? text.padStart(width)
        : column < head.length - 1
          ? text.padEnd(width)
          : cut;
      const cell = cells[index]?.[column];
      return typeof cell === 'object' ? paint(cell[1], fitted) : fitted;
    });
    return painted.join('  ').trimEnd();
  });
}

/** Prints lines that are already escaped. Returns 0, for use as the exit code. */
export function print(lines: readonly string[]): number {
  console.log(lines.join('\n'));
  return 0;
}

/** Prints a value as JSON that has no raw control characters. */
export function printJson(value: unknown): number {
  return print([harmless(JSON.stringify(value, null, 2))]);
}

/** Runs `work` on the store and returns its exit code. An error's message can quote a record, so it is escaped too. */
export function reading(path: string | undefined, work: (reader: Reader) => number): number {
  const reader = readerFor(path);
  try {
    return work(reader);
  } catch (error) {
    if (error instanceof Error) error.message = oneLine(error.message);
    throw error;
  } finally {
    reader.close();
  }
}

/** Like `reading`, for a command that changes the store. It never creates one. */
export function changing(path: string | undefined, work: (store: RunStore, reader: Reader) => number): number {
  return reading(path, (reader) => {
    reader.db.connect();
    const store = openStore(reader.path);
    try {
      return work(store, reader);
    } finally {
      store.close();
    }
  });
}
