import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ObjectionView } from '../details.js';
import type { RowState } from '../outline.js';
import { countText, harmless } from '../wording.js';
import { Icon } from './icon.js';
import type { Problem } from './use-api.js';

interface WithChildren {
  readonly children?: ComponentChildren;
}

// Laying out megabytes of text would freeze the page.
const FIRST_SHOWN = 3000;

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

/** Text from a record. A long one is shown a part at a time. */
export function LongText({ text }: { readonly text: string }): VNode {
  const [shown, setShown] = useState(FIRST_SHOWN);
  return (
    <>
      {harmless(text.slice(0, shown))}
      {text.length > shown && (
        <button type="button" class="link more" onClick={() => setShown(shown * 10)}>
          Show more ({countText(text.length - shown)} characters left)
        </button>
      )}
    </>
  );
}

/** Text from a record, in a box. */
export function TextBox({ text, code }: { readonly text: string; readonly code?: boolean }): VNode {
  return <div class={code ? 'box text code' : 'box text'}>{text ? <LongText text={text} /> : <i>empty</i>}</div>;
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

/** Something that the reader should not miss. */
export function Notice(props: { readonly tone: string; readonly title: string; readonly text?: string | null }): VNode {
  return (
    <div class={`notice tone-${props.tone}`}>
      <strong>{props.title}</strong>
      {props.text && (
        <div class="text">
          <LongText text={props.text} />
        </div>
      )}
    </div>
  );
}

const OBJECTION_TONES = { refuse: 'refused', ask: 'asked', note: 'noted' } as const;

/** What checks held against a call or a text. */
export function Objections({ objections = [] }: { readonly objections: readonly ObjectionView[] | undefined }): VNode {
  return (
    <>
      {objections.map(({ kind, title, reason }) => (
        <Notice key={kind} tone={OBJECTION_TONES[kind]} title={title} text={reason} />
      ))}
    </>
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

/** How to get a first run. */
export function NoRuns(): VNode {
  return (
    <Empty title="No runs yet">
      <p>Add this to your program. Its runs will appear here as they happen.</p>
      <div class="box text code">{"import { storeRuns } from 'onrecord/store';\n\nstoreRuns();"}</div>
    </Empty>
  );
}

/** What stands in place of content that could not be loaded. */
export function Failure({ problem }: { readonly problem: Problem | undefined }): VNode | null {
  if (!problem || problem.code === 'offline') return null;
  if (problem.code === 'missing') return <NoRuns />;
  return (
    <Empty title="This can't be shown">
      <p role="alert">{problem.message}</p>
    </Empty>
  );
}
