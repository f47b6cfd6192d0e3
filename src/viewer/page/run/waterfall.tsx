import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { OutlineRow } from '../../outline.js';
import type { Place } from '../../pauses.js';
import { durationText } from '../../wording.js';
import { Icon } from '../parts/icon.js';
import { Elapsed, RowTags } from '../parts/parts.js';
import { runLink } from '../route.js';

/** A row that is not hidden. `folded` is undefined where nothing is below it. */
export interface Line {
  readonly row: OutlineRow;
  readonly folded: boolean | undefined;
}

/** The time that the bars span. */
export interface Scale {
  readonly start: number;
  readonly end: number;
}

interface WaterfallProps {
  readonly lines: readonly Line[];
  readonly scale: Scale;
  readonly selected: OutlineRow | undefined;
  /** Changes when other rows are wanted. */
  readonly filter: string;
  readonly element: RefObject<HTMLDivElement | null>;
  isDimmed(row: OutlineRow): boolean;
  onSelect(row: OutlineRow): void;
  onFold(row: OutlineRow): void;
}

// Only the rows in sight are in the document, which is what keeps a run of thousands of steps quick.
const ROW_HEIGHT = 30;
const SPARE_ROWS = 6;

const ROUND_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5];

/** Names a row among those of its outline. */
export const keyOf = (row: Place): string => runLink(row.runId, row.sequence);

const percent = (ms: number, { start, end }: Scale): number => (100 * ms) / (end - start || 1);

function ticksOf({ start, end }: Scale): number[] {
  const least = (end - start) / 4.4;
  const step = ROUND_STEPS.find((each) => each >= least) ?? Math.ceil(least / 36e5) * 36e5;
  return [0, 1, 2, 3, 4].map((count) => count * step).filter((tick) => tick <= 0.82 * (end - start));
}

function Bar({ row, scale }: { readonly row: OutlineRow; readonly scale: Scale }): VNode {
  const ms = row.durationMs ?? (row.state === 'running' ? scale.end - row.startedAt : 0);
  const style = {
    left: `min(${percent(row.startedAt - scale.start, scale)}%, 100% - 3px)`,
    width: `${percent(ms, scale)}%`,
  };
  const tone = row.state === 'succeeded' || row.state === 'running' ? row.kind : row.state;
  return (
    <>
      <span class="track">
        <span class={`bar bar-${row.kind} bar-${row.state} tone-${tone}`} style={style} />
      </span>
      <span class="number muted">
        <Elapsed {...row} />
      </span>
    </>
  );
}

function Label({ line: { row, folded } }: { readonly line: Line }): VNode {
  return (
    <span class="label" style={{ '--depth': Math.min(row.depth, 12) }}>
      <span class={folded === undefined ? 'fold' : `fold can-fold ${folded ? '' : 'open'}`}>
        {folded !== undefined && <Icon name="chevron" />}
      </span>
      <span class={`toned tone-${row.kind}`}>
        <Icon name={row.kind} />
      </span>
      <span class={row.kind === 'completion' ? 'line name muted' : 'line name strong'} title={row.name}>
        {row.name}
      </span>
      <RowTags row={row} />
      <span class="line note faint">{row.note}</span>
    </span>
  );
}

/** A run's completions, calls and sub-agents on one time line. */
export function Waterfall({
  lines,
  scale,
  selected,
  filter,
  element,
  isDimmed,
  onSelect,
  onFold,
}: WaterfallProps): VNode {
  const [top, setTop] = useState(0);
  const index = lines.findIndex(({ row }) => row === selected);
  // A live run adds rows anywhere. The row at the top stays there, and only a new selection or filter moves the view.
  const drawn = useRef(lines);
  useLayoutEffect(() => {
    const box = element.current;
    const from = Math.floor((box?.scrollTop ?? 0) / ROW_HEIGHT);
    const held = drawn.current[from]?.row;
    const to = held ? lines.findIndex(({ row }) => row.runId === held.runId && row.sequence === held.sequence) : -1;
    if (box && to >= 0 && to !== from) box.scrollTop += (to - from) * ROW_HEIGHT;
    if (box) setTop(box.scrollTop);
    drawn.current = lines;
  }, [lines, element]);
  // It does not depend on `index`, which also changes when rows come in above.
  useLayoutEffect(() => {
    const box = element.current;
    if (!box || index < 0) return;
    const least = (index + 2) * ROW_HEIGHT - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, least), (index - 1) * ROW_HEIGHT);
  }, [selected && keyOf(selected), filter]);

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const inSight = lines.slice(
    first,
    first + Math.ceil(Math.max(innerHeight, screen.height) / ROW_HEIGHT) + 2 * SPARE_ROWS,
  );
  return (
    <>
      <div class="row axis" aria-hidden="true">
        <span class="number">#</span>
        <span class="label">Step</span>
        <span class="track">
          {ticksOf(scale).map((tick) => (
            <span key={tick} class="tick" style={{ left: `${percent(tick, scale)}%` }}>
              {tick === 0
                ? 0
                : durationText(tick)
                    .replace(/ 0 \w+$/, '')
                    .replaceAll(' ', '')}
            </span>
          ))}
        </span>
        <span class="number">Time</span>
      </div>
      <div
        ref={element}
        class="waterfall"
        role="tree"
        aria-label="Steps"
        aria-activedescendant={index < 0 ? undefined : `row-${index}`}
        tabIndex={0}
        onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      >
        <div style={{ height: `${lines.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
          {inSight.map((line, offset) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys.
            <div
              key={keyOf(line.row)}
              id={`row-${first + offset}`}
              class={isDimmed(line.row) ? 'row dimmed' : 'row'}
              role="treeitem"
              aria-level={line.row.depth + 1}
              aria-selected={line.row === selected}
              aria-expanded={line.folded === undefined ? undefined : !line.folded}
              onClick={(event) => ((event.target as Element).closest('.can-fold') ? onFold : onSelect)(line.row)}
            >
              <span class="number faint">{line.row.sequence}</span>
              <Label line={line} />
              <Bar row={line.row} scale={scale} />
            </div>
          ))}
        </div>
        {lines.length === 0 && <p class="none faint">No steps match.</p>}
      </div>
    </>
  );
}
