import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RunMetadata } from '../../../diagnostics/record/types.js';
import type { OutlineRow, RowMark, RowState } from '../../outline.js';
import { durationText, METADATA_PARAM, timeText } from '../../wording.js';
import { useNow } from '../connection.js';
import { type ListName, listLink } from '../route.js';
import type { Problem } from '../use-api.js';
import { Icon } from './icon.js';
import { LongText } from './long-text.js';

interface WithChildren {
  readonly children?: ComponentChildren;
}

const MARK_TONES: Partial<Record<RowMark, string>> = {
  'answer refused': 'refused',
  'text withdrawn': 'refused',
  denied: 'refused',
  'by the provider': 'completion',
};

/** A run's status or a call's outcome, as an icon and a word. */
export function State({ state }: { readonly state: RowState }): VNode {
  return (
    <span class={`state tone-${state}`}>
      <Icon name={state} />
      {state}
    </span>
  );
}

/** A small label in the colour of `tone`. */
export function Tag({ tone, children }: WithChildren & { readonly tone: string }): VNode {
  return <span class={`tag tone-${tone}`}>{children}</span>;
}

/** A row's state, unless it succeeded, and its marks. */
export function RowTags({ row: { state, marks } }: { readonly row: OutlineRow }): VNode {
  return (
    <>
      {state !== 'succeeded' && <Tag tone={state}>{state}</Tag>}
      {marks.map((mark) => (
        <Tag key={mark} tone={MARK_TONES[mark] ?? mark}>
          {mark}
        </Tag>
      ))}
    </>
  );
}

/** How long a run or a step took, or has taken so far. A call that was set aside took no time. */
export function Elapsed({
  state,
  startedAt,
  durationMs,
}: Pick<OutlineRow, 'state' | 'startedAt' | 'durationMs'>): VNode {
  const now = useNow(state === 'running');
  if (state === 'running') return <span>{durationText(Math.max(0, now - startedAt))}</span>;
  if (durationMs === null) return <span>{state === 'waiting' || state === 'paused' ? '' : 'cut off'}</span>;
  return <span>{`${state === 'interrupted' ? '≥ ' : ''}${durationText(durationMs)}`}</span>;
}

/** A table's cell with a time and its day. */
export function When({ time }: { readonly time: number }): VNode {
  const [day, clock] = timeText(time).split(' ');
  return (
    <td class="number when">
      <div>{clock}</div>
      <div class="faint">{day}</div>
    </td>
  );
}

/** A run's owner and metadata. Each leads to all in a list that have the same. */
export function Labels(props: {
  readonly list: ListName;
  readonly owner: string | undefined;
  readonly metadata: RunMetadata | undefined;
}): VNode {
  const { list, owner, metadata = {} } = props;
  return (
    <div class="labels">
      {owner !== undefined && (
        <a class="chip whole" href={listLink('chats', { owner })}>
          owner: {owner}
        </a>
      )}
      {Object.entries(metadata).map(([key, value]) => (
        <a key={key} class="chip whole" href={listLink(list, { [METADATA_PARAM + key]: String(value) })}>
          {key}={String(value)}
        </a>
      ))}
    </div>
  );
}

/** Text from a record, in a box. */
export function TextBox({ text, code }: { readonly text: string; readonly code?: boolean }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it can scroll, which a keyboard must be able to do.
    <div class={code ? 'box text code' : 'box text'} tabIndex={0}>
      {text ? <LongText text={text} /> : <i>empty</i>}
    </div>
  );
}

/** A titled part of a panel. */
export function Section(props: WithChildren & { readonly title: string; readonly aside?: ComponentChildren }): VNode {
  return (
    <section class="section">
      <header>
        <h3>{props.title}</h3>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

/** Named figures in a row. One that is absent is left out. */
export function Facts({ facts }: { readonly facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** Copies text to the clipboard. */
export function CopyButton({ label, text }: { readonly label: string; readonly text: string }): VNode {
  const [done, setDone] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setDone(true);
    setTimeout(() => setDone(false), 1200);
  }
  return (
    <button type="button" class="quiet" onClick={copy} title={label} aria-label={label}>
      <Icon name={done ? 'done' : 'copy'} />
    </button>
  );
}

/** What stands in place of content that there is none of. */
export function Empty({ title, children }: WithChildren & { readonly title: string }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** How to get a first run into the store at `path`. */
export function NoRuns({
  path,
  isMissing,
}: {
  readonly path: string | undefined;
  readonly isMissing?: boolean;
}): VNode | null {
  if (path === undefined) return null;
  return (
    <Empty title="No runs yet">
      <p>
        {isMissing ? 'There is no store at ' : 'There are no runs in '}
        <span class="code">{path}</span>
      </p>
      <p>Add this to your program, and its runs will appear here as they happen.</p>
      <div class="box text code">{`import { storeRuns } from 'onrecord/store';\n\nstoreRuns({ path: ${JSON.stringify(path)} });`}</div>
      <p>
        To look at another store, start the viewer with <span class="code">--store</span> and its path.
      </p>
    </Empty>
  );
}

/** What stands in place of content that could not be loaded. */
export function Failure({ problem }: { readonly problem: Problem | undefined }): VNode | null {
  if (!problem) return null;
  if (problem.code === 'missing') return <NoRuns path={problem.path} isMissing />;
  return (
    <Empty title="This can't be shown">
      <p role={problem.code === 'offline' ? undefined : 'alert'}>{problem.message}</p>
    </Empty>
  );
}
