import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ValueView } from '../value-view.js';
import { countText, harmless, typeNote } from '../wording.js';
import { Icon } from './icon.js';
import { LongText, Tag } from './parts.js';

/** What happened at one place in the arguments. */
export interface Mark {
  readonly path: string;
  readonly tone: 'unwrapped' | 'refused' | 'corrected';
  readonly label: string;
}

interface NodeProps {
  readonly value: ValueView;
  readonly marks: readonly Mark[];
  readonly depth: number;
}

const OPEN_DEPTH = 3;
const OPEN_CHILDREN = 12;

function Children({ value, marks, depth }: NodeProps): VNode {
  return (
    <div class="children">
      {value.children?.map((child, index) => (
        <Node key={`${index} ${child.key}`} value={child} marks={marks} depth={depth + 1} />
      ))}
      {Boolean(value.omitted) && (
        <div class="node faint">… {countText(value.omitted ?? 0)} more, in the run's JSON</div>
      )}
    </div>
  );
}

function Node({ value, marks, depth }: NodeProps): VNode {
  const { key, path, type, text, children } = value;
  const [toggled, setToggled] = useState<boolean>();
  const isSmall = depth < OPEN_DEPTH && Number(text) <= OPEN_CHILDREN;
  const open = toggled ?? (depth === 0 || isSmall || marks.some((mark) => mark.path.startsWith(path)));
  const quote = type === 'string' ? '"' : '';
  const content = (
    <>
      {depth > 0 && <span class="key">{harmless(key)}: </span>}
      {!children && (
        <span class={type === 'string' ? 'string' : 'literal'}>
          {quote}
          <LongText text={text} />
          {quote}{' '}
        </span>
      )}
      <span class="type">{typeNote(value)}</span>{' '}
      {marks.map(
        (mark) =>
          mark.path === path && (
            <Tag key={mark.label} tone={mark.tone}>
              {mark.label}
            </Tag>
          ),
      )}
    </>
  );
  if (!children || text === '0') return <div class="node">{content}</div>;
  return (
    <>
      <button type="button" class="node" aria-expanded={open} onClick={() => setToggled(!open)}>
        <Icon name="chevron" />
        {content}
      </button>
      {open && <Children value={value} marks={marks} depth={depth} />}
    </>
  );
}

/** A typed value that can be folded, with marks beside the places that they name. */
export function ValueTree({
  value,
  marks = [],
}: {
  readonly value: ValueView;
  readonly marks?: readonly Mark[];
}): VNode {
  const Top = value.type === 'object' && value.text !== '0' ? Children : Node;
  return (
    <div class="box code tree">
      <Top value={value} marks={marks} depth={0} />
    </div>
  );
}
