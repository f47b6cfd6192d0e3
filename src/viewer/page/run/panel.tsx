import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CompletionDetails, Details, RunDetails } from '../../details.js';
import type { Params } from '../../filters.js';
import type { AgentTokens } from '../../outline.js';
import { countText, timeText, tokensText } from '../../wording.js';
import { Icon } from '../parts/icon.js';
import { Messages, type Paging } from '../parts/messages.js';
import { FindingList, Notice, Notices } from '../parts/notices.js';
import { CopyButton, Elapsed, Facts, Failure, Labels, Section, State, TextBox } from '../parts/parts.js';
import { ValueTree } from '../parts/value-tree.js';
import { useApi } from '../use-api.js';
import { CallPanel } from './call-panel.js';
import type { Dimming } from './seen.js';
import { keyOf } from './waterfall.js';

interface PanelProps extends Dimming {
  readonly run: string;
  readonly step: string;
  readonly params: Params;
}

const MAX_FINDINGS = 200;

function AgentTable({ agents }: { readonly agents: readonly AgentTokens[] }): VNode {
  const total = agents.reduce((sum, { tokens }) => sum + tokens.totalTokens, 0);
  return (
    <table class="box agents">
      <thead>
        <tr>
          <th>Agent</th>
          {['Runs', 'Input', 'Cached', 'Output', 'Reasoning', 'Total'].map((title) => (
            <th key={title} class="number">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {agents.map(({ agentName, runs, tokens }) => (
          <tr key={agentName}>
            <td>
              <div class="names strong">{agentName}</div>
              <span class="meter tone-completion">
                <span style={{ width: `${(100 * tokens.totalTokens) / (total || 1)}%` }} />
              </span>
            </td>
            {[runs, tokens.inputTokens, tokens.cachedInputTokens, tokens.outputTokens, tokens.reasoningTokens].map(
              (count, index) => (
                <td key={index} class="number muted">
                  {countText(count)}
                </td>
              ),
            )}
            <td class="number strong">{tokensText(tokens)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function RunPanel({ run, onMore }: Paging & { readonly run: RunDetails }): VNode {
  const { row, errorMessage, errorType, outputResponse } = run;
  const title = row.state === 'interrupted' ? 'The run was interrupted' : `The run failed (${errorType})`;
  return (
    <>
      {errorMessage !== null && (
        <Notice tone={row.state === 'interrupted' ? row.state : 'failed'} title={title} text={errorMessage} />
      )}
      <Labels list="runs" owner={run.conversation?.ownerId} metadata={run.metadata} />
      <Notices notices={run.notices} />
      {run.approvals.map((call, index) => (
        <Section key={index} title={`${call.waits ? 'Waits' : 'Waited'} for approval: ${call.toolName}`}>
          <Notices objections={call.objections} notices={call.notices} />
          <ValueTree value={call.arguments} />
        </Section>
      ))}
      <Section title="Input">
        <Messages view={run.input} onMore={onMore} />
      </Section>
      {outputResponse !== null && (
        <Section title="Answer">
          <TextBox text={outputResponse} />
        </Section>
      )}
      {run.findings.length > 0 && (
        <Section
          title="Findings"
          aside={run.findings.length > MAX_FINDINGS && `The first ${MAX_FINDINGS} of ${countText(run.findings.length)}`}
        >
          <FindingList findings={run.findings.slice(0, MAX_FINDINGS)} />
        </Section>
      )}
      <Section title="Tokens by agent">
        <AgentTable agents={run.agents} />
      </Section>
      <Facts facts={{ Cost: run.cost, Chat: run.conversation?.chatId }} />
    </>
  );
}

function CompletionPanel({ completion, onMore }: Paging & { readonly completion: CompletionDetails }): VNode {
  const { row, request, response, error, errorMessage, objections, notices } = completion;
  const tokens = (count: number | undefined): string | undefined => (count ? countText(count) : undefined);
  return (
    <>
      {row.state === 'running' && <Notice tone="running" title="The model has yet to reply." />}
      {errorMessage && <Notice tone="failed" title="The request failed" text={errorMessage} />}
      <Notices objections={objections} notices={notices} />
      <Facts
        facts={{
          Input: tokens(row.tokens?.inputTokens),
          Cached: tokens(row.tokens?.cachedInputTokens),
          Output: tokens(row.tokens?.outputTokens),
          Reasoning: tokens(row.tokens?.reasoningTokens),
          Cost: completion.cost,
          Agent: completion.agentName,
          Finish: completion.finishReason,
          Provider: completion.provider,
          'Answered by': completion.responseModel !== row.name && completion.responseModel,
        }}
      />
      {response && (
        <Section title="Reply">
          <Messages view={{ messages: [response], earlier: 0 }} onMore={onMore} />
        </Section>
      )}
      {request && (
        <Section title="Request">
          <Messages view={request} onMore={onMore} />
        </Section>
      )}
      {error && (
        <Section title="Thrown">
          <ValueTree value={error} />
        </Section>
      )}
    </>
  );
}

function PanelHeader({ details: { row } }: { readonly details: Details }): VNode {
  return (
    <header class="title">
      <span class={`toned tone-${row.kind}`}>
        <Icon name={row.kind} />
      </span>
      <h2 class="whole">{row.name}</h2>
      <State state={row.state} />
      <span class="spacer" />
      <span class="number faint times">
        {row.sequence !== null && <span>step {row.sequence}</span>}
        <span>{timeText(row.startedAt).slice(11)}</span>
        <Elapsed {...row} />
      </span>
      <CopyButton label="Copy a link to this" text={new URL(keyOf(row), location.href).href} />
    </header>
  );
}

/** The details of one row of the waterfall. */
export function Panel({ run, step, params, ...dimming }: PanelProps): VNode {
  const [more, setMore] = useState({ of: '', count: 0 });
  const place = `${run}/${step}`;
  const {
    data: details,
    problem,
    isCurrent,
  } = useApi('details', {
    run,
    step,
    messages: more.of === place ? String(more.count) : '',
  });
  const onMore = (count: number): void => setMore({ of: place, count });
  const shown = details && keyOf(details.row);
  const element = useRef<HTMLElement>(null);
  // Each row starts at its top, or at the value that a link names.
  useLayoutEffect(() => {
    element.current?.scrollTo(0, 0);
    element.current?.querySelector('.node.selected')?.scrollIntoView({ block: 'center' });
  }, [shown]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <aside ref={element} class="panel" aria-label="Details" tabIndex={0}>
      <Failure problem={problem} />
      {details && (
        <div key={shown} class="details">
          <PanelHeader details={details} />
          {details.kind === 'run' && <RunPanel run={details} onMore={onMore} />}
          {details.kind === 'completion' && <CompletionPanel completion={details} onMore={onMore} />}
          {details.kind === 'call' && <CallPanel call={details} params={isCurrent ? params : {}} {...dimming} />}
        </div>
      )}
    </aside>
  );
}
