import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Outline, OutlineRow, RowMark } from '../../outline.js';
import type { Place } from '../../pauses.js';
import { useNow } from '../connection.js';
import { useKeys } from '../keys.js';
import { Search, Toggle } from '../parts/controls.js';
import { replaceRoute } from '../route.js';
import { useApi } from '../use-api.js';
import { keyOf, type Line, Waterfall } from './waterfall.js';

interface StepsProps {
  readonly rows: Outline['rows'];
  readonly selected: OutlineRow | undefined;
  /** Whether to dim what the selected call could not see. */
  readonly dimming: boolean;
}

const PAGE_ROWS = 15;
const ORDINARY: readonly RowMark[] = [
  'unwrapped',
  'approved',
  'resumed',
  'handoff',
  'by the provider',
  'shortened',
  'summary',
];

const isProblem = ({ state, marks }: OutlineRow): boolean =>
  !['succeeded', 'running'].includes(state) || marks.some((mark) => !ORDINARY.includes(mark));

function unfolded(rows: Outline['rows'], folded: ReadonlySet<string>): Line[] {
  const lines: Line[] = [];
  let hiddenBelow = Number.POSITIVE_INFINITY;
  for (const [index, row] of rows.entries()) {
    if (row.depth > hiddenBelow) continue;
    const hasRowsBelow = (rows[index + 1]?.depth ?? 0) > row.depth;
    const line = { row, folded: hasRowsBelow ? folded.has(keyOf(row)) : undefined };
    hiddenBelow = line.folded ? row.depth : Number.POSITIVE_INFINITY;
    lines.push(line);
  }
  return lines;
}

function matching(rows: Outline['rows'], matches: readonly Place[] | undefined, problemsOnly: boolean): Line[] {
  const keys = matches && new Set(matches.map(keyOf));
  return rows
    .filter((row) => (!problemsOnly || isProblem(row)) && (!keys || keys.has(keyOf(row))))
    .map((row) => ({ row, folded: undefined }));
}

/** The waterfall, with its filters, its folding and its keys. */
export function Steps({ rows, selected, dimming }: StepsProps): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [search, setSearch] = useState('');
  const [problemsOnly, setProblemsOnly] = useState(false);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const { data: matches } = useApi('matches', search ? { run: rows[0].runId, search } : undefined);
  const lines = useMemo(
    () => (matches || problemsOnly ? matching(rows, matches, problemsOnly) : unfolded(rows, folded)),
    [rows, matches, problemsOnly, folded],
  );
  const now = useNow(rows.some(({ state }) => state === 'running'));
  const end = rows.reduce((latest, row) => Math.max(latest, row.startedAt + (row.durationMs ?? 0)), now);
  const focus = (): void => element.current?.focus();
  useEffect(() => element.current?.focus({ preventScroll: true }), []);

  const index = lines.findIndex(({ row }) => row === selected);
  const line = lines[index];
  const select = (row: OutlineRow | undefined): void => row && replaceRoute(keyOf(row));
  // Start from the URL, which is ahead of the rendered page while a key is held down.
  const move = (by: number) => (): void => {
    const ahead = lines.findIndex(({ row }) => keyOf(row) === location.hash);
    select(lines[Math.min(Math.max((ahead < 0 ? index : ahead) + by, 0), lines.length - 1)]?.row);
  };
  const above = (): OutlineRow | undefined =>
    lines.slice(0, index).findLast(({ row }) => line && row.depth < line.row.depth)?.row;
  function fold(row: OutlineRow): void {
    const next = new Set(folded);
    if (!next.delete(keyOf(row))) next.add(keyOf(row));
    setFolded(next);
  }
  useKeys({ j: move(1), k: move(-1) });
  useKeys(
    {
      ArrowDown: move(1),
      ArrowUp: move(-1),
      PageDown: move(PAGE_ROWS),
      PageUp: move(-PAGE_ROWS),
      Home: move(-lines.length),
      End: move(lines.length),
      ArrowLeft: () => (line?.folded === false ? fold(line.row) : select(above())),
      ArrowRight: () => line?.folded && fold(line.row),
      Enter: () => document.querySelector<HTMLElement>('.panel')?.focus(),
    },
    '.waterfall, body',
  );

  function isDimmed(row: OutlineRow): boolean {
    if (!dimming || selected?.kind !== 'call' || row === selected) return false;
    if (row.kind === 'run') return row.startedAt > selected.startedAt;
    return row.endSequence === null || row.endSequence > (selected.sequence as number);
  }

  return (
    <div class="steps">
      <div class="toolbar">
        <Search label="Filter steps" value={search} onChange={setSearch} onLeave={focus} />
        <Toggle label="Problems only" on={problemsOnly} onChange={setProblemsOnly} />
      </div>
      <Waterfall
        {...{ lines, selected, element, isDimmed }}
        filter={`${problemsOnly} ${matches && search}`}
        scale={{ start: rows[0].startedAt, end }}
        onSelect={select}
        onFold={fold}
      />
      <footer class="hints faint">
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> move
        </span>
        <span>
          <kbd>←</kbd> <kbd>→</kbd> fold
        </span>
        <span>
          <kbd>Enter</kbd> details
        </span>
        <span>
          <kbd>Esc</kbd> back
        </span>
      </footer>
    </div>
  );
}
