import type { VNode } from 'preact';
import type { CallDetails } from '../details.js';
import type { SentPiece } from '../sent-text.js';
import type { ValueView } from '../value-view.js';
import { countText, harmless, plural, reasonText, tokensText } from '../wording.js';
import { Toggle } from './filters.js';
import { Icon } from './icon.js';
import { CopyButton, Facts, LongText, Notice, Objections, Section, Tag, TextBox } from './parts.js';
import { runLink } from './route.js';
import { type Mark, ValueTree } from './value-tree.js';

/** Whether the waterfall dims what the call could not see. */
export interface Dimming {
  readonly dimming: boolean;
  onDimming(on: boolean): void;
}

const MAX_NOTES = 50;

function corrections(before: ValueView | undefined, after: ValueView): Mark[] {
  if (before?.children && after.children) {
    const earlier = new Map(before.children.map((child) => [child.key, child]));
    return after.children.flatMap((child) => corrections(earlier.get(child.key), child));
  }
  return before?.text === after.text && before.type === after.type
    ? []
    : [{ path: after.path, tone: 'corrected', label: 'corrected' }];
}

function marksOf(call: CallDetails): Mark[] {
  return [
    ...(call.coercions ?? []).map(({ path, kind }): Mark => ({ path, tone: 'unwrapped', label: reasonText(kind) })),
    ...call.issues.map(({ path, code }): Mark => ({ path, tone: 'refused', label: reasonText(code) })),
    ...(call.originalArguments && call.arguments ? corrections(call.originalArguments, call.arguments) : []),
  ];
}

function Sent({ pieces, marks }: { readonly pieces: readonly SentPiece[]; readonly marks: readonly Mark[] }): VNode {
  const byPath = new Map<string | undefined, Mark>(marks.map((mark) => [mark.path, mark]));
  return (
    <div class="box text code sent">
      {pieces.length === 0 && <i>empty</i>}
      {pieces.map(({ text, kind, path }, index) => {
        const mark = byPath.get(path);
        // A key is marked only where the key itself is at fault.
        const marked = mark && (kind === 'key') === mark.label.endsWith(' key');
        const Element = marked ? 'mark' : 'span';
        return (
          <Element key={index} class={marked ? `tone-${mark.tone}` : kind} title={marked ? mark.label : undefined}>
            <LongText text={text} />
            {(text === ',' || text === ':') && <wbr />}
          </Element>
        );
      })}
    </div>
  );
}

function Verdicts({ call }: { readonly call: CallDetails }): VNode {
  const { row, check, approval, refusal, errorMessage, issues } = call;
  const explained = issues.length > 0 || check?.verdict === 'refused' || approval?.approved === false;
  return (
    <>
      {row.state === 'waiting' && (
        <Notice tone="waiting" title="Its run paused here, for approval. The call did not run." />
      )}
      {row.state === 'unknown' && <Notice tone="unknown" title="Outcome unknown" text={errorMessage} />}
      {row.state === 'failed' && <Notice tone="failed" title="The tool failed" text={errorMessage} />}
      {row.state === 'refused' && !explained && (
        <Notice tone="refused" title={refusal ? `Not run: ${reasonText(refusal)}` : 'Not run'} text={errorMessage} />
      )}
      {check && (check.verdict !== 'accepted' || call.objections.length === 0) && (
        <Notice
          tone={check.verdict === 'accepted' ? 'succeeded' : check.verdict}
          title={`A check ${check.verdict} this call`}
          text={check.reason}
        />
      )}
      <Objections objections={call.objections} />
      {approval && (
        <Notice
          tone={approval.approved ? 'approved' : 'refused'}
          title={approval.approved ? 'Approved' : 'Denied'}
          text={approval.reason}
        />
      )}
    </>
  );
}

function Arguments({ call }: { readonly call: CallDetails }): VNode {
  const marks = marksOf(call);
  const elsewhere = (call.coercions ?? []).filter(
    ({ path, kind }) => path === '' || kind === 'ignored_key' || kind === 'text_as_null',
  );
  return (
    <>
      <div class="pair">
        <Section
          title="As sent"
          aside={<CopyButton label="Copy the text" text={call.sent.map(({ text }) => text).join('')} />}
        >
          <Sent pieces={call.sent} marks={marks} />
        </Section>
        <Section title={call.issues.length > 0 ? 'Refused' : 'Decoded'}>
          {call.arguments ? (
            <ValueTree value={call.arguments} marks={marks} />
          ) : (
            <div class="box text issues">
              {call.issues.length === 0 && <i>not decoded</i>}
              {call.issues.slice(0, MAX_NOTES).map(({ code, message }) => (
                <p key={message}>
                  <Tag tone="refused">{reasonText(code)}</Tag> {harmless(message)}
                </p>
              ))}
              {call.issues.length > MAX_NOTES && <i>and {countText(call.issues.length - MAX_NOTES)} more</i>}
            </div>
          )}
        </Section>
      </div>
      {elsewhere.slice(0, MAX_NOTES).map(({ path, kind }) => (
        <p key={path + kind} class="muted">
          <Tag tone="unwrapped">{reasonText(kind)}</Tag>{' '}
          {path ? <span class="code">{harmless(path)}</span> : 'The whole text was unwrapped.'}
        </p>
      ))}
    </>
  );
}

function Seen({ call: { seen, row }, dimming, onDimming }: Dimming & { readonly call: CallDetails }): VNode {
  const { calls, toolCalls, pendingCompletion } = seen;
  return (
    <Section title="What the tool could see" aside={<Toggle label="Dim the rest" on={dimming} onChange={onDimming} />}>
      <div class="box seen">
        <Facts
          facts={{
            'Tool calls': countText(toolCalls),
            Completions: countText(seen.chatCompletions),
            Pending:
              pendingCompletion === null ? (
                'none'
              ) : (
                <a href={runLink(row.runId, pendingCompletion)}>step {pendingCompletion}</a>
              ),
            'Sub-runs': countText(seen.subRuns),
            'Tokens so far': tokensText(seen.totalTokenUsage),
          }}
        />
        {calls.toReversed().map(({ sequence, toolName, outcome, told }) => (
          <a key={sequence} class="seen-call" href={runLink(row.runId, sequence)}>
            <span class="number faint">{sequence}</span>
            <span class={`toned tone-${outcome}`} title={outcome}>
              <Icon name={outcome} />
            </span>
            <span class="line name strong">{toolName}</span>
            {outcome !== 'succeeded' && <Tag tone={outcome}>{outcome}</Tag>}
            <span class="line note faint">{told}</span>
          </a>
        ))}
        {toolCalls > calls.length && (
          <p class="seen-call faint">… and {plural(toolCalls - calls.length, 'earlier call')}</p>
        )}
      </div>
    </Section>
  );
}

/** A tool call: what was sent, what the tool was given, how it ended and what it could see. */
export function CallPanel(props: Dimming & { readonly call: CallDetails }): VNode {
  const { call } = props;
  const { result, resultText } = call;
  const value = (title: string, view: ValueView | undefined): VNode | undefined =>
    view && (
      <Section title={title}>
        <ValueTree value={view} />
      </Section>
    );
  return (
    <>
      <Verdicts call={call} />
      <Arguments call={call} />
      {call.sources && (
        <Section title="Sources">
          <TextBox text={call.sources} code />
        </Section>
      )}
      {value('Before the check', call.originalArguments)}
      <div class="pair">
        {resultText && (
          <Section title="The model was told">
            <TextBox text={resultText} code />
          </Section>
        )}
        {result?.text !== resultText && value('Returned', result)}
      </div>
      {value('Thrown', call.error)}
      {value('Metrics', call.metrics)}
      <Seen {...props} />
      <Facts facts={{ 'Call id': call.id, 'Idempotency key': call.idempotencyKey }} />
    </>
  );
}
