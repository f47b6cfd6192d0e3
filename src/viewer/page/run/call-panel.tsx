import type { VNode } from 'preact';
import type { CallDetails } from '../../details.js';
import type { Params } from '../../filters.js';
import type { ValueView } from '../../value-view.js';
import { reasonText } from '../../wording.js';
import { Notice, Notices } from '../parts/notices.js';
import { Facts, Section, TextBox } from '../parts/parts.js';
import { ValueTree } from '../parts/value-tree.js';
import { runLink } from '../route.js';
import { Arguments } from './arguments.js';
import { type Dimming, SeenSection } from './seen.js';

function Verdicts({ call }: { readonly call: CallDetails }): VNode {
  const { row, check, approval, refusal, errorMessage, issues, objections, notices } = call;
  const explained = issues.length > 0 || check?.verdict === 'refused' || approval?.approved === false;
  return (
    <>
      {row.state === 'unknown' && <Notice tone="unknown" title="Outcome unknown" text={errorMessage} />}
      {row.state === 'failed' && <Notice tone="failed" title="The tool failed" text={errorMessage} />}
      {row.state === 'refused' && !explained && (
        <Notice tone="refused" title={refusal ? `Not run: ${reasonText(refusal)}` : 'Not run'} text={errorMessage} />
      )}
      {check && (check.verdict !== 'accepted' || objections.length === 0) && (
        <Notice
          tone={check.verdict === 'accepted' ? 'succeeded' : check.verdict}
          title={`A check ${check.verdict} this call`}
          text={check.reason}
        />
      )}
      <Notices objections={objections} notices={notices} />
    </>
  );
}

/** A tool call: what was sent, what the tool was given, how it ended and what it could see. */
export function CallPanel({
  call,
  params,
  ...dimming
}: Dimming & { readonly call: CallDetails; readonly params: Params }): VNode {
  const { row, result, resultText, callerSequence } = call;
  const value = (title: string, view: ValueView | undefined, selected?: string): VNode | undefined =>
    view && (
      <Section title={title}>
        <ValueTree value={view} selected={selected} />
      </Section>
    );
  const caller = callerSequence !== undefined && (
    <a href={runLink(row.runId, callerSequence)}>the tool of step {callerSequence}</a>
  );
  return (
    <>
      <Verdicts call={call} />
      <Arguments call={call} selected={params.arg} />
      {value('Before the check', call.originalArguments)}
      <div class="pair">
        {resultText !== undefined && (
          <Section title={caller ? 'The result as text' : 'The model was told'}>
            <TextBox text={resultText} code />
          </Section>
        )}
        {(result?.children || result?.text !== resultText) && value('Returned', result, params.at)}
      </div>
      {value('Thrown', call.error)}
      {value('Metrics', call.metrics)}
      {call.sources && (
        <Section title="Sources that requireSource found">
          <TextBox text={call.sources} code />
        </Section>
      )}
      {!row.marks.includes('by the provider') && <SeenSection row={row} {...dimming} />}
      <Facts
        facts={{ 'Called by': caller || call.agentName, 'Call id': call.id, 'Idempotency key': call.idempotencyKey }}
      />
    </>
  );
}
