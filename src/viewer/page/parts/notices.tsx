import type { VNode } from 'preact';
import type { FindingView, ObjectionView } from '../../findings.js';
import type { NoticeView } from '../../notices.js';
import { runLink } from '../route.js';
import { LongText } from './long-text.js';
import { Tag } from './parts.js';

const OBJECTION_TONES = { refuse: 'refused', ask: 'asked', note: 'noted' } as const;

/** Something that the reader should not miss. */
export function Notice({ tone, title, text, link }: NoticeView): VNode {
  return (
    <div class={`notice tone-${tone}`}>
      <strong>{title}</strong>
      {text && (
        <div class="text">
          <LongText text={text} />
        </div>
      )}
      {link && (
        <a class="onward" href={runLink(link.runId, link.sequence)}>
          {link.label}
        </a>
      )}
    </div>
  );
}

/** The objections to a call or a text, followed by its other notices. */
export function Notices(props: {
  readonly objections?: readonly ObjectionView[];
  readonly notices?: readonly NoticeView[];
}): VNode {
  const { objections = [], notices = [] } = props;
  const raised = objections.map(({ kind, title, reason }) => ({ tone: OBJECTION_TONES[kind], title, text: reason }));
  return (
    <>
      {[...raised, ...notices].map((notice, index) => (
        <Notice key={index} {...notice} />
      ))}
    </>
  );
}

/** Objections, each with a link to its step. */
export function FindingList({ findings }: { readonly findings: readonly FindingView[] }): VNode {
  return (
    <ul class="findings">
      {findings.map(({ kind, title, reason, runId, sequence, toolName, about }) => (
        <li key={`${runId} ${sequence} ${kind} ${toolName}`}>
          <a class="finding" href={runLink(runId, sequence)} title={title}>
            <Tag tone={OBJECTION_TONES[kind]}>{OBJECTION_TONES[kind]}</Tag>
            <span class="strong whole">{toolName ?? 'The model’s text'}</span>
            <span class="line note faint">{about}</span>
          </a>
          <div class="text muted">
            <LongText text={reason} first={600} />
          </div>
        </li>
      ))}
    </ul>
  );
}
