import type { VNode } from 'preact';
import type { Mark } from '../../argument-marks.js';
import type { CallDetails } from '../../details.js';
import type { OutlineRow } from '../../outline.js';
import type { SentPiece } from '../../sent-text.js';
import type { ValueView } from '../../value-view.js';
import { countText, reasonText } from '../../wording.js';
import { LongText } from '../parts/long-text.js';
import { CopyButton, Section, Tag } from '../parts/parts.js';
import { ValueTree } from '../parts/value-tree.js';
import { queryOf, replaceRoute, runLink } from '../route.js';
import { useApi } from '../use-api.js';

const MAX_NOTES = 50;
const LONG_PIECES = 10;

const pathsIn = ({ path, children = [] }: ValueView): string[] => [path, ...children.flatMap(pathsIn)];

function Sent({ pieces }: { readonly pieces: readonly SentPiece[] }): VNode {
  const first = pieces.filter(({ text }) => text.length > 300).length > LONG_PIECES ? 300 : undefined;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <div class="box text code sent" tabIndex={0}>
      {pieces.length === 0 && <i>empty</i>}
      {pieces.map(({ text, kind, mark }, index) => {
        const Element = mark ? 'mark' : 'span';
        return (
          <Element key={index} class={mark ? `tone-${mark.tone}` : kind} title={mark?.label}>
            <LongText text={text} first={first} />
            {(text === ',' || text === ':') && <wbr />}
          </Element>
        );
      })}
    </div>
  );
}

function Sources({ row, path }: { readonly row: OutlineRow; readonly path: string }): VNode {
  const { data, problem, isCurrent } = useApi('sources', { run: row.runId, step: String(row.sequence), path });
  const found = isCurrent ? data : undefined;
  return (
    <div class={`notice sources ${found?.sources.length === 0 ? 'tone-refused' : 'tone-source'}`} role="status">
      <strong>
        Where <span class="code">{path}</span> came from
      </strong>
      {found?.sources.map(({ runId, sequence, path: at, text, excerpt }) => (
        <div key={text}>
          <a class="onward whole" href={runLink(runId, sequence) + queryOf({ at })}>
            {text}
          </a>
          {excerpt && (
            <blockquote class="text">
              {excerpt[0]}
              <mark>{excerpt[1]}</mark>
              {excerpt[2]}
            </blockquote>
          )}
        </div>
      ))}
      <div class="muted">{found ? found.note : (problem?.message ?? 'Looking…')}</div>
    </div>
  );
}

function Issues({ issues }: Pick<CallDetails, 'issues'>): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <div class="box text issues" tabIndex={0}>
      {issues.length === 0 && <i>not decoded</i>}
      {issues.slice(0, MAX_NOTES).map(({ code, message }) => (
        <p key={message}>
          <Tag tone="refused">{reasonText(code)}</Tag> {message}
        </p>
      ))}
      {issues.length > MAX_NOTES && <i>and {countText(issues.length - MAX_NOTES)} more</i>}
    </div>
  );
}

/** The marks that have no place among the decoded values, such as that of a field which was removed. */
function OtherMarks({
  marks,
  decoded,
}: {
  readonly marks: readonly Mark[];
  readonly decoded: ValueView | undefined;
}): VNode {
  const shown = new Set(decoded?.children?.flatMap(pathsIn));
  const others = marks.filter(({ path, tone }) => tone !== 'refused' && !shown.has(path));
  return (
    <div class="other-marks">
      {others.slice(0, MAX_NOTES).map(({ path, tone, label }) => (
        <p key={path + label} class="muted whole">
          <Tag tone={tone}>{label}</Tag> {path ? <span class="code">{path}</span> : 'the whole text'}
        </p>
      ))}
      {others.length > MAX_NOTES && <i>and {countText(others.length - MAX_NOTES)} more</i>}
    </div>
  );
}

/** A call's text as sent beside its decoded arguments, and the source of the one that is `selected`. */
export function Arguments({
  call,
  selected,
}: {
  readonly call: CallDetails;
  readonly selected: string | undefined;
}): VNode {
  const { row, marks, issues, sent } = call;
  const select = (path: string): void =>
    replaceRoute(runLink(row.runId, row.sequence) + queryOf({ arg: path === selected ? '' : path }));
  const hint = Boolean(call.arguments?.children?.length) && <span class="faint">Select a value for its source</span>;
  return (
    <>
      <div class="pair">
        <Section
          title={call.sentTitle}
          aside={<CopyButton label="Copy the text" text={sent.map(({ text }) => text).join('')} />}
        >
          <Sent pieces={sent} />
          {call.sentNote && <p class="faint sent-note">{call.sentNote}</p>}
        </Section>
        <Section title={issues.length > 0 ? 'Refused' : 'Decoded'} aside={hint}>
          {call.arguments ? (
            <ValueTree value={call.arguments} marks={marks} selected={selected} onSelect={select} />
          ) : (
            <Issues issues={issues} />
          )}
        </Section>
      </div>
      {selected && <Sources row={row} path={selected} />}
      <OtherMarks marks={marks} decoded={call.arguments} />
    </>
  );
}
