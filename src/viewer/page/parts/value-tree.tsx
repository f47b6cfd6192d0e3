import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { groupBy } from '../../../values/group-by.js';
import type { Mark } from '../../argument-marks.js';
import type { ValueView } from '../../value-view.js';
import { countText, typeNote } from '../../wording.js';
import { Icon } from './icon.js';
import { LongText } from './long-text.js';
import { Tag } from './parts.js';

interface TreeProps {
  readonly value: ValueView;
  readonly marks?: readonly Mark[];
  /** The path of the value to show and highlight. */
  readonly selected?: string | undefined;
  /** Makes each single value a button. */
  onSelect?(path: string): void;
}

interface NodeProps extends Omit<TreeProps, 'marks'> {
  readonly marks: ReadonlyMap<string, readonly Mark[]>;
  readonly depth: number;
}

const OPEN_DEPTH = 3;
const OPEN_CHILDREN = 12;
const SHORT_TEXT = 600;

/** A source spells a key with a hyphen as `["a-b"]`, and a coercion as `.a-b`. */
const plainPath = (path: string): string => path.replace(/\["((?:[^"\\]|\\.)*)"\]/g, '.$1').replace(/^\./, '');

const isSelected = ({ path }: ValueView, selected: string | undefined): boolean =>
  Boolean(selected) && plainPath(path) === plainPath(selected as string);

function holdsAny({ children = [] }: ValueView, isWanted: (value: ValueView) => boolean): boolean {
  return children.some((child) => isWanted(child) || holdsAny(child, isWanted));
}

function Children({ value, depth, ...rest }: NodeProps): VNode {
  return (
    <div class="children">
      {value.children?.map((child, index) => (
        <Node key={index} value={child} depth={depth + 1} {...rest} />
      ))}
      {Boolean(value.omitted) && (
        <div class="node faint">… {countText(value.omitted ?? 0)} more, in the run's JSON</div>
      )}
    </div>
  );
}

function Leaf({ value, selected, onSelect, depth, notes }: NodeProps & { readonly notes: VNode }): VNode {
  const { key, path, type, text, children } = value;
  const quote = type === 'string' ? '"' : '';
  const name = depth > 0 && <span class="key">{key}: </span>;
  const content = !children && (
    <span class={type === 'string' ? 'string' : 'literal'}>
      {quote}
      <LongText text={text} first={depth > 0 ? SHORT_TEXT : undefined} />
      {quote}
    </span>
  );
  const on = isSelected(value, selected);
  const canSelect = onSelect && !children && !['boolean', 'null', 'undefined'].includes(type);
  // A long text has a button of its own, which can't be inside another.
  const isShort = text.length <= SHORT_TEXT;
  return (
    <div class={on ? 'node selected' : 'node'}>
      {canSelect ? (
        <button
          type="button"
          class="pick"
          aria-pressed={on}
          title="Where did it come from?"
          onClick={() => onSelect(path)}
        >
          {name}
          {isShort && content}
        </button>
      ) : (
        name
      )}
      {!(canSelect && isShort) && content} {notes}
    </div>
  );
}

function Node(props: NodeProps): VNode {
  const { value, marks, selected, depth } = props;
  const [toggled, setToggled] = useState<boolean>();
  const notes = (
    <>
      <span class="type">{typeNote(value)}</span>{' '}
      {marks.get(value.path)?.map(({ label, tone }) => (
        <Tag key={label} tone={tone}>
          {label}
        </Tag>
      ))}
    </>
  );
  if (!value.children || value.text === '0') return <Leaf {...props} notes={notes} />;
  const isSmall = depth < OPEN_DEPTH && Number(value.text) <= OPEN_CHILDREN;
  const open =
    toggled ??
    (depth === 0 || isSmall || holdsAny(value, (each) => marks.has(each.path) || isSelected(each, selected)));
  return (
    <>
      <button type="button" class="node" aria-expanded={open} onClick={() => setToggled(!open)}>
        <Icon name="chevron" />
        {depth > 0 && <span class="key">{value.key}: </span>}
        {notes}
      </button>
      {open && <Children {...props} />}
    </>
  );
}

/** A typed value that can be folded, with marks beside the places that they name. */
export function ValueTree({ value, marks, selected, onSelect }: TreeProps): VNode {
  const element = useRef<HTMLDivElement>(null);
  const byPath = useMemo(() => groupBy(marks ?? [], ({ path }) => path), [marks]);
  useLayoutEffect(() => {
    if (selected) element.current?.querySelector('.selected')?.scrollIntoView({ block: 'nearest' });
  }, [selected]);
  const Top = value.type === 'object' && value.text !== '0' ? Children : Node;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <div ref={element} class="box code tree" tabIndex={0}>
      <Top {...{ value, marks: byPath, selected, onSelect, depth: 0 }} />
    </div>
  );
}
