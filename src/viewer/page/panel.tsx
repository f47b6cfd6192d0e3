import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CompletionDetails, Details, MessagesView, MessageView, RunDetails } from '../details.js';
import type { AgentTokens } from '../outline.js';
import { countText, durationText, plural, timeText, tokensText } from '../wording.js';
import { CallPanel, type Dimming } from './call-panel.js';
import { Icon } from './icon.js';
import { CopyButton, Facts, Failure, LongText, Notice, Objections, Section, State, TextBox } from './parts.js';
import { useApi } from './use-api.js';
import { ValueTree } from './value-tree.js';
import { keyOf } from './waterfall.js';

interface Paging {
  /** Asks for this many of a conversation's last messages. */
  onMore(count: number): void;
}

function Message({ message: { role, parts } }: { readonly message: MessageView }): VNode {
  return (
    <div class="message">
      <span class="line role">{role}</span>
      <div>
        {parts.map(({ label, text, code }, index) => (
          <div key={index} class="text part">
            {label && <div class="faint">{label}</div>}
            <div class={code && 'code'}>
              <LongText text={text} />
            </div>
          </div>
        ))}
      </div>
    </div>
  );
}

function Messages({ view: { messages, earlier }, onMore }: Paging & { readonly view: MessagesView }): VNode {
  return (
    <div class="box messages">
      {earlier > 0 && (
        <button type="button" class="link message" onClick={() => onMore(messages.length * 5)}>
          Show more ({plural(earlier, 'earlier message')})
        </button>
      )}
      {messages.map((message, index) => (
        <Message key={earlier + index} message={message} />
      ))}
      {messages.length === 0 && <i class="message">none on record</i>}
    </div>
  );
}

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
              <div class="line strong">{agentName}</div>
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
      {run.pendingApprovals.map((call, index) => (
        <Section key={index} title={`Waits for approval: ${call.toolName}`}>
          <Objections objections={call.objections} />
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
      <Section title="Tokens by agent">
        <AgentTable agents={run.agents} />
      </Section>
    </>
  );
}

function CompletionPanel({ completion, onMore }: Paging & { readonly completion: CompletionDetails }): VNode {
  const { row, request, response, error, errorMessage, objections } = completion;
  const tokens = (count: number | undefined): string | undefined => (count ? countText(count) : undefined);
  return (
    <>
      {row.state === 'running' && <Notice tone="running" title="The model has yet to reply." />}
      {errorMessage && <Notice tone="failed" title="The request failed" text={errorMessage} />}
      <Objections objections={objections} />
      <Facts
        facts={{
          Input: tokens(row.tokens?.inputTokens),
          Cached: tokens(row.tokens?.cachedInputTokens),
          Output: tokens(row.tokens?.outputTokens),
          Reasoning: tokens(row.tokens?.reasoningTokens),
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
  const when = [
    row.sequence !== null && `step ${row.sequence}`,
    timeText(row.startedAt).slice(11),
    row.durationMs !== null && durationText(row.durationMs),
  ];
  return (
    <header class="title">
      <span class={`toned tone-${row.kind}`}>
        <Icon name={row.kind} />
      </span>
      <h2 class="line">{row.name}</h2>
      <State state={row.state} />
      <span class="spacer" />
      <span class="number faint">{when.filter(Boolean).join(' · ')}</span>
      <CopyButton label="Copy a link to this" text={new URL(keyOf(row), location.href).href} />
    </header>
  );
}

/** The details of one row of the waterfall. */
export function Panel({ run, step, ...dimming }: Dimming & { readonly run: string; readonly step: string }): VNode {
  const [more, setMore] = useState({ of: '', count: 0 });
  const place = `${run}/${step}`;
  const { data: details, problem } = useApi('details', {
    run,
    step,
    messages: more.of === place ? String(more.count) : '',
  });
  const onMore = (count: number): void => setMore({ of: place, count });
  const shown = details && keyOf(details.row);
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => void element.current?.scrollTo(0, 0), [shown]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <aside ref={element} class="panel" aria-label="Details" tabIndex={0}>
      <Failure problem={problem} />
      {details && (
        <div key={shown} class="details">
          <PanelHeader details={details} />
          {details.kind === 'run' && <RunPanel run={details} onMore={onMore} />}
          {details.kind === 'completion' && <CompletionPanel completion={details} onMore={onMore} />}
          {details.kind === 'call' && <CallPanel call={details} {...dimming} />}
        </div>
      )}
    </aside>
  );
}
